"""Runs controllers, and knows when they have no work left. As the `Manager` of controller-runtime."""

import asyncio
import math

from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Controller
from fakecluster.runtime.pod_limit import PodLimit
from fakecluster.runtime.workqueue import Pause, Unfinished, WorkQueue

SETTLE_SECONDS = 60.0


class Manager:
    """All the clusters of a fleet share one manager, and so one clock and one `settle`."""

    def __init__(self, clock: Timeline) -> None:
        self.clock = clock
        self.pod_limit = PodLimit()
        self.pause = Pause()
        self.is_stopped = False
        self._queues: list[WorkQueue] = []
        self._own: list[WorkQueue] = []
        self._is_branch = False
        self._advancing = asyncio.Lock()

    def branch(self) -> "Manager":
        """A manager that settles together with this one, but whose `stop` ends only the controllers that it started."""
        branch = Manager(self.clock)
        branch._queues, branch._advancing, branch._is_branch = self._queues, self._advancing, True
        branch.pod_limit, branch.pause = self.pod_limit, self.pause
        return branch

    def start(
        self, controller: Controller, unfinished: Unfinished | None = None, initial_revision: int = 0
    ) -> WorkQueue:
        """Start a controller. In a fork, `unfinished` is from the parent's controller."""
        queue = WorkQueue(controller, self.pause, unfinished, initial_revision)
        self._queues.append(queue)
        self._own.append(queue)
        return queue

    @property
    def has_retries(self) -> bool:
        return any(queue.attempts for queue in self._queues)

    def retry_now(self) -> None:
        for queue in self._own:
            queue.retry_now()

    async def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Wait until no controller has work. A timer that is not due yet is no work."""
        deadline = asyncio.get_running_loop().time() + timeout
        while True:
            self.raise_failure()
            if not any(queue.task for queue in self._queues):
                for queue in self._queues:
                    queue.add_held_back()
            busy = [queue.task for queue in self._queues if queue.task]
            if not busy:
                self.pod_limit.raise_if_exceeded()
                return
            left = deadline - asyncio.get_running_loop().time()
            if left <= 0:
                raise self._unsettled(timeout)
            await asyncio.wait(busy, timeout=left, return_when=asyncio.FIRST_COMPLETED)

    async def finish_local_work(self, *, always: bool = False) -> None:
        """With a frozen clock, or `always`, let the controllers get as far as they can without an answer from outside.

        What the caller does next then meets the same state in every run. Unlike `settle` it never waits for an
        extender or a webhook, which may be the caller itself.
        """
        loop = asyncio.get_running_loop()
        deadline = loop.time() + SETTLE_SECONDS
        waits = always or self.clock.frozen
        while waits and any(queue.task and not queue.caller.calls_in_flight for queue in self._queues):
            if loop.time() > deadline:
                raise self._unsettled(SETTLE_SECONDS)
            await asyncio.sleep(0)

    def _unsettled(self, seconds: float) -> TimeoutError:
        names = ", ".join(f"{queue.name} on {queue.key}" for queue in self._queues if queue.task)
        return TimeoutError(f"the cluster did not settle in {seconds:g} s; still working: {names}")

    async def advance(self, seconds: float) -> None:
        """Move the clock on, stopping to settle at each timer on the way. Concurrent calls add up."""
        async with self._advancing:
            await self.settle()
            target = self.clock.horizon = self.clock.now() + seconds
            try:
                while (due := self.clock.next_due()) is not None and due <= target:
                    self.clock.jump_to(due)
                    await self.settle()
            finally:
                self.clock.horizon = -math.inf
            self.clock.jump_to(target)

    def raise_failure(self) -> None:
        """Raise the exception of a controller that threw, once."""
        for queue in (*self._own, *self._queues):
            if failure := queue.failure:
                queue.failure = None
                raise failure

    async def stop(self) -> None:
        self.is_stopped = True
        for queue in self._own:
            queue.cancel()
        for queue in self._own:
            await queue.close()
        self._queues[:] = [queue for queue in self._queues if queue not in self._own]
        if not self._is_branch:
            self.clock.stop()
