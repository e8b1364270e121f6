"""Prefer the node with the fewest PreferNoSchedule taints that the pod does not tolerate.

As the TaintToleration score.
"""

from collections.abc import Sequence

from schedcore.cache.equivalence import PerClass, answers, by_taints
from schedcore.cache.node_info import NodeInfo
from schedcore.model.nodes import tolerates
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP, relative
from schedcore.state import ClusterState


def rank(pod: Obj, state: ClusterState, nodes: Sequence[NodeInfo]) -> list[int]:
    def untolerated(node: NodeInfo) -> int:
        return sum(taint.get("effect") == "PreferNoSchedule" and not tolerates(pod, taint) for taint in node.taints)

    if not any(map(untolerated, state.one_node_per_taint_set())):
        return [TOP] * len(nodes)
    classes, penalties = answers(PerClass(untolerated, by_taints), nodes)
    scores = {cls: TOP - penalty for cls, penalty in zip(penalties, relative([*penalties.values()]), strict=True)}
    return list(map(scores.__getitem__, classes))
