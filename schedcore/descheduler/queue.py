"""A queue of work in which a key waits at most once, and a key that failed comes back ever later."""

import asyncio
from collections import Counter

from schedcore.model.objects import Key

_FIRST_DELAY, _LONGEST_DELAY = 0.005, 1000.0


class Queue:
    def __init__(self) -> None:
        self._waiting: dict[Key, None] = {}
        self._failures: Counter[Key] = Counter()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, key: Key) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        self._waiting[key] = None
        self._filled.set()

    async def take(self) -> Key:
        while not self._waiting:
            self._filled.clear()
            await self._filled.wait()
        key = next(iter(self._waiting))
        del self._waiting[key]
        return key

    def succeeded(self, key: Key) -> None:
        del self._failures[key]

    def failed(self, key: Key) -> float:
        """Returns the seconds after which the key is added again."""
        delay = min(_FIRST_DELAY * 2.0 ** min(self._failures[key], 32), _LONGEST_DELAY)
        self._failures[key] += 1
        self._timers[key] = asyncio.get_running_loop().call_later(delay, self.add, key)
        return delay
