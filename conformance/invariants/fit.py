"""Whether a pod fits on a node: by the extender's rules, and by those of the scheduler's own that histories use."""

from fractions import Fraction

from conformance.invariants import storage
from conformance.invariants.addresses import Addresses
from conformance.invariants.objects import (
    OPEN,
    YES,
    Answer,
    Obj,
    View,
    all_of,
    amount,
    condition,
    get,
    is_deleting,
    name,
    node_of,
)

_BEYOND_THESE_CHECKS = ("initContainers", "overhead", "resources", "resourceClaims", "topologySpreadConstraints")
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def extender_answer(pod: Obj, node: str, view: View, is_core: bool) -> Answer:
    """In the core profile an answer is certain only where the original extender and a hardened one agree."""
    host = view.host_specs.get(node)
    if host is None:
        return Answer(False, "the node has no host")
    if host.get("status", "running") != "running" or not host.get("enabled", True):
        return Answer(False, "the host is not running, or is disabled")
    is_away = host.get("maintenance") or not host.get("online", True)
    try:
        addresses = Addresses(view)
        answer = all_of(
            Answer(False, "the host is offline or in maintenance") if is_away else YES,
            addresses.answer(pod, node),
            storage.storage_answer(pod, node, view),
        )
        if not is_core:
            return answer
        original = all_of(
            addresses.answer_of_inventory(pod, node), storage.storage_answer_of_inventory(pod, node, view)
        )
    except ValueError:  # What a malformed object does to its neighbours is for the golden scenarios to say.
        return OPEN
    return original if original.fits == answer.fits else OPEN


def is_schedulers_turn(pod: Obj) -> bool:
    is_held = node_of(pod) or is_deleting(pod) or get(pod, "spec", "schedulingGates")
    return not is_held and get(pod, "spec", "schedulerName") == "default-scheduler"


def scheduler_accepts(pod: Obj, node: Obj, view: View) -> bool:
    """Whether kube-scheduler's own filters certainly pass the node."""
    selector, labels = get(pod, "spec", "nodeSelector") or {}, get(node, "metadata", "labels") or {}
    if not (is_open(node) and selector.items() <= labels.items() and all(map(is_plain, [pod, *view.live_pods]))):
        return False
    return room_for(requests(pod), node, view) > 0 and _volumes_allow(pod, name(node), view)


def is_open(node: Obj) -> bool:
    is_barred = get(node, "spec", "taints") or get(node, "spec", "unschedulable")
    return not is_barred and condition(node, "Ready").get("status") == "True"


def requests(pod: Obj) -> dict[str, Fraction]:
    total = {"pods": Fraction(1)}
    for container in pod["spec"]["containers"]:
        for resource, quantity in (get(container, "resources", "requests") or {}).items():
            total[resource] = total.get(resource, 0) + amount(quantity)
    return total


def room_for(wanted: dict[str, Fraction], node: Obj, view: View) -> int:
    """How many more pods with these requests the node holds."""
    residents = [requests(pod) for pod in view.live_pods if node_of(pod) == name(node)]

    def free(resource: str) -> Fraction:
        size = amount(get(node, "status", "allocatable", resource) or 0)
        return size - sum(each.get(resource, 0) for each in residents)

    return max(min(free(resource) // size for resource, size in wanted.items() if size), 0)


def is_plain(pod: Obj) -> bool:
    """Whether the pod uses nothing that these checks cannot follow."""
    spec = pod["spec"]
    return not (
        any(spec.get(field) for field in _BEYOND_THESE_CHECKS)
        or get(pod, "status", "nominatedNodeName")
        or any(kind.keys() - {_PREFERRED} for kind in (spec.get("affinity") or {}).values())
        or any(container.get("ports") for container in spec["containers"])
    )


def _volumes_allow(pod: Obj, node: str, view: View) -> bool:
    waiting = {name(each) for each in view.classes if each.get("volumeBindingMode") == "WaitForFirstConsumer"}
    waiting -= {name(each) for each in view.classes if each.get("allowedTopologies")}
    for which in storage.claims_of(pod, view):
        claim, volume = view.claims_by_key.get(which), storage.volume_of(which, view)
        if claim is None or is_deleting(claim) or claim["spec"]["accessModes"] == ["ReadWriteOncePod"]:
            return False
        if volume and storage.host_of(volume) not in ("", node):
            return False
        mark = get(claim, "metadata", "annotations", storage.SELECTED_NODE) or node
        if not volume and (mark != node or claim["spec"].get("storageClassName") not in waiting):
            return False
    return True
