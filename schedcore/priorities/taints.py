"""Prefer the node with the fewest PreferNoSchedule taints that the pod does not tolerate."""

from collections.abc import Sequence

from schedcore.model.nodes import NodeState, tolerates
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP, relative
from schedcore.state import ClusterState


def rank(pod: Obj, state: ClusterState, nodes: Sequence[NodeState]) -> list[int]:
    def untolerated(node: NodeState) -> int:
        return sum(taint.get("effect") == "PreferNoSchedule" and not tolerates(pod, taint) for taint in node.taints)

    return [TOP - penalty for penalty in relative([untolerated(node) if node.taints else 0 for node in nodes])]
