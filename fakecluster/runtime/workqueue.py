"""A controller's queue of keys, with back-off. As `k8s.io/client-go/util/workqueue`."""

import asyncio
import logging
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from fakecluster.runtime.clock import Timer
from fakecluster.runtime.controller import Controller, Requeue, Watch, WatchAll
from fakecluster.runtime.outbound import CALLER, Caller, waiting
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, revision_of
from schedcore.model.resources import NODES, PODS

log = logging.getLogger(__name__)

_MAX_BACKOFF = 10.0
_MAX_BACKOFF_AFTER_REFUSAL = 1000.0
"""As in kube-controller-manager. A write that is always refused must not slow down a long `clock.advance`."""
_KEYS_PER_TURN = 64
"""How many keys are handled before other tasks run. With one, a ReplicaSet would recount after each of its pods."""


class Pause:
    """Inside the block, controllers start no step. Blocks may overlap."""

    def __init__(self) -> None:
        self.holders = 0
        self._is_over = asyncio.Event()

    def __enter__(self) -> None:
        self.holders += 1
        self._is_over.clear()

    def __exit__(self, *exc_info: object) -> None:
        self.holders -= 1
        if not self.holders:
            self._is_over.set()

    async def wait(self) -> None:
        with waiting():
            await self._is_over.wait()


class Unfinished(NamedTuple):
    """What a controller of a settled cluster hands on to a fork."""

    keys: tuple[Key, ...] = ()
    """Those that wait on a timer."""
    memory: dict[Any, Any] | None = None


class WorkQueue:
    """One controller's queue. A key waits in it at most once, and its task exists only while there is work."""

    def __init__(
        self, controller: Controller, pause: Pause, unfinished: Unfinished | None = None, initial_revision: int = 0
    ) -> None:
        """`unfinished` is given in a fork.

        The objects up to `initial_revision` leave no controller any work, so it is only told of them.
        """
        self.name = type(controller).__name__
        self.task: asyncio.Task[None] | None = None
        self.key: Key | None = None
        self.caller = Caller()
        self.failure: Exception | None = None
        self._controller = controller
        self._pause = pause
        self._keys: OrderedDict[Key, None] = OrderedDict()
        self.timers: dict[Key, Timer] = {}
        self.attempts: Counter[Key] = Counter()
        self._stopped = False
        self._initial_revision = initial_revision
        controller.enqueue = self._add
        if unfinished and unfinished.memory:
            controller.memory.update(deepcopy(unfinished.memory))
        for watch in controller.watches():
            self.watch(watch, is_settled=unfinished is not None)
        self._initial_revision = 0
        for key in unfinished.keys if unfinished else ():
            self._add(key)

    def unfinished(self) -> Unfinished:
        return Unfinished(tuple(self.timers), deepcopy(self._controller.memory))

    def watch(self, watch: Watch | WatchAll, is_settled: bool = False) -> None:
        if isinstance(watch, Watch):
            handler = partial(self._on_change, watch.resource.name, watch.keys)
            can_skip = self._controller.keeps_only_caches or (watch.is_pure and watch.resource in (PODS, NODES))
            is_known = (is_settled and can_skip) or not watch.replays
            (watch.lister or self._controller.lister).subscribe(watch.resource, handler, replay=not is_known)
        else:
            self._controller.lister.subscribe_all(partial(self._on_change, "every resource", watch.keys))

    def add_held_back(self) -> None:
        for key in self._controller.held_back():
            self._add(key)

    def retry_now(self) -> None:
        """Cut short the back-off of each key whose step has failed."""
        for key in self.attempts:
            self._add(key)

    def cancel(self) -> None:
        """Take no further step."""
        self._stopped = True
        if self.task:
            self.task.cancel()

    async def close(self) -> None:
        """It follows `cancel`."""
        if task := self.task:
            await asyncio.wait([task])
        await self._controller.close()

    def _on_change(self, watched: str, keys: Callable[..., Iterable[Key]], *change: Any) -> None:
        try:
            is_initial = self._initial_revision and revision_of(change[-1]) <= self._initial_revision
            for key in keys(*change):
                if not is_initial:
                    self._add(key)
        except Exception as error:  # The write has succeeded, so this must not reach the client that made it.
            self._fail(error, f"watching {watched}")

    def _add(self, key: Key) -> None:
        if not self._stopped:
            self._keys[key] = None
            self.task = self.task or asyncio.create_task(self._work())

    async def _work(self) -> None:
        CALLER.set(self.caller)
        try:
            while self._keys:
                for _ in range(min(len(self._keys), _KEYS_PER_TURN)):
                    while self._pause.holders:
                        await self._pause.wait()
                    self.key = self._keys.popitem(last=False)[0]
                    self._requeue_after(self.key, await self._step(self.key))
                await asyncio.sleep(0)  # In-process requests never yield, and others need their turn.
        finally:
            self.task = None

    def _requeue_after(self, key: Key, delay: float | None) -> None:
        if timer := self.timers.pop(key, None):
            timer.cancel()
        if delay:
            self.timers[key] = self._controller.clock.call_later(delay, partial(self._add, key))
        elif delay == 0:
            self._add(key)

    async def _step(self, key: Key) -> float | None:
        try:
            delay = await self._controller.reconcile(key)
        except (ApiError, Requeue) as error:
            log.debug("%s will try %s again: %s", self.name, key, error)
            earlier = min(self.attempts[key], 16)
            self.attempts[key] += 1
            if isinstance(error, ApiError) and error.is_stale:  # The fresh object is usually there already.
                return min(0.005 * (2**earlier - 1), _MAX_BACKOFF)
            refused = isinstance(error, ApiError) and error.code in (400, 403, 422)
            return min(2.0**earlier, _MAX_BACKOFF_AFTER_REFUSAL if refused else _MAX_BACKOFF)
        except Exception as error:
            self._fail(error, f"reconciling {key}")
            return None
        self.attempts.pop(key, None)
        return delay

    def _fail(self, error: Exception, activity: str) -> None:
        error.add_note(f"Raised in {self.name}, {activity}.")
        log.error("a controller failed", exc_info=error)
        self.failure = self.failure or error
