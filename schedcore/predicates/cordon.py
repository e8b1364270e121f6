"""A cordoned node takes only pods that tolerate it. As the NodeUnschedulable filter."""

from schedcore.cache.equivalence import PerClass, by_taints
from schedcore.cache.node_info import NodeInfo
from schedcore.model.nodes import UNSCHEDULABLE, tolerates
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) were unschedulable")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    if tolerates(pod, {"key": UNSCHEDULABLE, "effect": "NoSchedule"}):
        return FITS

    def check(node: NodeInfo) -> Verdict:
        return _REFUSAL if node.is_cordoned else FITS

    return PerClass(check, by_taints)
