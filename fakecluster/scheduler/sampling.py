"""In a large cluster, the search stops once enough nodes fit. As `numFeasibleNodesToFind` and `nodeTree`."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from schedcore.cache.columns import NodeColumns, Rows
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
        self._table: NodeColumns | None = None
        self._next = 0

    def reorder(self) -> None:
        """Call this when a node has come or gone, or may have changed its zone."""
        self._table = None

    def search(self, passing: Callable[[Sequence[NodeInfo]], Sequence[NodeInfo]], enough: int) -> Sequence[NodeInfo]:
        """The next nodes that pass, up to `enough`. Each batch is only as large as the number that is still needed.

        `passing` must select with `columns.only`. The result is valid until the next search.
        """
        table, found = self._current_table(), list[int]()
        left = size = len(table.nodes)
        while left and len(found) < enough:
            start = self._next % size
            batch = range(start, min(start + enough - len(found), start + left, size))
            self._next, left = batch.stop, left - len(batch)
            if passed := passing(Rows(table, batch)):
                assert isinstance(passed, Rows)
                if len(passed) == enough:
                    return passed
                found += passed.places
        return Rows(table, found)

    def _current_table(self) -> NodeColumns:
        if self._table is None:
            self._table = NodeColumns(self._interleave_zones())
        else:
            for name in self._state.changed_nodes:
                self._table.update(self._state.node_states[name])
        self._state.changed_nodes.clear()
        return self._table

    def _interleave_zones(self) -> list[NodeInfo]:
        zones: dict[tuple[str | None, str | None], list[NodeInfo]] = {}
        for node in self._state.node_states.values():
            zones.setdefault((node.labels.get(REGION), node.labels.get(ZONE)), []).append(node)
        return [node for nodes in zip_longest(*zones.values()) for node in nodes if node]
