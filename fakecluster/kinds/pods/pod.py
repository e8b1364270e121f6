"""Pods, and their binding to a node."""

from collections.abc import Iterable, Mapping
from typing import Any

from fakecluster import refusals
from fakecluster.kinds.kind import Call, fill
from fakecluster.kinds.legacy import LegacyKind
from fakecluster.kinds.pods import podspec
from fakecluster.refusals import Cause
from schedcore.kube.view import View
from schedcore.model import nodes, pods
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import PODS, PRIORITY_CLASSES

_MUTABLE = ("activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds", "schedulingGates")
_ONLY_THESE = (
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)


class Pod(LegacyKind):
    selectable: Mapping[str, str] = {
        "spec.nodeName": "",
        "spec.restartPolicy": "",
        "spec.schedulerName": "",
        "spec.serviceAccountName": "",
        "spec.hostNetwork": "false",
        "status.phase": "",
        "status.podIP": "",
        "status.nominatedNodeName": "",
    }
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], enableServiceLinks=True)
        podspec.default(spec)
        for container in podspec.containers(spec):
            resources = container["resources"]
            if limits := resources.get("limits"):
                resources["requests"] = limits | resources.get("requests", {})

    def admit(self, obj: Obj, call: Call) -> None:
        spec = obj["spec"]
        _admit_priority(obj, call.cluster)
        for key in (nodes.NOT_READY, nodes.UNREACHABLE):
            taint = {"key": key, "effect": "NoExecute"}
            if not nodes.tolerates(obj, taint):
                spec.setdefault("tolerations", []).append(taint | {"operator": "Exists", "tolerationSeconds": 300})
        obj["status"] = {"phase": "Pending", "qosClass": _qos_class(spec)}
        if spec.get("schedulingGates"):
            gated = {
                "reason": "SchedulingGated",
                "message": "Scheduling is blocked due to non-empty scheduling gates",
            }
            obj["status"]["conditions"] = [
                {"type": "PodScheduled", "status": "False", "lastTransitionTime": call.now} | gated
            ]

    def causes(self, obj: Obj) -> Iterable[Cause]:
        return podspec.validate(obj["spec"], "spec")

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        gated = bool(old["spec"].get("schedulingGates"))
        if _fixed_part(obj["spec"], gated) != _fixed_part(old["spec"], gated):
            yield refusals.forbidden_field("spec", _ONLY_THESE)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]

    def begin_deletion(self, obj: Obj, grace: int | None, call: Call) -> int | None:
        if not pods.is_placed(obj):
            return 0
        seconds: int = obj["spec"]["terminationGracePeriodSeconds"] if grace is None else grace
        return 1 if seconds < 0 else seconds


def _admit_priority(pod: Obj, cluster: View) -> None:
    spec = pod["spec"]
    if name := spec.get("priorityClassName"):
        chosen = cluster.get(PRIORITY_CLASSES, Key("", name))
        if chosen is None:
            raise refusals.forbidden(PODS, name_of(pod), f"no PriorityClass with name {name} was found")
    else:
        defaults = [each for each in cluster.all(PRIORITY_CLASSES) if each.get("globalDefault")]
        chosen = min(defaults, key=lambda each: each["value"], default={})
        if chosen:
            spec["priorityClassName"] = name_of(chosen)
    priority = chosen.get("value", 0)
    if spec.setdefault("priority", priority) != priority:
        why = (
            f"the integer value of priority ({spec['priority']}) must not be provided in pod spec; "
            f"priority admission controller computed {priority} from the given PriorityClass name"
        )
        raise refusals.forbidden(PODS, name_of(pod), why)
    fill(spec, preemptionPolicy=chosen.get("preemptionPolicy", "PreemptLowerPriority"))


def _qos_class(spec: Obj) -> str:
    holders = [spec] if spec.get("resources") else podspec.containers(spec)
    pairs = [
        (
            pods.amounts(holder["resources"].get("requests"))[name],
            pods.amounts(holder["resources"].get("limits"))[name],
        )
        for holder in holders
        for name in ("cpu", "memory")
    ]
    if not any(request or limit for request, limit in pairs):
        return "BestEffort"
    return "Guaranteed" if all(limit and request == limit for request, limit in pairs) else "Burstable"


def _fixed_part(spec: Obj, gated: bool) -> Obj:
    """The spec without what an update may change. A gated pod may still narrow its choice of nodes."""
    mutable = (*_MUTABLE, "nodeSelector", "affinity") if gated else _MUTABLE
    fixed = {field: value for field, value in spec.items() if field not in mutable}
    for group in ("containers", "initContainers"):
        fixed[group] = [container | {"image": ""} for container in spec.get(group) or ()]
    return fixed
