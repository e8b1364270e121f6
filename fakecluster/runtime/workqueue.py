"""A controller's queue of keys, with back-off. As `k8s.io/client-go/util/workqueue`."""

import asyncio
import logging
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from functools import partial

from fakecluster.runtime.clock import Timer
from fakecluster.runtime.controller import Controller, Requeue, Watch, WatchAll
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key
from schedcore.model.resources import NODES, PODS

log = logging.getLogger(__name__)

_LONGEST_BACK_OFF = 10.0
_LONGEST_AFTER_REFUSAL = 1000.0
"""kube-controller-manager's. A write that is refused for good must not make a long advance slow."""
_KEYS_PER_TURN = 64
"""The changes of one turn wake an owner once. With a turn for each, a ReplicaSet would recount for every pod."""


class WorkQueue:
    """One controller's queue. A key waits in it at most once, and its task exists only while there is work."""

    def __init__(self, controller: Controller, unfinished: Iterable[Key] | None = None) -> None:
        self.name = type(controller).__name__
        self.task: asyncio.Task[None] | None = None
        self.key: Key | None = None
        self.steps = 0
        self.failure: Exception | None = None
        self._controller = controller
        self._keys: OrderedDict[Key, None] = OrderedDict()
        self.timers: dict[Key, Timer] = {}
        self.attempts: Counter[Key] = Counter()
        self._stopped = False
        controller.enqueue = self._wake
        for trigger in controller.watches():
            self.watch(trigger, is_settled=unfinished is not None)
        for key in unfinished or ():
            self._wake(key)

    def watch(self, trigger: Watch | WatchAll, is_settled: bool = False) -> None:
        if isinstance(trigger, Watch):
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
            self._keys[key] = None
            self.task = self.task or asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        try:
            while self._keys:
                for _ in range(min(len(self._keys), _KEYS_PER_TURN)):
                    self.key = self._keys.popitem(last=False)[0]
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
        except (ApiError, Requeue) as error:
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
