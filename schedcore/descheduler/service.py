"""The descheduler as a service: it sweeps its cache of bindings into a queue, which one worker empties."""

import asyncio
import logging
from contextlib import AsyncExitStack

from prometheus_client import Counter, Gauge

from schedcore.descheduler.queue import Queue
from schedcore.descheduler.sweep import Descheduler
from schedcore.kube.api import ApiError, WatchingApi
from schedcore.kube.informer import Informers
from schedcore.kube.leader_election import Elector, LeaderElectionConfig
from schedcore.model.objects import Key, key_of, revision_of
from schedcore.model.resources import RESOURCE_BINDINGS
from schedcore.process.monitoring import Monitor

log = logging.getLogger(__name__)

_NEW_SWEEP = Key("", "")
"""Marks the start of a sweep. It is queued with the bindings, so it is taken once in each pass over them."""


class Service:
    def __init__(
        self, api: WatchingApi, descheduler: Descheduler, interval: float, election: LeaderElectionConfig | None
    ) -> None:
        self._descheduler = descheduler
        self._interval = interval
        self._elector = Elector(api, election) if election else None
        self._queue = Queue()
        self._informers = Informers(api, {RESOURCE_BINDINGS: ""})
        self.monitor = Monitor("schedcore_descheduler", self._unready)
        self._sweeps = self.monitor.metric(Counter, "sweeps", "Sweeps that have begun.")
        self._outcomes = self.monitor.metric(Counter, "bindings", "Bindings that were judged, by outcome.", "outcome")
        self.monitor.metric(Gauge, "queued", "Bindings that wait to be judged.").set_function(lambda: len(self._queue))
        self.monitor.metric(Gauge, "leader", "1 if this replica may write.").set_function(self._may_write)

    async def run(self) -> None:
        """Until it is cancelled."""
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._informers)
            await self._informers.synced()
            if self._elector:
                await stack.enter_async_context(self._elector)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._sweep())
                tasks.create_task(self._work())

    def _unready(self) -> str | None:
        return self._informers.unready() or (self._elector.failure if self._elector else None)

    def _may_write(self) -> bool:
        return self._elector is None or self._elector.is_leader

    async def _sweep(self) -> None:
        while True:
            if self._elector:
                await self._elector.elected()
            self._sweeps.inc()
            self._queue.add(_NEW_SWEEP)
            for binding in self._informers.all(RESOURCE_BINDINGS):
                self._queue.add(key_of(binding))
            await asyncio.sleep(self._interval)

    async def _work(self) -> None:
        while True:
            if (key := await self._queue.take()) == _NEW_SWEEP:
                self._descheduler.begin_sweep()
                continue
            try:
                outcome = await self._judge(key)
                self._queue.succeeded(key)
            except ApiError as error:
                outcome, delay = "failed", self._queue.failed(key)
                log.error("binding %s was not updated, and is due in %g s: %s", key, delay, error)
            self._outcomes.labels(outcome).inc()
            await asyncio.sleep(0)  # Most bindings need no request, and the Lease must be renewed meanwhile.

    async def _judge(self, key: Key) -> str:
        await self._informers.synced()
        binding = self._informers.get(RESOURCE_BINDINGS, key)
        if not (binding and self._may_write()):
            return "unchanged"
        if (written := await self._descheduler.deschedule(binding, self._may_write)) is None:
            return "unchanged"
        await self._informers.reach(RESOURCE_BINDINGS, revision_of(written))
        return "unchanged" if written["spec"] == binding["spec"] else "descheduled"
