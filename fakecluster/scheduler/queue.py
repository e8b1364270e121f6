"""The pods that wait for a node. As `pkg/scheduler/backend/queue`.

An active pod is tried as soon as its priority allows. An unschedulable one waits for an event or for its time.
"""

import heapq
import itertools
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeVar

from schedcore.model import selectors
from schedcore.model.objects import Key
from schedcore.model.selectors import Selector

_Hint = TypeVar("_Hint", bound=Hashable)


class QueueingHints(NamedTuple):
    """The changes that could help a pod."""

    events: tuple[Hashable, ...] = ()
    awaited_pods: tuple[Selector, ...] = ()
    """The placement of a pod that one of these selects could help too."""


class _Unschedulable(NamedTuple):
    due: float
    hints: QueueingHints


class Queue:
    def __init__(self) -> None:
        self._priorities: dict[Key, int] = {}
        self._order = itertools.count()
        # The heaps keep entries that are out of date until they reach the top.
        self._active: dict[Key, int] = {}
        self._by_priority: list[tuple[int, int, Key]] = []
        self._unschedulable: dict[Key, _Unschedulable] = {}
        self._by_due: list[tuple[float, int, Key]] = []
        self._by_event: dict[Hashable, dict[Key, None]] = {}
        self._by_awaited_pod: dict[Selector, dict[Key, None]] = {}

    @property
    def has_work(self) -> bool:
        return bool(self._active)

    def add(self, key: Key, priority: int) -> None:
        if self._priorities.get(key) != priority:
            self.delete(key)
        self._priorities[key] = priority
        self.activate(key)

    def delete(self, key: Key) -> None:
        self.deactivate(key)
        self._priorities.pop(key, None)

    def deactivate(self, key: Key) -> None:
        """Do not try a pod until it is activated or set aside again."""
        self._remove_unschedulable(key)
        self._active.pop(key, None)

    def activate(self, key: Key) -> None:
        """Have a pod tried now, unless it has been deleted."""
        self._remove_unschedulable(key)
        if key in self._priorities and key not in self._active:
            self._active[key] = next(self._order)
            heapq.heappush(self._by_priority, (-self._priorities[key], self._active[key], key))

    def add_unschedulable(self, key: Key, due: float, hints: QueueingHints) -> None:
        """Set a pod aside after an attempt, unless it has changed or gone during the attempt."""
        self._remove_unschedulable(key)
        if key in self._priorities and key not in self._active:
            self._unschedulable[key] = _Unschedulable(due, hints)
            heapq.heappush(self._by_due, (due, next(self._order), key))
            if len(self._by_due) > 2 * len(self._unschedulable) + 16:  # Most entries are out of date.
                self._by_due = sorted((each.due, next(self._order), key) for key, each in self._unschedulable.items())
            for event in hints.events:
                self._by_event.setdefault(event, {})[key] = None
            for selector in hints.awaited_pods:
                self._by_awaited_pod.setdefault(selector, {})[key] = None

    def on_event(self, event: Hashable) -> None:
        self._activate_all(self._by_event.get(event, ()))

    def on_pod_placed(self, labels: Mapping[str, str]) -> None:
        groups = [keys for selector, keys in self._by_awaited_pod.items() if selectors.matches_all(selector, labels)]
        self._activate_all(key for keys in groups for key in keys)

    def activate_due(self, now: float) -> None:
        while (due := self.next_due()) is not None and due <= now:
            self.activate(self._by_due[0][2])

    def pop(self) -> Key | None:
        """The active pod of the highest priority that has waited longest."""
        while self._by_priority:
            _, order, key = heapq.heappop(self._by_priority)
            if self._active.get(key) == order:
                del self._active[key]
                return key
        return None

    def next_due(self) -> float | None:
        while self._by_due:
            due, _, key = self._by_due[0]
            if key in self._unschedulable and self._unschedulable[key].due == due:
                return due
            heapq.heappop(self._by_due)
        return None

    def _activate_all(self, keys: Iterable[Key]) -> None:
        for key in list(keys):
            self.activate(key)

    def _remove_unschedulable(self, key: Key) -> None:
        if entry := self._unschedulable.pop(key, None):
            _unindex(key, entry.hints.events, self._by_event)
            _unindex(key, entry.hints.awaited_pods, self._by_awaited_pod)


def _unindex(key: Key, hints: Iterable[_Hint], index: dict[_Hint, dict[Key, None]]) -> None:
    for hint in set(hints):
        del index[hint][key]
        if not index[hint]:
            del index[hint]
