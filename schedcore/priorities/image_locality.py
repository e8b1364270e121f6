"""Prefer the node that already has the pod's images. As the ImageLocality score."""

from collections.abc import Sequence

from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.model.quantity import MIB
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState

_LEAST, _MOST_PER_CONTAINER = 23 * MIB, 1000 * MIB


def rank(pod: Obj, state: ClusterState, nodes: Sequence[NodeInfo]) -> list[int]:
    containers = pods.all_containers(pod)
    present = [sizes for container in containers if (sizes := state.images.sizes(container.get("image", "")))]
    if not present:
        return [0] * len(nodes)
    # An image that few nodes have counts for less, or its pods would pile up on them.
    scaled = [(sizes, int(next(iter(sizes.values())) * (len(sizes) / len(state.nodes)))) for sizes in present]
    most = _MOST_PER_CONTAINER * len(containers)

    def score(node: NodeInfo) -> int:
        size = sum(size for having, size in scaled if node.name in having and not node.is_from_extender)
        return TOP * (min(max(size, _LEAST), most) - _LEAST) // (most - _LEAST)

    return list(map(score, nodes))
