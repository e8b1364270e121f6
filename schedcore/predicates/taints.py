"""The pod must tolerate each NoSchedule and NoExecute taint of the node."""

from schedcore.model.alike import Alike, by_taints
from schedcore.model.nodes import NodeState, repels
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) had untolerated taint(s)")


def prepare(pod: Obj, state: ClusterState) -> Check:
    def check(node: NodeState) -> Verdict:
        return _REFUSAL if node.taints and repels(node, pod) else FITS

    return Alike(check, by_taints)
