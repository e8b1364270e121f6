"""What the admission plugins that are on by default add to a pod or a claim. As `plugin/pkg/admission`."""

import json
from collections.abc import Iterable

from schedcore.admission import tolerations, totals
from schedcore.model.objects import Obj, annotations_of, dig, name_of

SYSTEM_PRIORITIES = {"system-node-critical": 2_000_001_000, "system-cluster-critical": 2_000_000_000}
DEFAULT_PREEMPTION = "PreemptLowerPriority"
_LIMIT_RANGER_NOTE = "kubernetes.io/limit-ranger"


class Refused(Exception):
    """An API server would not store the object."""


def apply_limit_range(pod: Obj, items: Iterable[Obj]) -> None:
    """Give the containers what they do not state of the default requests and limits of one LimitRange."""
    changes = [change for item in items if item["type"] == "Container" for change in _fill(pod["spec"], item)]
    if changes:
        note = f"LimitRanger plugin set: {'; '.join(changes)}"
        pod["metadata"]["annotations"] = annotations_of(pod) | {_LIMIT_RANGER_NOTE: note}


def _fill(spec: Obj, item: Obj) -> list[str]:
    changes = []
    for group, title in (("containers", "container"), ("initContainers", "init container")):
        for container in spec.get(group) or ():
            resources = container.setdefault("resources", {})
            for side, source in (("request", "defaultRequest"), ("limit", "default")):
                own = resources.get(f"{side}s", {})
                if added := sorted(item.get(source, {}).keys() - own.keys()):
                    resources[f"{side}s"] = item[source] | own
                    changes.append(f"{', '.join(added)} {side} for {title} {container.get('name')}")
    return changes


def default_priority_class(classes: Iterable[Obj]) -> Obj | None:
    return next((each for each in classes if each.get("globalDefault")), None)


def apply_priority(spec: Obj, classes: Iterable[Obj]) -> None:
    """Give the pod the priority of the class that it names, or else of the default one. Raises Refused."""
    if name := spec.get("priorityClassName"):
        chosen = next((each for each in classes if name_of(each) == name), None)
        if chosen is None:
            raise Refused(f"no PriorityClass with name {name} was found")
    elif chosen := default_priority_class(classes):
        spec["priorityClassName"] = name_of(chosen)
    for field, computed, title in (
        ("priority", dig(chosen, "value") or 0, "integer value of priority"),
        ("preemptionPolicy", dig(chosen, "preemptionPolicy") or DEFAULT_PREEMPTION, "string value of PreemptionPolicy"),
    ):
        if spec.setdefault(field, computed) != computed:
            origin = f"priority admission controller computed {computed} from the given PriorityClass name"
            raise Refused(f"the {title} ({spec[field]}) must not be provided in pod spec; {origin}")


def apply_runtime_class(spec: Obj, runtime: Obj | None) -> None:
    """Give a pod that names a RuntimeClass the overhead and the placement of that class. Raises Refused."""
    if runtime is None:
        name = json.dumps(spec["runtimeClassName"], ensure_ascii=False)
        raise Refused(f"pod rejected: RuntimeClass {name} not found")
    if "overhead" in runtime:
        fixed = runtime["overhead"].get("podFixed", {})
        if "overhead" in spec and totals.values(spec.pop("overhead")) != totals.values(fixed):
            raise Refused("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
        if fixed:
            spec["overhead"] = dict(fixed)
    if "scheduling" in runtime:
        _add_scheduling(spec, runtime["scheduling"])


def _add_scheduling(spec: Obj, scheduling: Obj) -> None:
    for key, value in scheduling.get("nodeSelector", {}).items():
        own = spec.setdefault("nodeSelector", {}).setdefault(key, value)
        if own != value:
            theirs = f"runtimeClass.scheduling.nodeSelector[{key}] = {value}"
            raise Refused(f"conflict: {theirs}; pod.spec.nodeSelector[{key}] = {own}")
    spec["tolerations"] = tolerations.without_redundant([*spec["tolerations"], *scheduling.get("tolerations", ())])
