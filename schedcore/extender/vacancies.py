"""Whether a node that the filter has refused has room after all, so that no pod need be evicted.

kube-scheduler tries a pod again the moment that its victim is gone, which may be before our watch shows that. The
filter then refuses the very node that was cleared, and the scheduler goes on to choose a second victim elsewhere.
"""

import asyncio
import logging
from collections.abc import Collection, Sequence
from itertools import islice

from schedcore.cache.pod_info import PodInfo
from schedcore.extender.reservations import Reservations
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods
from schedcore.model.objects import Obj, key_of, uid_of
from schedcore.model.resources import PODS
from schedcore.predicates.verdict import Outcome, Predicate, chain
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

MOST_NODES_LISTED = 8
_LIST_SECONDS = 3
"""Under kube-scheduler's default time-out of five."""


class Vacancies:
    def __init__(
        self,
        api: Api,
        informers: Informers,
        state: ClusterState,
        predicates: Sequence[Predicate],
        reservations: Reservations,
    ) -> None:
        self._api = api
        self._informers = informers
        self._state = state
        self._predicates = predicates
        self._reservations = reservations

    async def may_exist(self, pod: Obj, refused_on: Collection[str]) -> bool:
        """True too if the API server cannot tell, because an eviction cannot be undone."""
        try:
            async with asyncio.timeout(_LIST_SECONDS):
                departed = {name: await self._departed_from(name) for name in self._to_list(pod, refused_on)}
        except (ApiError, TimeoutError) as error:
            log.warning("cannot tell whether %s needs a victim: %r", key_of(pod), error)
            return True
        if self._reservations.fitting(pod, refused_on):
            return True
        state, check = self._state, chain(self._predicates, pod, self._state)
        return any(
            check(state.node(name).with_pods(removed=residents)).fits
            for name, uids in departed.items()
            if (residents := state.residents(name, uids))
        )

    def _to_list(self, pod: Obj, refused_on: Collection[str]) -> list[str]:
        """Some of the nodes where a pod's leaving could help. The one that was cleared for this pod comes first."""
        check, nominated = chain(self._predicates, pod, self._state), pods.nominated_node(pod)
        ranked = sorted(refused_on, key=lambda name: name != nominated)
        short = (name for name in ranked if check(self._state.node(name)).outcome is Outcome.UNFIT)
        return list(islice(short, MOST_NODES_LISTED))

    async def _departed_from(self, node: str) -> set[str]:
        """The UIDs of the pods that the cache has on the node, and the API server no longer has."""
        by_priority = self._state.node(node).usage.by_priority
        cached = {each.uid for peers in by_priority.values() for each in peers if self._is_bound(each)}
        listed = await self._api.list(PODS, fieldSelector=f"spec.nodeName={node},{pods.UNFINISHED}")
        return cached.difference(map(uid_of, listed))

    def _is_bound(self, resident: PodInfo) -> bool:
        """One that is only assumed is not yet listed on its node."""
        cached = self._informers.get(PODS, resident.key)
        return bool(cached and pods.node_of(cached))
