"""What a namespace's LimitRanges do to a pod: fill in its containers' resources, and bound them."""

from collections.abc import Iterator

from fakecluster.apiserver.admission import limit_bounds
from fakecluster.apiserver.kinds.pods import totals
from fakecluster.apiserver.kinds.strategy import Attributes
from schedcore.model.objects import Obj, annotations_of
from schedcore.model.resources import PODS

_NOTE = "kubernetes.io/limit-ranger"


def admit_pod(pod: Obj, call: Attributes) -> None:
    for items in limit_bounds.ranges_for(pod, call):
        changes = [change for item in items if item["type"] == "Container" for change in _fill(pod["spec"], item)]
        if changes:
            note = f"LimitRanger plugin set: {'; '.join(changes)}"
            pod["metadata"]["annotations"] = annotations_of(pod) | {_NOTE: note}


def confirm_pod(pod: Obj, call: Attributes) -> None:
    limit_bounds.enforce(PODS, pod, call, lambda item: _faults(pod["spec"], item))


def _fill(spec: Obj, item: Obj) -> list[str]:
    changes = []
    for group, title in (("containers", "container"), ("initContainers", "init container")):
        for container in spec.get(group) or ():
            resources = container["resources"]
            for side, source in (("request", "defaultRequest"), ("limit", "default")):
                own = resources.get(f"{side}s", {})
                if added := sorted(item.get(source, {}).keys() - own.keys()):
                    resources[f"{side}s"] = item[source] | own
                    changes.append(f"{', '.join(added)} {side} for {title} {container['name']}")
    return changes


def _faults(spec: Obj, item: Obj) -> Iterator[str]:
    if item["type"] == "Container":
        for container in (*spec["containers"], *spec.get("initContainers", ())):
            yield from limit_bounds.compute_faults(item, container["resources"])
    elif item["type"] == "Pod":
        yield from limit_bounds.compute_faults(item, {side: _of_pod(spec, side) for side in ("requests", "limits")})


def _of_pod(spec: Obj, side: str) -> Obj:
    own = spec.get("resources", {}).get(side, {})
    return totals.of_containers(spec, side) | {name: own[name] for name in totals.COMPUTE if name in own}
