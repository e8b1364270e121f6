"""Prefer the node that would keep the largest share of its CPU and memory free."""

from fractions import Fraction

from schedcore.model import pods
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj
from schedcore.priorities.score import Score, share
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Score:
    requests = pods.requests(pod)

    def score(node: NodeState) -> Fraction:
        cpu, memory = (
            share(node.allocatable[name] - node.load.requested[name] - requests[name], node.allocatable[name])
            for name in ("cpu", "memory")
        )
        return (cpu + memory) / 2

    return score
