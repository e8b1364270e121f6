"""One pass over all bindings."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from schedcore.descheduler import shares
from schedcore.descheduler.eligibility import is_eligible
from schedcore.estimator.unschedulable import EstimateError
from schedcore.estimator.wire import Question, Workload
from schedcore.kube.api import Api, ApiError
from schedcore.kube.events import Recorder
from schedcore.model.objects import Obj, key_of, reference_to
from schedcore.model.resources import RESOURCE_BINDINGS

log = logging.getLogger(__name__)

COMPONENT = "karmada-descheduler"
_ATTEMPTS = 5


class Descheduler:
    def __init__(
        self,
        api: Api,
        ask: Callable[[Question], Awaitable[int]],
        threshold: float,
        now: Callable[[], float] = time.time,
    ) -> None:
        self._api = api
        self._ask = ask
        self._threshold = threshold
        self._events = Recorder(api, COMPONENT, now)

    async def sweep(self) -> bool:
        """Whether every update went through. Raises ApiError if the bindings cannot be listed."""
        succeeded = True
        for binding in await self._api.list(RESOURCE_BINDINGS):
            try:
                await self._deschedule_with_retries(binding)
            except ValueError as error:
                log.warning("binding %s is passed over: %s", key_of(binding), error)
            except ApiError as error:
                log.error("binding %s was not updated: %s", key_of(binding), error)
                succeeded = False
        return succeeded

    async def _deschedule_with_retries(self, binding: Obj) -> None:
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return await self._deschedule(binding)
            except ApiError as error:
                if not (error.is_stale and attempts_left):
                    raise
            fresh = await self._api.find(RESOURCE_BINDINGS, key_of(binding))
            if fresh is None:
                break
            binding = fresh
        return None

    async def _deschedule(self, binding: Obj) -> None:
        if not is_eligible(binding):
            return
        short = [share for share in shares.shares_of(binding) if share.is_short]
        counts = await asyncio.gather(*(self._removable(binding, share) for share in short))
        removed = {share.cluster: count for share, count in zip(short, counts, strict=True) if count}
        if not removed:
            return
        subjects = reference_to(binding), _workload_reference(binding)
        try:
            await self._api.update(RESOURCE_BINDINGS, shares.without(binding, removed))
        except ApiError as error:
            if error.code != 404:
                for subject in subjects:
                    await self._events.warning(subject, "DescheduleBindingFailed", error.message)
            raise
        log.info("binding %s: %s", key_of(binding), shares.summary(removed))
        for subject in subjects:
            await self._events.normal(subject, "DescheduleBindingSucceed", shares.summary(removed))

    async def _removable(self, binding: Obj, share: shares.Share) -> int:
        """How many replicas to take from one cluster. Doubt leaves that cluster alone, and no other."""
        title = f"binding {key_of(binding)}, cluster {share.cluster}"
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
            return 0
        if stuck > share.assigned:
            log.warning("%s: unchanged, with %d stuck pods for %d replicas", title, stuck, share.assigned)
        return share.assigned - share.after_removing(stuck)


def _workload_reference(binding: Obj) -> Obj:
    resource = binding["spec"]["resource"]
    fields = ("apiVersion", "kind", "namespace", "name", "uid")
    return {field: resource[field] for field in fields if isinstance(resource.get(field), str)}
