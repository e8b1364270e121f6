"""How many replicas of a Deployment are stuck, and how many more have room. Each answer is a range of right ones."""

from conformance.invariants.fit import is_open, is_plain, requests, room_for
from conformance.invariants.objects import Obj, View, get, is_deleting, uid, unschedulable_since

_ROUNDING_SECONDS = 2


def owned(owner: Obj, candidates: list[Obj]) -> list[Obj]:
    """Without those that are being deleted."""
    return [
        each
        for each in candidates
        if not is_deleting(each)
        and any(ref["uid"] == uid(owner) for ref in get(each, "metadata", "ownerReferences") or ())
    ]


def stuck_among(pods: list[Obj], edges: tuple[float, float]) -> range:
    """`edges` are the present less the threshold, before the question and after its answer."""
    since = list(map(unschedulable_since, pods))
    fewest = sum(each < edges[0] - _ROUNDING_SECONDS for each in since)
    return range(fewest, sum(each < edges[1] + _ROUNDING_SECONDS for each in since) + 1)


def stuck_replicas(deployment: Obj, view: View, edges: tuple[float, float]) -> range:
    """Only the pods of the present template count."""
    current = [each for each in owned(deployment, view.replica_sets) if _pod_spec(each) == _pod_spec(deployment)]
    counts = [stuck_among(owned(each, view.live_pods), edges) for each in current] or [range(1)]
    return range(min(each.start for each in counts), max(each.stop for each in counts))


def room_for_replicas(template: Obj, view: View) -> range | None:
    """None if more than requests, labels, taints and cordons bears on it."""
    if view.hosts or template["spec"].get("tolerations") or not all(map(is_plain, [template, *view.live_pods])):
        return None
    selector, wanted = template["spec"].get("nodeSelector") or {}, requests(template)
    nodes = [node for node in view.nodes if selector.items() <= (get(node, "metadata", "labels") or {}).items()]
    doubtful = [node for node in nodes if not is_open(node) and not _is_barred(node)]
    fewest = sum(room_for(wanted, node, view) for node in filter(is_open, nodes))
    return range(fewest, fewest + sum(room_for(wanted, node, view) for node in doubtful) + 1)


def _is_barred(node: Obj) -> bool:
    """An estimator may take the taints of a node that is not ready as tolerated, since a pod gets such tolerations."""
    taints = [each for each in get(node, "spec", "taints") or () if not each["key"].startswith("node.kubernetes.io/")]
    return bool(get(node, "spec", "unschedulable")) or any(each["effect"] != "PreferNoSchedule" for each in taints)


def _pod_spec(workload: Obj) -> object:
    return get(workload, "spec", "template", "spec")
