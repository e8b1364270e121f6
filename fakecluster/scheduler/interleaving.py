"""The order of scheduling cycles and of the steps of binding cycles.

kube-scheduler binds each pod in a goroutine and goes on to the next pod, so an extender is asked about that one while
the last one's claims are half marked and its bind is in flight. Here the steps take turns in an order that is drawn
from the cluster's seed, so a run shows such races and repeats.
"""

import asyncio
import random
from collections.abc import Callable, Coroutine
from typing import Any, TypeAlias

Step: TypeAlias = Callable[[], Coroutine[Any, Any, bool]]
"""Takes one step of a binding cycle, and says whether another follows."""

_SCHEDULING_WEIGHT = 3
"""A scheduling cycle is this much likelier than a given step, because a real one is faster than a write."""
_TURN_SECONDS = 0.1
"""A step that has not ended by then, such as a slow bind, goes on beside the following ones."""


class Interleaving:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._ready: list[Step] = []
        self._running: list[asyncio.Task[None]] = []

    def add(self, step: Step) -> None:
        self._ready.append(step)

    async def take_turn(self, has_pods: bool) -> bool:
        """Run a step, or wait for one that is running. False leaves the turn to a scheduling cycle, if there is one."""
        chances = len(self._ready) + has_pods * _SCHEDULING_WEIGHT
        if self._ready and (index := self._rng.randrange(chances)) < len(self._ready):
            awaited = [asyncio.create_task(self._run(self._ready.pop(index)))]
            self._running += awaited
        elif self._running and not has_pods:
            awaited = self._running
        else:
            return False
        await asyncio.wait(awaited, timeout=_TURN_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        for task in [task for task in self._running if task.done()]:
            self._running.remove(task)
            task.result()
        return True

    async def beside(self, cycle: Coroutine[Any, Any, None]) -> None:
        """Run a scheduling cycle. If it is slow, the steps go on, since an extender may be waiting for one of them."""
        if not self._ready and not self._running:
            return await cycle
        task = asyncio.create_task(cycle)
        try:
            await asyncio.wait([task], timeout=_TURN_SECONDS)
            while not task.done() and (self._ready or self._running):
                await self.take_turn(has_pods=False)
            await task
        finally:
            task.cancel()

    async def _run(self, step: Step) -> None:
        if await step():
            self.add(step)

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
