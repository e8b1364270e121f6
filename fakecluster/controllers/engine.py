"""Runs controllers, and knows when they are at rest."""

import asyncio
import logging
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from functools import partial

from fakecluster.controllers.controller import AnyChange, Controller, Trigger, TryAgain
from fakecluster.timeline import Timeline, Timer
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key
from schedcore.model.resources import NODES, PODS

log = logging.getLogger(__name__)

SETTLE_SECONDS = 60.0
_LONGEST_BACK_OFF = 10.0
_LONGEST_AFTER_REFUSAL = 1000.0
"""kube-controller-manager's. A write that is refused for good must not make a long advance slow."""
_QUIET_TURNS = 16
"""A step that has not ended after this many turns of the loop waits for something outside the process."""
_KEYS_PER_TURN = 64
"""The changes of one turn wake an owner once. With a turn for each, a ReplicaSet would recount for every pod."""


class Engine:
    """All the clusters of a fleet share one, and with it one clock and one `settle`."""

    def __init__(self, clock: Timeline) -> None:
        self.clock = clock
        self._workers: list[Worker] = []
        self._own: list[Worker] = []
        self._is_branch = False

    def branch(self) -> "Engine":
        """An engine that settles together with this one, but whose `stop` ends only the controllers that it started."""
        branch = Engine(self.clock)
        branch._workers, branch._is_branch = self._workers, True
        return branch

    def start(self, controller: Controller, unfinished: Iterable[Key] | None = None) -> "Worker":
        """`unfinished` is what its counterpart meant to come back to, if the cluster is a settled one's fork."""
        worker = Worker(controller, unfinished)
        self._workers.append(worker)
        self._own.append(worker)
        return worker

    def unfinished(self) -> list[list[Key]]:
        """For each controller that this engine started."""
        return [list(worker.timers) for worker in self._own]

    @property
    def has_retries(self) -> bool:
        return any(worker.attempts for worker in self._workers)

    async def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Wait until no controller has work. A timer that is not due yet is no work."""
        deadline = asyncio.get_running_loop().time() + timeout
        while True:
            self.raise_failure()
            busy = [worker.task for worker in self._workers if worker.task]
            if not busy:
                return
            left = deadline - asyncio.get_running_loop().time()
            if left <= 0:
                raise self._unsettled(timeout)
            await asyncio.wait(busy, timeout=left, return_when=asyncio.FIRST_COMPLETED)

    async def finish_local_work(self) -> None:
        """With a frozen clock, let the controllers get as far as they can without an answer from outside.

        What the caller does next then meets the same state in every run. Unlike `settle` it never waits for an
        extender, which may be the caller itself.
        """
        loop, quiet = asyncio.get_running_loop(), 0
        deadline = loop.time() + SETTLE_SECONDS
        while self.clock.frozen and quiet < _QUIET_TURNS and any(worker.task for worker in self._workers):
            if loop.time() > deadline:
                raise self._unsettled(SETTLE_SECONDS)
            steps = [worker.steps for worker in self._workers]
            await asyncio.sleep(0)
            quiet = quiet + 1 if steps == [worker.steps for worker in self._workers] else 0

    def _unsettled(self, seconds: float) -> TimeoutError:
        names = ", ".join(f"{worker.name} on {worker.key}" for worker in self._workers if worker.task)
        return TimeoutError(f"the cluster did not settle in {seconds:g} s; still working: {names}")

    async def advance(self, seconds: float) -> None:
        """Move the clock on, stopping to settle at each timer on the way."""
        await self.settle()
        target = self.clock.now() + seconds
        while (due := self.clock.next_due()) is not None and due <= target:
            self.clock.jump_to(due)
            await self.settle()
        self.clock.jump_to(target)

    def raise_failure(self) -> None:
        """Raise the exception of a controller that threw, once."""
        for worker in (*self._own, *self._workers):
            if failure := worker.failure:
                worker.failure = None
                raise failure

    async def stop(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._own))
        self._workers[:] = [worker for worker in self._workers if worker not in self._own]
        if not self._is_branch:
            self.clock.stop()


class Worker:
    """One controller's queue. A key waits in it at most once, and its task exists only while there is work."""

    def __init__(self, controller: Controller, unfinished: Iterable[Key] | None = None) -> None:
        self.name = type(controller).__name__
        self.task: asyncio.Task[None] | None = None
        self.key: Key | None = None
        self.steps = 0
        self.failure: Exception | None = None
        self._controller = controller
        self._queue: OrderedDict[Key, None] = OrderedDict()
        self.timers: dict[Key, Timer] = {}
        self.attempts: Counter[Key] = Counter()
        self._stopped = False
        for trigger in controller.triggers():
            self.watch(trigger, is_settled=unfinished is not None)
        for key in unfinished or ():
            self._wake(key)

    def watch(self, trigger: Trigger | AnyChange, is_settled: bool = False) -> None:
        if isinstance(trigger, Trigger):
            handler = partial(self._on_change, trigger.resource.name, trigger.keys)
            is_known = is_settled and trigger.is_pure and trigger.resource in (PODS, NODES)
            (trigger.view or self._controller.view).subscribe(trigger.resource, handler, replay=not is_known)
        else:
            self._controller.view.subscribe_all(partial(self._on_change, "every resource", trigger.keys))

    async def stop(self) -> None:
        self._stopped = True
        if task := self.task:
            task.cancel()
            await asyncio.wait([task])
        await self._controller.close()

    def _on_change(self, watched: str, keys: Callable[..., Iterable[Key]], *change: object) -> None:
        try:
            for key in keys(*change):
                self._wake(key)
        except Exception as error:  # The write that woke us has succeeded, and its client must hear so.
            self._fail(error, f"watching {watched}")

    def _wake(self, key: Key) -> None:
        if not self._stopped:
            self._queue[key] = None
            self.task = self.task or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        try:
            while self._queue:
                for _ in range(min(len(self._queue), _KEYS_PER_TURN)):
                    self.key = self._queue.popitem(last=False)[0]
                    self._come_back(self.key, await self._step(self.key))
                    self.steps += 1
                await asyncio.sleep(0)  # In-process requests never yield, and others need their turn.
        finally:
            self.task = None

    def _come_back(self, key: Key, delay: float | None) -> None:
        if timer := self.timers.pop(key, None):
            timer.cancel()
        if delay:
            self.timers[key] = self._controller.clock.call_later(delay, partial(self._wake, key))
        elif delay == 0:
            self._wake(key)

    async def _step(self, key: Key) -> float | None:
        try:
            delay = await self._controller.reconcile(key)
        except (ApiError, TryAgain) as error:
            log.debug("%s will try %s again: %s", self.name, key, error)
            earlier = min(self.attempts[key], 16)
            self.attempts[key] += 1
            if isinstance(error, ApiError) and error.is_stale:  # The fresh object is usually there already.
                return min(0.005 * (2**earlier - 1), _LONGEST_BACK_OFF)
            refused = isinstance(error, ApiError) and error.code in (400, 403, 422)
            return min(2.0**earlier, _LONGEST_AFTER_REFUSAL if refused else _LONGEST_BACK_OFF)
        except Exception as error:
            self._fail(error, f"reconciling {key}")
            return None
        self.attempts.pop(key, None)
        return delay

    def _fail(self, error: Exception, activity: str) -> None:
        error.add_note(f"Raised in {self.name}, {activity}.")
        log.error("a controller failed", exc_info=error)
        self.failure = self.failure or error
