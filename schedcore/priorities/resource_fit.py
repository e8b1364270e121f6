"""Rank nodes by how full the pod would leave them: emptiest first, fullest first, or along a curve.

As the NodeResourcesFit score.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

from schedcore.cache import pod_info
from schedcore.cache.equivalence import PerClass, by_resources, each
from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState

Usage: TypeAlias = list[tuple[int, int, int]]
"""For each resource that a node has: the amount in use, the amount there is, and the resource's weight."""

Strategy: TypeAlias = Callable[[Usage], int]

DEFAULT_WEIGHTS: Mapping[str, int] = {"cpu": 1, "memory": 1}


def least_allocated(usage: Usage) -> int:
    return _mean([(TOP * max(size - used, 0) // size, weight) for used, size, weight in usage])


def most_allocated(usage: Usage) -> int:
    return _mean([(TOP * min(used, size) // size, weight) for used, size, weight in usage])


def along(shape: Sequence[tuple[int, int]]) -> Strategy:
    """RequestedToCapacityRatio. `shape` has points of a percentage in use and its score, by rising percentage."""

    def height(percent: int) -> int:
        if percent <= shape[0][0]:
            return shape[0][1]
        for (left, low), (right, high) in pairwise(shape):
            if percent <= right:
                return low + int((high - low) * (percent - left) / (right - left))
        return shape[-1][1]

    def strategy(usage: Usage) -> int:
        # Unlike the other two, this one leaves out a resource that scores 0, and rounds to the nearest.
        scores = [(score, weight) for used, size, weight in usage if (score := height(100 * min(used, size) // size))]
        return (_mean([(2 * score, weight) for score, weight in scores]) + 1) // 2

    return strategy


def _mean(scores: list[tuple[int, int]]) -> int:
    return sum(score * weight for score, weight in scores) // (sum(weight for _, weight in scores) or 1)


def scored_resources(names: Iterable[str], requests: pods.Amounts) -> list[str]:
    """An extended resource, such as a GPU, counts only for a pod that requests it."""
    return [name for name in names if name in ("cpu", "memory", "ephemeral-storage") or requests[name]]


def rank(
    pod: Obj,
    state: ClusterState,
    nodes: Sequence[NodeInfo],
    *,
    strategy: Strategy = least_allocated,
    weights: Mapping[str, int] = DEFAULT_WEIGHTS,
) -> list[int]:
    requests = pod_info.non_zero_requests(pod)
    wanted = [(name, requests[name], weights[name]) for name in scored_resources(weights, requests)]

    def usage(node: NodeInfo) -> Usage:
        held, sizes = node.usage.non_zero_requested, node.allocatable
        return [(held[name] + amount, sizes[name], weight) for name, amount, weight in wanted if sizes[name]]

    memo = state.memos.of(__name__, strategy, *wanted)
    return each(PerClass(lambda node: strategy(usage(node)), by_resources, memo), nodes)
