"""Prefers the node whose resources would be used most evenly. As `plugins/noderesources`."""

from typing import Any

from fakecluster.scheduler.framework import SCORING, Args, Plugin
from fakecluster.scheduler.plugins.node_resources_fit import ResourceSpec, weights_of
from schedcore.priorities import balanced_allocation


class NodeResourcesBalancedAllocationArgs(Args, frozen=True):
    resources: tuple[ResourceSpec, ...] = ()

    def __post_init__(self) -> None:
        if any(each.weight > 1 for each in self.resources):
            raise ValueError("each resource must have the weight 1")

    def for_score(self) -> dict[str, Any]:
        return {"resources": weights_of(self.resources)}


PLUGIN = Plugin(
    "NodeResourcesBalancedAllocation",
    SCORING,
    weight=1,
    args=NodeResourcesBalancedAllocationArgs,
    score=balanced_allocation.rank,
)
