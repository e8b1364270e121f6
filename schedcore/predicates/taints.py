"""The pod must tolerate each NoSchedule and NoExecute taint of the node."""

from schedcore.model.nodes import NodeState, tolerates
from schedcore.model.objects import Obj, dig
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Check:
    def check(node: NodeState) -> Verdict:
        for taint in dig(node.node, "spec", "taints") or ():
            if taint.get("effect") in ("NoSchedule", "NoExecute") and not tolerates(pod, taint):
                return unresolvable("node(s) had untolerated taint(s)")
        return FITS

    return check
