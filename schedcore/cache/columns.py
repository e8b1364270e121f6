"""Nodes in a fixed order, with a list for each of their fields that some rule has read.

Reading one field of 500 nodes out of thousands touches memory all over the heap. A slice of a list does not.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, TypeAlias, overload

from schedcore.cache.node_info import NodeInfo

Reader: TypeAlias = Callable[[NodeInfo], Hashable]
"""Gives one field of a node. The function itself names the column, so it must be the same one each time."""

_MAX_COLUMNS = 32


class NodeColumns:
    def __init__(self, nodes: Iterable[NodeInfo]) -> None:
        self.nodes = list(nodes)
        self._places = {node.name: place for place, node in enumerate(self.nodes)}
        self._columns: dict[Reader, list[Hashable]] = {}

    def update(self, node: NodeInfo) -> None:
        """Read one of the nodes again, after it or its pods have changed."""
        place = self._places[node.name]
        self.nodes[place] = node
        for read, column in self._columns.items():
            column[place] = read(node)

    def column(self, read: Reader) -> list[Hashable]:
        if read not in self._columns:
            if len(self._columns) == _MAX_COLUMNS:
                self._columns.clear()
            self._columns[read] = list(map(read, self.nodes))
        return self._columns[read]


class Rows(Sequence[NodeInfo]):
    """Some of the nodes of a `NodeColumns`, by their places. They are valid until its next update."""

    def __init__(self, table: NodeColumns, places: range | list[int]) -> None:
        self.places = places
        self._table = table

    def column(self, read: Reader) -> list[Hashable]:
        places, whole = self.places, self._table.column(read)
        if isinstance(places, range):
            return whole[places.start : places.stop : places.step]
        return [whole[place] for place in places]

    def only(self, flags: Iterable[object]) -> "Rows":
        return Rows(self._table, list(compress(self.places, flags)))

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[NodeInfo]:
        return map(self._table.nodes.__getitem__, self.places)

    @overload
    def __getitem__(self, index: int) -> NodeInfo: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[NodeInfo]: ...
    def __getitem__(self, index: Any) -> Any:
        return list(self)[index] if isinstance(index, slice) else self._table.nodes[self.places[index]]


def only(nodes: Sequence[NodeInfo], flags: Iterable[object]) -> Sequence[NodeInfo]:
    """The nodes whose flag is true. Rows stay rows."""
    return nodes.only(flags) if isinstance(nodes, Rows) else list(compress(nodes, flags))
