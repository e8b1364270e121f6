"""Judging thousands of nodes by judging one of each sort.

A rule reads little of a node, and most nodes agree in that little. Finding the ones that do takes no Python per node,
so a rule stays a plain function of one node and is still quick on a large cluster.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, filterfalse, repeat
from operator import attrgetter
from typing import Any, Generic, TypeAlias, TypeVar

from schedcore.cache.node_info import NodeInfo

_Answer = TypeVar("_Answer")
Classifier: TypeAlias = Callable[[Sequence[NodeInfo]], Iterable[Hashable]]
"""Gives the sort of each node."""

_FEW = 8
_MOST_SORTS = 4096
_MOST_MEMOS = 64


@dataclass(slots=True)
class PerClass(Generic[_Answer]):
    """A function that gives one answer for all nodes of a sort, unless pods are supposed to have come or gone."""

    function: Callable[[NodeInfo], _Answer]
    sorter: Classifier
    known: dict[Hashable, _Answer] = field(default_factory=dict)
    """The answers so far. Pods to which the function is the same can share them."""

    def __call__(self, node: NodeInfo) -> _Answer:
        return self.function(node)


def answers(
    function: Callable[[NodeInfo], _Answer], nodes: Sequence[NodeInfo]
) -> tuple[Sequence[Hashable], Mapping[Hashable, _Answer]]:
    """The sort of each node, and an answer for each of those sorts. To a plain function, no two nodes are alike."""
    if not isinstance(function, PerClass):
        return range(len(nodes)), dict(enumerate(map(function, nodes)))
    sorts = list(function.sorter(nodes))
    distinct = list(set(sorts))
    known = _learn(function, nodes, sorts, distinct)
    return sorts, dict(zip(distinct, map(known.__getitem__, distinct), strict=True))


def each(function: PerClass[_Answer], nodes: Sequence[NodeInfo]) -> list[_Answer]:
    sorts = list(function.sorter(nodes))
    try:
        return list(map(function.known.__getitem__, sorts))
    except KeyError:
        return list(map(_learn(function, nodes, sorts, set(sorts)).__getitem__, sorts))


def _learn(
    function: PerClass[_Answer], nodes: Sequence[NodeInfo], sorts: list[Hashable], distinct: Iterable[Hashable]
) -> dict[Hashable, _Answer]:
    known = function.known
    if len(known) > _MOST_SORTS:
        known.clear()
    missing = list(filterfalse(known.__contains__, distinct))
    place_of = sorts.index if len(missing) < _FEW else dict(zip(sorts, count())).__getitem__
    for sort in missing:
        known[sort] = function.function(nodes[place_of(sort)])
    return known


def _by(attribute: str) -> Classifier:
    read = attrgetter(attribute)
    return lambda nodes: map(read, nodes)


names = _by("name")
by_fill = _by("fill")
by_taints = _by("taints_text")
"""A cordon counts as one."""
_labels = _by("labels")


def by_name_in(table: Mapping[Any, Hashable]) -> Classifier:
    """By what the table has for the node's name. The nodes that it lacks are alike."""
    return lambda nodes: map(table.get, names(nodes))


def by_name_unless_in(table: Mapping[Any, Hashable]) -> Classifier:
    """Likewise, but each node that it lacks is of a sort of its own."""
    return lambda nodes: map(table.get, names(nodes), map(id, nodes))


def by_label(key: str, table: Mapping[Any, Hashable] | None = None) -> Classifier:
    """By the label's value, which is None where a node lacks it, or by what the table has for that."""

    def sorts(nodes: Sequence[NodeInfo]) -> Iterable[Hashable]:
        values = map(dict.get, _labels(nodes), repeat(key))  # type: ignore[arg-type]
        return values if table is None else map(table.get, values)

    return sorts


def by_all(sorters: Iterable[Classifier]) -> Classifier:
    first, *others = list(sorters) or [lambda nodes: repeat(None, len(nodes))]
    return (lambda nodes: zip(first(nodes), *(other(nodes) for other in others), strict=True)) if others else first


class Memos:
    """The answers that are worth keeping from pod to pod, for the few questions that were last asked."""

    def __init__(self) -> None:
        self._memos: dict[Hashable, dict[Any, Any]] = {}

    def of(self, *question: Hashable) -> dict[Any, Any]:
        memo = self._memos[question] = self._memos.pop(question, {})
        if len(self._memos) > _MOST_MEMOS:
            del self._memos[next(iter(self._memos))]
        return memo

    def clear(self) -> None:
        self._memos.clear()
