"""The pods that wait for a node: those to try now, by priority, and those that wait for a change or a moment."""

import heapq
import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from schedcore.model import selectors
from schedcore.model.objects import Key
from schedcore.model.selectors import Selector

_Hope = TypeVar("_Hope", bound=Hashable)


class QueueingHints(NamedTuple):
    """The changes that could help a pod."""

    causes: tuple[Hashable, ...] = ()
    arrivals: tuple[Selector, ...] = ()
    """The placing of a pod that one of these selects."""


class _Parked(NamedTuple):
    due: float
    hopes: QueueingHints


class Queue:
    def __init__(self) -> None:
        self._priorities: dict[Key, int] = {}
        self._order = itertools.count()
        # The heaps keep entries that are out of date until they reach the top.
        self._ready: dict[Key, int] = {}
        self._by_priority: list[tuple[int, int, Key]] = []
        self._parked: dict[Key, _Parked] = {}
        self._by_due: list[tuple[float, int, Key]] = []
        self._by_cause: dict[Hashable, dict[Key, None]] = {}
        self._by_arrival: dict[Selector, dict[Key, None]] = {}

    @property
    def has_work(self) -> bool:
        return bool(self._ready)

    def add(self, key: Key, priority: int) -> None:
        if self._priorities.get(key) != priority:
            self.drop(key)
        self._priorities[key] = priority
        self.activate(key)

    def drop(self, key: Key) -> None:
        self._unpark(key)
        self._ready.pop(key, None)
        self._priorities.pop(key, None)

    def activate(self, key: Key) -> None:
        """Have a pod tried now, unless it has been dropped."""
        self._unpark(key)
        if key in self._priorities and key not in self._ready:
            self._ready[key] = next(self._order)
            heapq.heappush(self._by_priority, (-self._priorities[key], self._ready[key], key))

    def add_unschedulable(self, key: Key, due: float, hopes: QueueingHints) -> None:
        """Set a pod aside after an attempt, unless it has changed or gone during that."""
        self._unpark(key)
        if key in self._priorities and key not in self._ready:
            self._parked[key] = _Parked(due, hopes)
            heapq.heappush(self._by_due, (due, next(self._order), key))
            if len(self._by_due) > 2 * len(self._parked) + 16:  # Most entries are out of date.
                self._by_due = sorted((each.due, next(self._order), key) for key, each in self._parked.items())
            for cause in hopes.causes:
                self._by_cause.setdefault(cause, {})[key] = None
            for selector in hopes.arrivals:
                self._by_arrival.setdefault(selector, {})[key] = None

    def wake(self, cause: Hashable) -> None:
        self._activate_all(self._by_cause.get(cause, ()))

    def wake_for_arrival(self, labels: Mapping[str, str]) -> None:
        groups = [keys for selector, keys in self._by_arrival.items() if selectors.matches_all(selector, labels)]
        self._activate_all(key for keys in groups for key in keys)

    def pop(self, now: float) -> Key | None:
        """The pod of the highest priority that has waited longest."""
        while (due := self.next_due()) is not None and due <= now:
            self.activate(self._by_due[0][2])
        while self._by_priority:
            _, order, key = heapq.heappop(self._by_priority)
            if self._ready.get(key) == order:
                del self._ready[key]
                return key
        return None

    def next_due(self) -> float | None:
        while self._by_due:
            due, _, key = self._by_due[0]
            if key in self._parked and self._parked[key].due == due:
                return due
            heapq.heappop(self._by_due)
        return None

    def _activate_all(self, keys: Iterable[Key]) -> None:
        for key in list(keys):
            self.activate(key)

    def _unpark(self, key: Key) -> None:
        if parked := self._parked.pop(key, None):
            _withdraw(key, parked.hopes.causes, self._by_cause)
            _withdraw(key, parked.hopes.arrivals, self._by_arrival)


def _withdraw(key: Key, hopes: Iterable[_Hope], index: dict[_Hope, dict[Key, None]]) -> None:
    for hope in set(hopes):
        del index[hope][key]
        if not index[hope]:
            del index[hope]
