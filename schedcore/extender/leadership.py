"""The right to act, which one extender of a cluster has at a time."""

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
_FENCE_SECONDS = 4
"""Under kube-scheduler's default time-out of five, so that it gets to hear the reason."""


class MayNotAct(Exception):
    """The text says why, and reaches the pod's events."""


class Leadership:
    """Without an elector, this process leads for one term, which is its life.

    A former leader may have been paused or killed with a bind under way. Each bind names the revision of its pod, so a
    new leader fences them all off by touching the pods that could take an address. It then lists afresh.
    """

    def __init__(
        self, api: Api, informers: Informers, elector: Elector | None, needs_address: Callable[[Obj], object]
    ) -> None:
        self._api = api
        self._informers = informers
        self._elector = elector
        self._needs_address = needs_address
        self._fenced_term = 0
        self._fencing: asyncio.Task[None] | None = None

    @property
    def is_leader(self) -> bool:
        return self._elector is None or self._elector.is_leader

    @property
    def term(self) -> int:
        return self._elector.term if self._elector else 1

    def unready(self) -> str | None:
        """Why this replica could not act even if no other did. A standby is ready."""
        lease_failure = self._elector.failure if self._elector and not self.is_leader else None
        return self._informers.unready() or lease_failure

    def has_work(self) -> None:
        """Draws the Lease to the replica that the scheduler calls."""
        if self._elector:
            self._elector.has_work()

    async def acquired(self) -> None:
        """Wait until `require` would pass."""
        while self._informers.unready() or not self.is_leader:
            await self._informers.synced()
            if self._elector:
                await self._elector.elected()

    def require(self) -> None:
        """Raises MayNotAct, unless this replica leads and what it knows is current."""
        if why := self.unready():
            raise MayNotAct(f"the extender is not ready: {why}")
        if self._elector and (why := self._elector.why_not_leading()):
            raise MayNotAct(f"this replica of the extender is not the leader: {why}")

    def require_fence(self) -> None:
        """Like `require`, and no bind of an earlier term can land any more."""
        self.require()
        if self._fenced_term != self.term:
            raise MayNotAct("the extender is still taking over from its predecessor")

    async def fence(self) -> None:
        """Raises MayNotAct or ApiError. The work is done once in a term, and goes on if the caller stops waiting."""
        self.require()
        if self._fenced_term != self.term:
            if self._fencing is None or self._fencing.done():
                self._fencing = asyncio.create_task(self._fence(self.term))
                self._fencing.add_done_callback(lambda task: task.cancelled() or task.exception())
            for task in (await asyncio.wait([self._fencing], timeout=_FENCE_SECONDS))[0]:
                task.result()
        self.require_fence()

    def close(self) -> None:
        if self._fencing:
            self._fencing.cancel()

    async def _fence(self, term: int) -> None:
        unplaced = await self._api.list(PODS, fieldSelector=f"spec.nodeName=,{pods.UNFINISHED}")
        waiting = list(filter(self._needs_address, unplaced))
        for start in range(0, len(waiting), _TOUCHES_AT_ONCE):
            await asyncio.gather(*(touch(self._api, pod) for pod in waiting[start : start + _TOUCHES_AT_ONCE]))
        await self._informers.catch_up()
        self._fenced_term = term
