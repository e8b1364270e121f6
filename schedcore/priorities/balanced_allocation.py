"""Prefer the node whose resources would be used to the most equal degree.

As the NodeResourcesBalancedAllocation score.
"""

import math
import operator
from collections.abc import Iterable, Sequence
from functools import reduce

from schedcore.cache.equivalence import PerClass, by_resources, each
from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.priorities.resource_fit import DEFAULT_WEIGHTS, scored_resources
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState


def rank(
    pod: Obj, state: ClusterState, nodes: Sequence[NodeInfo], *, resources: Iterable[str] = DEFAULT_WEIGHTS
) -> list[int] | None:
    requests = pods.requests(pod)
    names = scored_resources(resources, requests)
    if not any(requests[name] for name in names):  # Such pods change no balance, and would all go to one node.
        return None

    def score(node: NodeInfo) -> int:
        held, sizes = node.usage.requested, node.allocatable
        shares = [min((held[name] + requests[name]) / sizes[name], 1) for name in names if sizes[name]]
        return int((1 - _deviation(shares)) * TOP)

    return each(
        PerClass(score, by_resources, state.memos.of(__name__, *((name, requests[name]) for name in names))), nodes
    )


def _deviation(shares: list[float]) -> float:
    """The standard deviation. The result is truncated, so it must round at the same steps as kube-scheduler's."""
    if len(shares) <= 2:
        return abs(shares[0] - shares[-1]) / 2 if shares else 0
    mean = _plain_sum(shares) / len(shares)
    return math.sqrt(_plain_sum((share - mean) * (share - mean) for share in shares) / len(shares))


def _plain_sum(values: Iterable[float]) -> float:
    """Since Python 3.12, `sum` makes up for rounding errors."""
    return reduce(operator.add, values)
