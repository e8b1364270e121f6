"""In a large cluster, kube-scheduler stops looking once it has found some nodes that fit."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from schedcore.cache.node_info import NodeInfo
from schedcore.model.nodes import REGION, ZONE
from schedcore.state import ClusterState

_FEWEST_NODES, _LOWEST_PERCENT = 100, 5


def sample_size(node_count: int, percent: int) -> int:
    """A `percent` of 0 stands for one that falls as the cluster grows."""
    percent = percent or max(50 - node_count // 125, _LOWEST_PERCENT)
    return max(node_count * percent // 100, _FEWEST_NODES)


class NodeSampler:
    """Visits the zones in turn, and takes up where the last search ended, so that every node gets its chance."""

    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._order: list[str] = []
        self._nodes: list[NodeInfo] = []
        self._next = 0

    def nodes_changed(self, *, in_what_is_read: bool) -> None:
        self._order, self._nodes = [] if in_what_is_read else self._order, []

    def search(self, passing: Callable[[Sequence[NodeInfo]], Sequence[NodeInfo]], enough: int) -> list[NodeInfo]:
        """The next nodes that pass, up to `enough`. No stretch is longer than what is lacking, so none overshoots."""
        self._order = self._order or self._plan()
        self._nodes = order = self._nodes or self._state.named_nodes(self._order)
        found: list[NodeInfo] = []
        left = len(order)
        while left and len(found) < enough:
            start = self._next % len(order)
            stretch = order[start : start + min(enough - len(found), left)]
            self._next, left = start + len(stretch), left - len(stretch)
            found += passing(stretch)
        return found

    def _plan(self) -> list[str]:
        zones: dict[tuple[str | None, str | None], list[str]] = {}
        for node in self._state.node_states.values():
            zones.setdefault((node.labels.get(REGION), node.labels.get(ZONE)), []).append(node.name)
        return [name for names in zip_longest(*zones.values()) for name in names if name]
