"""Deschedules one binding, or all of them in one pass."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from schedcore.descheduler import shares
from schedcore.descheduler.eligibility import is_eligible
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Question, Workload
from schedcore.kube.api import Api, ApiError
from schedcore.kube.events import Recorder
from schedcore.model.objects import Key, Obj, key_of, reference_to
from schedcore.model.resources import RESOURCE_BINDINGS

log = logging.getLogger(__name__)

COMPONENT = "karmada-descheduler"
_ATTEMPTS = 5


class _Removal(NamedTuple):
    left: int
    stuck: int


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
        self._acted_on: dict[Key, dict[str, _Removal]] = {}
        """The last removal from each cluster. It matters only for a cluster that reports no `updatedReplicas`."""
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

    def forget(self, binding: Key) -> None:
        self._acted_on.pop(binding, None)

    async def _attempt(self, binding: Obj, may_write: Callable[[], bool]) -> Obj | None:
        if not is_eligible(binding):
            return None
        short = [share for share in shares.shares_of(binding) if share.is_short]
        counts = await asyncio.gather(*(self._stuck(binding, share) for share in short))
        after = {
            share: _Removal(share.after_removing(stuck), stuck) for share, stuck in zip(short, counts, strict=True)
        }
        lowered = {share: removal for share, removal in after.items() if removal.left < share.assigned}
        removed = {share.cluster: share.assigned - removal.left for share, removal in lowered.items()}
        if removed and self._dry_run:
            log.info("binding %s, in a dry run: %s", key_of(binding), shares.summary(removed))
        if not removed or self._dry_run or not may_write():
            return None
        written = await self._write(binding, removed)
        self._acted_on.setdefault(key_of(binding), {}).update({share.cluster: each for share, each in lowered.items()})
        return written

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

    async def _stuck(self, binding: Obj, share: shares.Share) -> int:
        """How many stuck pods to act on in one cluster. Doubt leaves that cluster alone, and no other."""
        title = f"binding {key_of(binding)}, cluster {share.cluster}"
        if share.cluster in self._silent:
            return 0
        if share.is_behind:
            log.info("%s: unchanged until the cluster has come down to %d replicas", title, share.assigned)
            return 0
        if share.ready is None:
            log.info("%s: the number of ready replicas is unknown", title)
        reference = _workload_reference(binding)
        workload = Workload(*(reference.get(field, "") for field in ("apiVersion", "kind", "namespace", "name")))
        try:
            stuck = await self._ask(Question(share.cluster, workload, self._threshold))
        except EstimateError as error:
            log.warning("%s: unchanged, because its estimator failed: %s", title, error)
            if isinstance(error, Unavailable):
                log.warning("cluster %s is passed over for the rest of this sweep", share.cluster)
                self._silent.add(share.cluster)
            return 0
        if stuck > share.assigned:
            log.warning("%s: unchanged, with %d stuck pods for %d replicas", title, stuck, share.assigned)
        earlier = self._acted_on.get(key_of(binding), {})
        last = earlier.get(share.cluster) if share.updated is None else None
        if last and last.left == share.assigned and stuck >= last.stuck:
            log.info("%s: unchanged, as nothing shows that the pods taken from it have gone", title)
            return 0
        earlier.pop(share.cluster, None)
        return stuck


def _workload_reference(binding: Obj) -> Obj:
    resource = binding["spec"]["resource"]
    fields = ("apiVersion", "kind", "namespace", "name", "uid")
    return {field: resource[field] for field in fields if isinstance(resource.get(field), str)}
