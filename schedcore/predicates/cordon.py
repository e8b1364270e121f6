"""A cordoned node takes only pods that tolerate it."""

from schedcore.model.alike import Alike, by_taints
from schedcore.model.nodes import UNSCHEDULABLE, NodeState, tolerates
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) were unschedulable")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    if tolerates(pod, {"key": UNSCHEDULABLE, "effect": "NoSchedule"}):
        return FITS

    def check(node: NodeState) -> Verdict:
        return _REFUSAL if node.is_cordoned else FITS

    return Alike(check, by_taints)
