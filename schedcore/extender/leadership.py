"""The right to bind, where several replicas share a cluster."""

import asyncio
from collections.abc import Callable

from schedcore.extender.touch import touch
from schedcore.kube.api import Api
from schedcore.kube.informer import Informers
from schedcore.kube.leader_election import Elector
from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.model.resources import PODS

_TOUCHES_AT_ONCE = 16


class Leadership:
    """A former leader may have been paused with a bind ready to send. Each bind names the revision of its pod, so a new
    leader voids them all by touching the pods that could take an address. It then lists afresh.
    """

    def __init__(self, api: Api, cache: Informers, elector: Elector, needs_address: Callable[[Obj], object]) -> None:
        self._api = api
        self._cache = cache
        self._elector = elector
        self._needs_address = needs_address
        self._prepared_for = 0
        self._preparation: asyncio.Task[None] | None = None

    @property
    def may_bind(self) -> bool:
        return self._elector.is_leader and self._prepared_for == self._elector.term

    async def prepare(self) -> None:
        """Raises ApiError. The work goes on even if the caller stops waiting."""
        self._elector.has_work()
        if self._elector.is_leader and not self.may_bind:
            if self._preparation is None or self._preparation.done():
                self._preparation = asyncio.create_task(self._take_over(self._elector.term))
                self._preparation.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._preparation)

    async def _take_over(self, term: int) -> None:
        unplaced = await self._api.list(PODS, fieldSelector=f"spec.nodeName=,{pods.UNFINISHED}")
        waiting = list(filter(self._needs_address, unplaced))
        for start in range(0, len(waiting), _TOUCHES_AT_ONCE):
            await asyncio.gather(*(touch(self._api, pod) for pod in waiting[start : start + _TOUCHES_AT_ONCE]))
        await self._cache.catch_up()
        self._prepared_for = term
