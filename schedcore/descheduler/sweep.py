"""Deschedules one binding, or all of them in one pass. As Karmada's `pkg/descheduler`."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from schedcore.descheduler import shares
from schedcore.descheduler.eligibility import is_eligible
from schedcore.descheduler.removals import Removal, open_removals, with_removals
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Question, Workload
from schedcore.kube.api import Api, ApiError
from schedcore.kube.events import Recorder
from schedcore.model.objects import Obj, key_of, reference_to
from schedcore.model.resources import RESOURCE_BINDINGS

log = logging.getLogger(__name__)

COMPONENT = "karmada-descheduler"
_ATTEMPTS = 5


class _Decision(NamedTuple):
    """About one cluster of a binding."""

    removed: int
    record: Removal | None
    """What the binding is to say about pods that were taken from the cluster, now or earlier."""


class Descheduler:
    def __init__(
        self,
        api: Api,
        ask: Callable[[Question], Awaitable[int]],
        threshold: float,
        now: Callable[[], float] = time.time,
        dry_run: bool = False,
    ) -> None:
        self._api = api
        self._ask = ask
        self._threshold = threshold
        self._events = Recorder(api, COMPONENT, now)
        self._dry_run = dry_run
        self._now = now
        self._silent: set[str] = set()
        """The clusters whose estimator could not be reached in this sweep. Each costs one time-out, and no more."""

    def begin_sweep(self) -> None:
        self._silent.clear()

    async def sweep(self) -> bool:
        """Whether every update went through. Raises ApiError if the bindings cannot be listed."""
        self.begin_sweep()
        succeeded = True
        for binding in await self._api.list(RESOURCE_BINDINGS):
            try:
                await self.deschedule(binding)
            except ApiError as error:
                log.error("binding %s was not updated: %s", key_of(binding), error)
                succeeded = False
        return succeeded

    async def deschedule(self, binding: Obj, may_write: Callable[[], bool] = lambda: True) -> Obj | None:
        """The binding as written, or None if it stays. A conflict has it read and judged anew. Raises ApiError."""
        key = key_of(binding)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return await self._attempt(binding, may_write)
            except ValueError as error:
                log.warning("binding %s is passed over: %s", key, error)
                break
            except ApiError as error:
                if not (error.is_stale and attempts_left):
                    raise
            if (fresh := await self._api.find(RESOURCE_BINDINGS, key)) is None:
                break
            binding = fresh
        return None

    async def _attempt(self, binding: Obj, may_write: Callable[[], bool]) -> Obj | None:
        if not is_eligible(binding):
            return None
        by_cluster = {share.cluster: share for share in shares.shares_of(binding)}
        earlier = open_removals(binding, by_cluster.values())
        pending = (self._decide(binding, share, earlier.get(name)) for name, share in by_cluster.items())
        decisions = dict(zip(by_cluster, await asyncio.gather(*pending), strict=True))
        removed = {cluster: each.removed for cluster, each in decisions.items() if each.removed}
        records = {cluster: each.record for cluster, each in decisions.items() if each.record}
        if removed and self._dry_run:
            log.info("binding %s, in a dry run: %s", key_of(binding), shares.summary(removed))
        if (not removed and records == earlier) or self._dry_run or not may_write():
            return None
        # The update carries the revision that was judged, so of two deschedulers only one gets through.
        recorded = with_removals(binding, records)
        return await (self._write(recorded, removed) if removed else self._api.update(RESOURCE_BINDINGS, recorded))

    async def _write(self, binding: Obj, removed: Mapping[str, int]) -> Obj:
        subjects = reference_to(binding), _workload_reference(binding)
        try:
            written = await self._api.update(RESOURCE_BINDINGS, shares.without(binding, removed))
        except ApiError as error:
            if error.code != 404:
                for subject in subjects:
                    await self._events.warning(subject, "DescheduleBindingFailed", error.message)
            raise
        log.info("binding %s: %s", key_of(binding), shares.summary(removed))
        for subject in subjects:
            await self._events.normal(subject, "DescheduleBindingSucceed", shares.summary(removed))
        return written

    async def _decide(self, binding: Obj, share: shares.Share, earlier: Removal | None) -> _Decision:
        """Doubt leaves this cluster alone, and no other."""
        title = f"binding {key_of(binding)}, cluster {share.cluster}"
        if share.has_scaled_down and not share.is_short:
            return _Decision(0, None)
        unchanged = _Decision(0, earlier)
        if share.cluster in self._silent or not (share.is_short or (earlier and share.assigned)):
            return unchanged
        if share.is_behind:
            log.info("%s: unchanged until the cluster has come down to %d replicas", title, share.assigned)
            return unchanged
        if share.ready is None:
            log.info("%s: the number of ready replicas is unknown", title)
        try:
            return await self._estimate(partial(self._count, binding, share.cluster), share, earlier, title)
        except EstimateError as error:
            log.warning("%s: unchanged, because its estimator failed: %s", title, error)
            if isinstance(error, Unavailable):
                log.warning("cluster %s is passed over for the rest of this sweep", share.cluster)
                self._silent.add(share.cluster)
            return unchanged

    async def _estimate(
        self, stuck_for: Callable[[float], Awaitable[int]], share: shares.Share, earlier: Removal | None, title: str
    ) -> _Decision:
        # The pods that were taken are counted first. One that goes between the two questions is then in no answer
        # or in the first alone, and never looks like a new one.
        lingering = 0
        if earlier:
            lingering = earlier.lingering(share, await stuck_for(max(self._now() - earlier.time.timestamp(), 0)))
        if lingering:
            log.info("%s: %d stuck pods have been taken already", title, lingering)
        stuck = await stuck_for(self._threshold) if share.is_short else 0
        if stuck - lingering > share.assigned:
            log.warning("%s: unchanged, with %d stuck pods for %d replicas", title, stuck, share.assigned)
        left = share.after_removing(stuck - lingering)
        if left == share.assigned:
            return _Decision(0, earlier if lingering else None)
        reported, unschedulable = share.reported or 0, None
        if reported > max(left, (share.ready or 0) + stuck):
            unschedulable = max(await stuck_for(0), stuck)
        now = datetime.fromtimestamp(self._now(), UTC)
        record = Removal(now, share.assigned + lingering, awaits_report=reported > left, unschedulable=unschedulable)
        return _Decision(share.assigned - left, record)

    async def _count(self, binding: Obj, cluster: str, seconds: float) -> int:
        """How many pods have been unschedulable for longer than this. Raises EstimateError."""
        reference = _workload_reference(binding)
        workload = Workload(*(reference.get(field, "") for field in ("apiVersion", "kind", "namespace", "name")))
        if (count := await self._ask(Question(cluster, workload, seconds))) < 0:
            raise EstimateError(f"it answered {count}, which means that it cannot tell")
        return count


def _workload_reference(binding: Obj) -> Obj:
    resource = binding["spec"]["resource"]
    fields = ("apiVersion", "kind", "namespace", "name", "uid")
    return {field: resource[field] for field in fields if isinstance(resource.get(field), str)}
