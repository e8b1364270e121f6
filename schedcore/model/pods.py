"""What a pod asks for, and where it is in its life."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

import msgspec

from schedcore.model import quantity
from schedcore.model.objects import Obj, condition_of, dig, is_deleting

DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
Amounts: TypeAlias = Counter[str]
"""An amount for each resource name: CPU in millicores, everything else in whole units."""

DEFAULT_SCHEDULER = "default-scheduler"
TEMPLATE_HASH = "pod-template-hash"
UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
"""The field selector for pods that may still hold something."""
_STATUS_GROUPS = ("containerStatuses", "initContainerStatuses")
_READ = ("name", "resources", "restartPolicy", "allocatedResources")
"""All that `requests` reads of a container or its status."""
_MOST_KNOWN = 4096
_known_requests: dict[bytes, Amounts] = {}
CONTAINER_GROUPS = ("initContainers", "containers", "ephemeralContainers")


def node_of(pod: Obj) -> str:
    return dig(pod, "spec", "nodeName") or ""


def uses_host_network(pod: Obj) -> bool:
    return bool(dig(pod, "spec", "hostNetwork"))


def is_finished(pod: Obj) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def is_active(pod: Obj) -> bool:
    """Whether the pod counts as a replica: it has not finished, and is not being deleted."""
    return not is_finished(pod) and not is_deleting(pod)


def awaits_node(pod: Obj) -> bool:
    return is_active(pod) and not node_of(pod)


def is_placed(pod: Obj) -> bool:
    """Whether the pod holds room on a node. A pod that is being deleted still does."""
    return bool(node_of(pod)) and not is_finished(pod)


def unplaced(pod: Obj) -> Obj:
    """The pod as it was before it had a node."""
    return {
        **pod,
        "spec": {name: value for name, value in (pod.get("spec") or {}).items() if name != "nodeName"},
        "status": {},
    }


def awaits_start(pod: Obj) -> bool:
    """Whether no kubelet has taken the pod up yet."""
    return dig(pod, "status", "phase") == "Pending" and not dig(pod, "status", "startTime") and not is_deleting(pod)


def unschedulable_condition(pod: Obj) -> Obj | None:
    """The pod's PodScheduled condition, if it says that the scheduler found no node."""
    condition = condition_of(pod, "PodScheduled") or {}
    refused = condition.get("status") == "False" and condition.get("reason") == "Unschedulable"
    return condition if refused else None


def amounts(resources: Obj | None) -> Amounts:
    """Read a ResourceList."""
    return Counter(
        {
            name: quantity.millis(value) if name == "cpu" else quantity.units(value)
            for name, value in (resources or {}).items()
        }
    )


def _requests(holder: Obj) -> Amounts:
    return amounts(dig(holder, "resources", "requests"))


def requests(pod: Obj, unstated: Mapping[str, int] | None = None) -> Amounts:
    """The pod's total requests, without those that are zero. As `PodRequests` of `component-helpers/resource`.

    `unstated` gives the amounts to count for each container that does not mention a resource.
    Pods that ask for the same share the result, so never change it.
    """
    spec, status = pod.get("spec") or {}, pod.get("status") or {}
    basis: list[object] = [spec.get("resources"), spec.get("overhead"), unstated, condition_of(pod, "PodResizePending")]
    for group in (spec.get("containers"), spec.get("initContainers"), *map(status.get, _STATUS_GROUPS)):
        basis.append(len(group or ()))
        for each in group or ():
            basis += map(each.get, _READ)
    text = msgspec.json.encode(basis)
    if (total := _known_requests.get(text)) is None:
        if len(_known_requests) > _MOST_KNOWN:
            _known_requests.clear()
        total = _known_requests[text] = _add_up(pod, unstated)
    return total


def _add_up(pod: Obj, unstated: Mapping[str, int] | None) -> Amounts:
    spec = pod.get("spec") or {}
    granted = _granted(pod)
    infeasible = bool(granted) and dig(condition_of(pod, "PodResizePending"), "reason") == "Infeasible"

    def need(container: Obj) -> Amounts:
        wanted = _requests(container)
        if (held := granted.get(container.get("name"))) is not None:
            wanted = held if infeasible else wanted | held
        return Counter({**unstated, **wanted}) if unstated else wanted

    sidecars: Amounts = Counter()
    start_up: Amounts = Counter()
    for container in spec.get("initContainers") or ():
        if is_sidecar(container):
            sidecars += need(container)
        else:  # It runs beside the sidecars that are listed before it.
            start_up |= sidecars + need(container)
    total = sum(map(need, spec.get("containers") or ()), sidecars) | start_up
    for name, amount in _requests(spec).items():
        if name in ("cpu", "memory") or name.startswith("hugepages-"):
            total[name] = amount
    return total + amounts(spec.get("overhead"))


def _granted(pod: Obj) -> dict[str | None, Amounts]:
    """What the kubelet says that each container holds. During a resize, that can be more than its spec asks."""
    status = pod.get("status") or {}
    return {
        each.get("name"): _requests(each) | amounts(each.get("allocatedResources"))
        for each in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ()))
        if dig(each, "resources", "requests")
    }


def is_sidecar(init_container: Obj) -> bool:
    return init_container.get("restartPolicy") == "Always"


def containers_in(spec: Obj) -> list[Obj]:
    """The containers of every group of a pod spec, the ephemeral ones too."""
    return [container for group in CONTAINER_GROUPS for container in spec.get(group) or ()]


def all_containers(pod: Obj) -> list[Obj]:
    """Init containers first. Ephemeral containers hold nothing, and are left out."""
    return [*(dig(pod, "spec", "initContainers") or ()), *(dig(pod, "spec", "containers") or ())]


def priority_of(pod: Obj) -> int:
    return dig(pod, "spec", "priority") or 0


def nominated_node(pod: Obj) -> str:
    """The node that preemption is clearing for the pod."""
    return dig(pod, "status", "nominatedNodeName") or ""


def same_template(first: Obj, second: Obj) -> bool:
    """Whether two pod templates are equal, apart from the hash label that a Deployment adds."""

    def without_hash(template: Obj) -> Obj:
        metadata = {key: value for key, value in (template.get("metadata") or {}).items() if value}
        labels = {key: value for key, value in metadata.get("labels", {}).items() if key != TEMPLATE_HASH}
        return {**template, "metadata": {**metadata, "labels": labels}}

    return without_hash(first) == without_hash(second)
