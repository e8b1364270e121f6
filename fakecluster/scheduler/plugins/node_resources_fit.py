"""Finds the nodes with room for a pod's requests, and ranks them by how full they are. As `plugins/noderesources`."""

from itertools import pairwise
from typing import Annotated, Any, Literal

from msgspec import Meta

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, SCORING, Args, Percent, Plugin, Strict
from schedcore.predicates.resource_fit import prepare
from schedcore.priorities import resource_fit


class ResourceSpec(Strict, frozen=True):
    name: str
    weight: Percent = 1


def weights_of(resources: tuple[ResourceSpec, ...]) -> dict[str, int]:
    return {each.name: each.weight or 1 for each in resources} or dict(resource_fit.DEFAULT_WEIGHTS)


class _Point(Strict, frozen=True):
    utilization: Percent = 0
    score: Annotated[int, Meta(ge=0, le=10)] = 0


class _Curve(Strict, frozen=True):
    shape: Annotated[tuple[_Point, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(left.utilization >= right.utilization for left, right in pairwise(self.shape)):
            raise ValueError("the points of the shape must be in order of rising utilization")


class _ScoringStrategy(Strict, frozen=True):
    type: Literal["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]
    resources: tuple[ResourceSpec, ...] = ()
    requested_to_capacity_ratio: _Curve | None = None

    def __post_init__(self) -> None:
        if self.type == "RequestedToCapacityRatio" and self.requested_to_capacity_ratio is None:
            raise ValueError("this type needs requestedToCapacityRatio.shape")

    def function(self) -> resource_fit.Strategy:
        if self.type == "RequestedToCapacityRatio" and (curve := self.requested_to_capacity_ratio):
            return resource_fit.along([(point.utilization, point.score * 10) for point in curve.shape])
        return resource_fit.most_allocated if self.type == "MostAllocated" else resource_fit.least_allocated


class NodeResourcesFitArgs(Args, frozen=True):
    ignored_resources: tuple[str, ...] = ()
    ignored_resource_groups: tuple[Annotated[str, Meta(pattern="^[^/]+$")], ...] = ()
    scoring_strategy: _ScoringStrategy = _ScoringStrategy("LeastAllocated")

    def for_filter(self) -> dict[str, Any]:
        return {"ignored": self.ignored_resources, "ignored_groups": self.ignored_resource_groups}

    def for_score(self) -> dict[str, Any]:
        return {"strategy": self.scoring_strategy.function(), "weights": weights_of(self.scoring_strategy.resources)}


PLUGIN = Plugin(
    "NodeResourcesFit",
    (*FILTERING, *SCORING),
    weight=1,
    args=NodeResourcesFitArgs,
    self_contained=("score",),
    filter=prepare,
    score=resource_fit.rank,
    events=(ROOM_FREED,),
)
