"""Nodes by their names, for judging thousands without a pass over them for each rule.

Where the state keeps a rule's equivalence classes, one node of each class is judged, and the rest is done with sets.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from schedcore.cache import equivalence
from schedcore.cache.equivalence import PerClass
from schedcore.cache.node_info import NodeInfo
from schedcore.predicates.verdict import FITS, Check, Verdict, steps_of
from schedcore.state import ClusterState

_Answer = TypeVar("_Answer")
_Note = TypeVar("_Note")
_MOST_CLASSES = 500
"""With more, the answers that a rule remembers from pod to pod are the quicker way."""


class NodeSet:
    def __init__(self, state: ClusterState, names: Iterable[str], sent: Mapping[str, NodeInfo] | None = None) -> None:
        """`sent` has those that stand in for the state's own."""
        self.names = set(names)
        self._state = state
        self._sent = sent or {}

    @cached_property
    def _irregular(self) -> set[str]:
        """The names that the state's classes do not speak for."""
        return self.names.difference(self._state.nodes).union(self._sent)

    def __bool__(self) -> bool:
        return bool(self.names)

    def only(self, names: Iterable[str]) -> "NodeSet":
        return NodeSet(self._state, names, self._sent)

    def nodes(self, names: Iterable[str]) -> list[NodeInfo]:
        nodes = self._state.named_nodes(list(names))
        return [self._sent.get(node.name, node) for node in nodes] if self._sent else nodes

    def sift(self, check: Check | Verdict, refusals: dict[str, _Note], note: Callable[[Verdict], _Note]) -> None:
        """Remove the nodes that the check refuses, and put each into `refusals` with the note on its verdict."""
        for step in steps_of(check):
            for verdict, names in [(step, list(self.names))] if isinstance(step, Verdict) else self.unlike(step, FITS):
                if not verdict.fits:
                    refusals.update(dict.fromkeys(names, note(verdict)))
                    self.names.difference_update(names)

    def unlike(
        self, function: Callable[[NodeInfo], _Answer], usual: object
    ) -> Iterator[tuple[_Answer, Collection[str]]]:
        """Each answer that is not the usual one, with names that get it."""
        rest = self.names
        if (
            isinstance(function, PerClass)
            and (partition := function.partition)
            and len(partition.members) < min(len(rest), _MOST_CLASSES)
        ):
            rest, known = (partition.unclassified | self._irregular) & rest, function.known
            for cls, members in partition.members.items():
                if cls not in known:
                    known[cls] = function(self._state.node(next(iter(members))))
                if known[cls] is not usual:
                    yield known[cls], (members & self.names) - rest
        nodes = self.nodes(rest)
        classes, answers = equivalence.answers(function, nodes)
        unusual: dict[Hashable, list[str]] = {cls: [] for cls, answer in answers.items() if answer is not usual}
        for node, cls in zip(nodes, classes, strict=True) if unusual else ():
            if cls in unusual:
                unusual[cls].append(node.name)
        yield from ((answers[cls], names) for cls, names in unusual.items())
