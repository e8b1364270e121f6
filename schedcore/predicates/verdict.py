"""What a predicate is, and what it answers."""

import enum
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, filterfalse
from operator import is_, not_
from typing import TypeAlias, TypeVar

from schedcore.cache import columns, equivalence
from schedcore.cache.equivalence import PerClass
from schedcore.cache.node_info import NodeInfo
from schedcore.model.objects import Obj
from schedcore.state import ClusterState


class Outcome(enum.Enum):
    FITS = enum.auto()
    UNFIT = enum.auto()
    """The pod does not fit now. Removing other pods might change that."""
    UNRESOLVABLE = enum.auto()
    """The pod does not fit, and preemption would not help."""
    BROKEN = enum.auto()
    """The check could not be made. The node is refused."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reasons: tuple[str, ...] = ()

    @property
    def fits(self) -> bool:
        return self.outcome is Outcome.FITS

    @property
    def reason(self) -> str:
        return ", ".join(self.reasons)


FITS = Verdict(Outcome.FITS)
_is_fits = partial(is_, FITS)
_Note = TypeVar("_Note")


def unfit(reason: str, *more: str) -> Verdict:
    return Verdict(Outcome.UNFIT, (reason, *more))


def unresolvable(reason: str, *more: str) -> Verdict:
    return Verdict(Outcome.UNRESOLVABLE, (reason, *more))


def broken(reason: str) -> Verdict:
    return Verdict(Outcome.BROKEN, (reason,))


Check: TypeAlias = Callable[[NodeInfo], Verdict]

Predicate: TypeAlias = Callable[[Obj, ClusterState], Check | Verdict]
"""Does the work that depends only on the pod, and returns the check for each node.

It returns a verdict instead when that is the same for every node, as when the rule does not apply.
A check is valid until the state next changes. A `PerClass` is asked about one node of each equivalence class.
"""


def chain(predicates: Iterable[Predicate], pod: Obj, state: ClusterState) -> Check:
    """One check that applies the predicates in order and stops at the first refusal."""
    return all_of([predicate(pod, state) for predicate in predicates])


def all_of(prepared: Iterable[Check | Verdict]) -> Check:
    return _Steps([step for step in prepared if step is not FITS])


@dataclass(slots=True)
class _Steps:
    steps: list[Check | Verdict]

    def __call__(self, node: NodeInfo) -> Verdict:
        for step in self.steps:
            verdict = step if isinstance(step, Verdict) else step(node)
            if not verdict.fits:
                return verdict
        return FITS


def steps_of(check: Check | Verdict) -> list[Check | Verdict]:
    return [each for step in check.steps for each in steps_of(step)] if isinstance(check, _Steps) else [check]


def sift(
    check: Check | Verdict, nodes: Sequence[NodeInfo], refusals: dict[str, _Note], note: Callable[[Verdict], _Note]
) -> Sequence[NodeInfo]:
    """The nodes that pass, in order. The others go into `refusals`, with one note for each distinct verdict."""
    if isinstance(check, _Steps):
        for step in check.steps:
            nodes = sift(step, nodes, refusals, note)
        return nodes
    classes, verdicts = equivalence.answers(
        PerClass(lambda node: check, equivalence.by_all(())) if isinstance(check, Verdict) else check, nodes
    )
    notes = {verdict: note(verdict) for verdict in set(filterfalse(_is_fits, verdicts.values())) if not verdict.fits}
    if not notes:
        return nodes
    found = list(map({cls: notes.get(each) for cls, each in verdicts.items() if each is not FITS}.get, classes))
    refusals.update(compress(zip(equivalence.names(nodes), found, strict=True), found))  # type: ignore[arg-type]
    return columns.only(nodes, map(not_, found))
