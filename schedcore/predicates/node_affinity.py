"""The node must match the pod's node selector and its required node affinity. As the NodeAffinity filter."""

from schedcore.cache.equivalence import PerClass, by_all, by_label
from schedcore.cache.node_info import NodeInfo
from schedcore.model import affinity
from schedcore.model.objects import Obj
from schedcore.model.selectors import NodeTest
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) didn't match Pod's node affinity/selector")
_ENFORCED = unresolvable("node(s) didn't match scheduler-enforced node affinity")


def prepare(pod: Obj, state: ClusterState, *, enforced: NodeTest | None = None) -> Check | Verdict:
    """`enforced` is a requirement that the scheduler adds to every pod."""
    required = affinity.node_requirement(pod)

    def check(node: NodeInfo) -> Verdict:
        if enforced and not enforced(node.name, node.labels):
            return _ENFORCED
        return _REFUSAL if required and not required(node.name, node.labels) else FITS

    if not (required or enforced):
        return FITS
    keys = None if enforced else affinity.required_labels(pod)
    return check if keys is None else PerClass(check, by_all(map(by_label, keys)))
