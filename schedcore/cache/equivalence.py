"""Judges thousands of nodes by judging one node of each equivalence class.

A rule reads only a few fields of a node, and nodes that agree in those get the same answer. A classifier groups them
with built-in iterators alone, so a rule stays a plain function of one node and is still quick on a large cluster.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count, filterfalse, repeat
from operator import attrgetter
from sys import intern
from typing import Any, Generic, TypeAlias, TypeVar

from schedcore.cache.columns import Reader, Rows
from schedcore.cache.node_info import NodeInfo

_Answer = TypeVar("_Answer")
_Class = TypeVar("_Class", bound=Hashable)
Classifier: TypeAlias = Callable[[Sequence[NodeInfo]], Iterable[Hashable]]
"""Gives a key for each node. Nodes with equal keys are in one class."""

_FEW = 8
_MAX_CLASSES = 8192
_MAX_MEMOS = 64


class Partition(Generic[_Class]):
    """The classes of some nodes by their names, kept current by whoever knows of the changes."""

    def __init__(self) -> None:
        self.classes: dict[str, _Class] = {}
        self.members: dict[_Class, set[str]] = {}
        self.unclassified: set[str] = set()
        """Holds at least the cluster's nodes that have no class now."""

    def put(self, name: str, cls: _Class | None) -> None:
        """None removes the name."""
        if (before := self.classes.pop(name, None)) is not None:
            self.members[before].remove(name)
            if not self.members[before]:
                del self.members[before]
            self.unclassified.add(name)
        if cls is not None:
            self.classes[name] = cls
            self.members.setdefault(cls, set()).add(name)
            self.unclassified.discard(name)

    def note_node(self, name: str, exists: bool) -> None:
        if exists and name not in self.classes:
            self.unclassified.add(name)
        else:
            self.unclassified.discard(name)


@dataclass(slots=True)
class PerClass(Generic[_Answer]):
    """A function with one answer for all nodes of a class. For a copy from `NodeInfo.with_pods`, call it directly."""

    function: Callable[[NodeInfo], _Answer]
    classifier: Classifier
    known: dict[Hashable, _Answer] = field(default_factory=dict)
    """The answer for each class so far. Pods for which the function is the same, such as replicas, can share it."""
    partition: Partition[Any] | None = None
    """The same classes, if the state keeps them for its own nodes."""

    def __call__(self, node: NodeInfo) -> _Answer:
        return self.function(node)


def answers(
    function: Callable[[NodeInfo], _Answer], nodes: Sequence[NodeInfo]
) -> tuple[Sequence[Hashable], Mapping[Hashable, _Answer]]:
    """The class of each node, and the answer for each class. For a plain function, each node is its own class."""
    if not isinstance(function, PerClass):
        return range(len(nodes)), dict(enumerate(map(function, nodes)))
    classes = list(function.classifier(nodes))
    distinct = list(set(classes))
    known = _compute_missing(function, nodes, classes, distinct)
    return classes, dict(zip(distinct, map(known.__getitem__, distinct), strict=True))


def each(function: PerClass[_Answer], nodes: Sequence[NodeInfo]) -> list[_Answer]:
    classes = list(function.classifier(nodes))
    try:
        return list(map(function.known.__getitem__, classes))
    except KeyError:
        return list(map(_compute_missing(function, nodes, classes, set(classes)).__getitem__, classes))


def _compute_missing(
    function: PerClass[_Answer], nodes: Sequence[NodeInfo], classes: list[Hashable], distinct: Iterable[Hashable]
) -> dict[Hashable, _Answer]:
    known = function.known
    if len(known) > _MAX_CLASSES:
        known.clear()
    missing = list(filterfalse(known.__contains__, distinct))
    place_of = classes.index if len(missing) < _FEW else dict(zip(classes, count())).__getitem__
    for cls in missing:
        known[cls] = function.function(nodes[place_of(cls)])
    return known


def _by(attribute: str) -> Classifier:
    read = attrgetter(attribute)
    return lambda nodes: nodes.column(read) if isinstance(nodes, Rows) else map(read, nodes)


names = _by("name")
by_resources = _by("resources_text")
by_taints = _by("taints_text")
"""A cordon counts as a taint."""
_labels = _by("labels")


def by_name_in(table: Mapping[Any, Hashable]) -> Classifier:
    """Classifies by the table's value for the node's name. The nodes that it lacks form one class."""
    return lambda nodes: map(table.get, names(nodes))


def by_name_unless_in(table: Mapping[Any, Hashable]) -> Classifier:
    """Like `by_name_in`, but each node that the table lacks is its own class."""
    return lambda nodes: map(table.get, names(nodes), map(id, nodes))


def by_label(key: str, table: Mapping[Any, Hashable] | None = None) -> Classifier:
    """Classifies by the label's value, which is None if it is absent, or by the table's entry for that value."""

    def classes(nodes: Sequence[NodeInfo]) -> Iterable[Hashable]:
        values: Iterable[Hashable]
        if isinstance(nodes, Rows):
            values = nodes.column(_label_reader(key))
        else:
            values = map(dict.get, _labels(nodes), repeat(key))  # type: ignore[arg-type]
        return values if table is None else map(table.get, values)

    return classes


@lru_cache(maxsize=256)
def _label_reader(key: str) -> Reader:
    """Equal values are one string, so that a pass over a column stays within a few."""
    return lambda node: (value := node.labels.get(key)) and intern(value)


def by_all(classifiers: Iterable[Classifier]) -> Classifier:
    first, *others = list(classifiers) or [lambda nodes: repeat(None, len(nodes))]
    return (lambda nodes: zip(first(nodes), *(other(nodes) for other in others), strict=True)) if others else first


class Memos:
    """Keeps answers from one pod to the next: a dict for each question, of which the least recent is dropped."""

    def __init__(self) -> None:
        self._memos: dict[Hashable, dict[Any, Any]] = {}

    def of(self, *question: Hashable) -> dict[Any, Any]:
        memo = self._memos[question] = self._memos.pop(question, {})
        if len(self._memos) > _MAX_MEMOS:
            del self._memos[next(iter(self._memos))]
        return memo

    def clear(self) -> None:
        self._memos.clear()
