"""The scores of kube-scheduler's default profile, by the name of their plugin, for planning a drain."""

from schedcore.priorities import (
    balanced_allocation,
    image_locality,
    node_affinity,
    pod_affinity,
    resource_fit,
    taints,
    topology_spread,
)
from schedcore.priorities.score import Ranking

SCORES: dict[str, Ranking] = {
    "TaintToleration": taints.rank,
    "NodeAffinity": node_affinity.rank,
    "NodeResourcesFit": resource_fit.rank,
    "PodTopologySpread": topology_spread.rank,
    "InterPodAffinity": pod_affinity.rank,
    "NodeResourcesBalancedAllocation": balanced_allocation.rank,
    "ImageLocality": image_locality.rank,
}

WEIGHTS = dict.fromkeys(SCORES, 1) | {
    "TaintToleration": 3,
    "NodeAffinity": 2,
    "PodTopologySpread": 2,
    "InterPodAffinity": 2,
}
"""Those of the default profile."""
