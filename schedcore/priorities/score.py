"""What a priority is, and how several make one score."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

from schedcore.cache.node_info import NodeInfo
from schedcore.model.objects import Obj
from schedcore.state import ClusterState

Score: TypeAlias = Callable[[NodeInfo], Fraction | None]
"""The share of something that is free on the node, from 0 to 1. None if the node cannot give the pod its part."""

Priority: TypeAlias = Callable[[Obj, ClusterState], Score | None]
"""Does the work that depends only on the pod. None means that it has no opinion on this pod."""

Ranking: TypeAlias = Callable[[Obj, ClusterState, Sequence[NodeInfo]], list[int] | None]
"""One of kube-scheduler's scores: 0 to `TOP` for each of the nodes that the pod fits, or None to skip this pod.

It takes the nodes together because most of these scores are relative to the best of them.
"""

TOP = 100


def relative(points: Sequence[int]) -> list[int]:
    """Scaled so that the highest gets `TOP`, unless it is 0."""
    highest = max(points, default=0) or 1
    return [TOP * each // highest for each in points]


def share(part: int, whole: int) -> Fraction:
    """`part` as a share of `whole`, held between 0 and 1."""
    return Fraction(min(max(part, 0), whole), whole) if whole > 0 else Fraction(0)


def mean(
    priorities: Iterable[Priority], pod: Obj, state: ClusterState, top: int, packs: bool = False
) -> Callable[[NodeInfo], int]:
    """The mean of the priorities that have an opinion, as a whole number from 0 to `top`."""
    scores = [score for priority in priorities if (score := priority(pod, state))]

    def merit(free: Fraction | None) -> Fraction:
        return Fraction(0) if free is None else 1 - free if packs else free

    return lambda node: top * sum(merit(score(node)) for score in scores) // len(scores) if scores else 0
