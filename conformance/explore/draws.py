"""The random choices of one history, and what it may use."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from conformance.invariants import INVARIANTS
from schedcore.model.objects import Obj

if TYPE_CHECKING:
    from faker import Faker

_Item = TypeVar("_Item")

DISTURBANCES = ("restarts", "outages", "replicas", "faults")
"""Features that a history may use, and that a user may leave out."""


class Scope(NamedTuple):
    """With the history's number, this is all that decides what is drawn."""

    seed: int
    families: tuple[str, ...]
    profile: str
    features: frozenset[str]
    """Those of the target and of the subject."""
    without: frozenset[str] = frozenset()
    """Invariants and disturbances to leave out."""
    is_slow_to_start: bool = False
    """If so, histories are longer, since starting one costs as much as many steps."""

    @property
    def is_core(self) -> bool:
        return self.profile == "core"

    def offers(self, feature: str) -> bool:
        """In the hardened profile, that is."""
        return not self.is_core and feature in self.features - self.without

    def invariants(self, role: str) -> list[str]:
        left_out = self.without | (set() if "simulated-nodes" in self.features else {"room-count"})
        return [
            name
            for name, each in INVARIANTS.items()
            if each.role == role and name not in left_out
            if (each.is_core or not self.is_core) and (self.offers("bind") or not each.needs_bind)
        ]


@cache
def _faker() -> "Faker":
    from faker import Faker

    return Faker("en_US", providers=["faker.providers.lorem"])


class Draws:
    def __init__(self, scope: Scope, number: int) -> None:
        self.scope = scope
        self._fake = _faker()
        self._fake.seed_instance(f"{scope.seed}/{number}")
        self._random: Random = self._fake.random
        self._names: set[str] = set()
        self._tastes: dict[str, float] = {}

    def number(self, lowest: int, highest: int) -> int:
        return self._random.randint(lowest, highest)

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def likes(self, trait: str, probability: float = 0.25) -> bool:
        """Each history leaves half of the traits out, and has the others more often.

        Faults hide behind combinations, which an even mix of everything would seldom repeat within one history.
        """
        if trait not in self._tastes:
            self._tastes[trait] = self.one_of(0, 0, 1, 2)
        return self.chance(probability * self._tastes[trait])

    def likes_hardened(self, trait: str, probability: float = 0.25) -> bool:
        return not self.scope.is_core and self.likes(trait, probability)

    def one_of(self, *items: _Item) -> _Item:
        return self._random.choice(items)

    def weighted(self, weights: Mapping[_Item, float]) -> _Item:
        return self._random.choices(list(weights), list(weights.values()))[0]

    def some_of(self, items: Iterable[_Item], count: int) -> list[_Item]:
        """In a random order. Fewer, if there are not so many."""
        pool = list(items)
        return self._random.sample(pool, min(count, len(pool)))

    def name(self, kind: str) -> str:
        """A new one, in which the kind shows."""
        name = f"{kind}-{self._fake.word().lower()}"
        name += str(len(self._names)) if name in self._names else ""
        self._names.add(name)
        return name

    def step_count(self) -> int:
        return self.number(12, 24) if self.scope.is_slow_to_start else self.number(3, 12)

    def history(self, role: str, features: Sequence[str], steps: list[Obj], **parts: Any) -> Obj:
        head = {"version": 1, "purpose": "A drawn history.", "profile": self.scope.profile, "features": list(features)}
        return head | {"invariants": self.scope.invariants(role), **parts, "steps": steps}

    def disturbed(self, step: Obj, ways: Sequence[str]) -> Obj:
        """The step, at times with one of these ways for `during`."""
        rate = self._tastes.setdefault("disturbances", self.one_of(0, 0.15, 0.3, 0.6))
        return step | {"during": self.one_of(*ways)} if ways and self.chance(rate) else step


def reference(manifest: Obj) -> Obj:
    """Enough to delete the object, or to merge a change into it."""
    metadata = {field: manifest["metadata"][field] for field in ("name", "namespace") if field in manifest["metadata"]}
    return {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"], "metadata": metadata}
