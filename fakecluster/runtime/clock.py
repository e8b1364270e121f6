"""A cluster's time, and the timers that wait for it."""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

FROZEN_START = 1_767_225_600.0
"""2026-01-01T00:00:00Z. It is fixed so that runs with a frozen clock repeat."""
_MIN_SWEEP = 16


@dataclass(order=True)
class Timer:
    due: float
    order: int
    action: Callable[[], None] | None = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class Timeline:
    """Wall time plus an offset, or frozen. Only `now` may be called from outside the event loop."""

    def __init__(self, frozen: bool = False) -> None:
        self.frozen = frozen
        self.horizon = -math.inf
        """While the clock is being advanced, the time at which it will stop."""
        self._offset = FROZEN_START if frozen else 0.0
        self._timers: list[Timer] = []
        self._sweep_at = _MIN_SWEEP
        self._order = itertools.count()
        self._alarm: asyncio.TimerHandle | None = None

    def fork(self) -> "Timeline":
        """The same time, with no timers."""
        fork = Timeline(self.frozen)
        fork._offset = self._offset
        return fork

    def now(self) -> float:
        return self._offset if self.frozen else time.time() + self._offset

    def call_later(self, seconds: float, action: Callable[[], None]) -> Timer:
        timer = Timer(self.now() + seconds, next(self._order), action)
        if len(self._timers) > self._sweep_at:  # A cancelled timer stays until it is the next one due.
            self._timers = sorted(each for each in self._timers if each.action)
            self._sweep_at = 2 * len(self._timers) + _MIN_SWEEP
        heapq.heappush(self._timers, timer)
        if self._timers[0] is timer:
            self._set_alarm()
        return timer

    def next_due(self) -> float | None:
        while self._timers and self._timers[0].action is None:
            heapq.heappop(self._timers)
        return self._timers[0].due if self._timers else None

    def jump_to(self, moment: float) -> None:
        """Move forward, never back, and fire what is then due."""
        self._offset += max(moment - self.now(), 0)
        self._fire(until=max(moment, self.now()))

    def stop(self) -> None:
        self._timers.clear()
        self._set_alarm()

    def _fire(self, until: float) -> None:
        while (due := self.next_due()) is not None and due <= until:
            if action := heapq.heappop(self._timers).action:
                action()
        self._set_alarm()

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if not self.frozen and (due := self.next_due()) is not None:
            self._alarm = asyncio.get_running_loop().call_later(due - self.now(), lambda: self._fire(self.now()))
