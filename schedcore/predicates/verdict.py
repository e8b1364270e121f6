"""What a predicate is, and what it answers."""

import enum
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from schedcore.model.nodes import NodeState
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


def unfit(reason: str, *more: str) -> Verdict:
    return Verdict(Outcome.UNFIT, (reason, *more))


def unresolvable(reason: str, *more: str) -> Verdict:
    return Verdict(Outcome.UNRESOLVABLE, (reason, *more))


def broken(reason: str) -> Verdict:
    return Verdict(Outcome.BROKEN, (reason,))


Check: TypeAlias = Callable[[NodeState], Verdict]

Predicate: TypeAlias = Callable[[Obj, ClusterState], Check | Verdict]
"""Does the work that depends only on the pod, and returns the check for each node.

It returns a verdict instead when that is the same for every node, as when the rule does not apply.
A check is valid until the state next changes.
"""


def chain(predicates: Iterable[Predicate], pod: Obj, state: ClusterState) -> Check:
    """One check that applies the predicates in order and stops at the first refusal."""
    return all_of([predicate(pod, state) for predicate in predicates])


def all_of(prepared: Iterable[Check | Verdict]) -> Check:
    steps = [step for step in prepared if step is not FITS]

    def check(node: NodeState) -> Verdict:
        for step in steps:
            verdict = step if isinstance(step, Verdict) else step(node)
            if not verdict.fits:
                return verdict
        return FITS

    return check
