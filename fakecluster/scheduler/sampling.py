"""In a large cluster, the search stops once enough nodes fit. As `numFeasibleNodesToFind` and `nodeTree`."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from schedcore.cache.node_info import NodeInfo
from schedcore.model.nodes import REGION, ZONE
from schedcore.state import ClusterState

_MIN_NODES, _MIN_PERCENT = 100, 5


def sample_size(node_count: int, percent: int) -> int:
    """A `percent` of 0 asks for the default, which falls as the cluster grows."""
    percent = percent or max(50 - node_count // 125, _MIN_PERCENT)
    return max(node_count * percent // 100, _MIN_NODES)


class NodeSampler:
    """Visits the zones in turn, and takes up where the last search ended, so that every node gets its chance."""

    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._order: list[str] = []
        self._nodes: list[NodeInfo] = []
        self._next = 0

    def nodes_changed(self, *, may_reorder: bool) -> None:
        self._order, self._nodes = [] if may_reorder else self._order, []

    def search(self, passing: Callable[[Sequence[NodeInfo]], Sequence[NodeInfo]], enough: int) -> list[NodeInfo]:
        """The next nodes that pass, up to `enough`. Each batch is only as large as the number that is still needed."""
        self._order = self._order or self._interleave_zones()
        self._nodes = order = self._nodes or self._state.named_nodes(self._order)
        found: list[NodeInfo] = []
        left = len(order)
        while left and len(found) < enough:
            start = self._next % len(order)
            batch = order[start : start + min(enough - len(found), left)]
            self._next, left = start + len(batch), left - len(batch)
            found += passing(batch)
        return found

    def _interleave_zones(self) -> list[str]:
        zones: dict[tuple[str | None, str | None], list[str]] = {}
        for node in self._state.node_states.values():
            zones.setdefault((node.labels.get(REGION), node.labels.get(ZONE)), []).append(node.name)
        return [name for names in zip_longest(*zones.values()) for name in names if name]
