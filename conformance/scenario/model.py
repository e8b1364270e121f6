"""A scenario that has been read and checked. Its parts keep their lines, for failures to point at."""

from collections.abc import Mapping
from dataclasses import dataclass

from conformance.invariants import INVARIANTS
from schedcore.files.documents import Located
from schedcore.model.objects import Obj

ACTIONS = (
    "apply",
    "delete",
    "age",
    "burst",
    "race",
    "schedule",
    "filter",
    "prioritize",
    "bind",
    "call",
    "drain",
    "deschedule",
    "estimate",
)
WRITE_FAULTS = ("server-error", "conflict", "dropped-request", "lost-reply")
"""The values of `during` that hit the subject's next bind, or its next update of a binding."""


@dataclass(frozen=True)
class Step:
    source: Located
    action: str
    """One of ACTIONS, or `expect` for a step that only checks."""
    manifests: Mapping[str, list[Located]]
    """The objects under the action, `objects`, `absent` and `verdicts`, with files read in."""

    @property
    def body(self) -> Located:
        return self.source[self.action]

    @property
    def member(self) -> str | None:
        member: str | None = self.source.value.get("in")
        return member

    @property
    def during(self) -> str:
        return str(self.source.value.get("during", ""))

    @property
    def expect(self) -> Located:
        return self.source["expect"] if "expect" in self.source else self.source.holding({})


@dataclass(frozen=True)
class Scenario:
    family: str
    name: str
    """`family/scenario`, from the folder and the file."""
    source: Located
    purpose: str
    profile: str
    features: frozenset[str]
    cluster: list[Located]
    """Nodes and manifests, in the order in which to write them."""
    members: Mapping[str, list[Located]]
    hub_controllers: tuple[str, ...]
    predicates: tuple[str, ...] | None
    steps: list[Step]
    extended: tuple[str, ...] = ()
    """The members whose scheduler has the extender."""
    invariants: tuple[str, ...] = ()

    @property
    def audited(self) -> str:
        """The kind of subject that its invariants or verdicts judge, if it has any."""
        if self.invariants and self.invariants[0] in INVARIANTS:
            return INVARIANTS[self.invariants[0]].role
        return "extender" if any(step.manifests["verdicts"] for step in self.steps) else ""

    def written(self, *, with_offers: bool = False) -> dict[str | None, list[Obj]]:
        """The manifests that it writes, by member, with those of `cluster` under None.

        `with_offers` adds the pods that are only sent to the extender.
        """
        actions = ("apply", "schedule", "burst", "race", *(("filter", "prioritize", "call") if with_offers else ()))
        manifests = {member: list(each) for member, each in (*self.members.items(), (None, self.cluster))}
        for step in self.steps:
            manifests[step.member] += step.manifests.get(step.action, ()) if step.action in actions else ()
            manifests[step.member] += step.manifests["verdicts"] if with_offers else ()
        return {member: [manifest.value for manifest in each] for member, each in manifests.items()}
