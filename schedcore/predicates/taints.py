"""The pod must tolerate each NoSchedule and NoExecute taint of the node. As the TaintToleration filter."""

from schedcore.cache.equivalence import PerClass, by_taints
from schedcore.cache.node_info import NodeInfo, repels
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) had untolerated taint(s)")


def prepare(pod: Obj, state: ClusterState) -> Check:
    def check(node: NodeInfo) -> Verdict:
        return _REFUSAL if node.taints and repels(node, pod) else FITS

    return PerClass(check, by_taints)
