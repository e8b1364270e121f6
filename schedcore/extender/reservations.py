"""Room for the pods that the filter has just passed.

kube-scheduler marks a pod's claims with the chosen node in the background, while it already filters the next pod. Two
pods could so be sent to a host that has room for one. Each would get its first volume there, and be tied to that host
for good. So a pod's claims are reserved on every node that passed, until their marks show. Its address is reserved
until it is bound, because a pod is just as stuck if the last address goes while its volumes are being made.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from schedcore.extender import contention
from schedcore.extender.contention import Contest, Reservation
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods, volumes
from schedcore.model.objects import Key, Obj, annotations_of, key_of, uid_of
from schedcore.model.resources import CLAIMS, PODS
from schedcore.predicates import local_volume, network
from schedcore.predicates.node_set import NodeSet
from schedcore.predicates.verdict import Predicate, chain
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

_UNMARKED_SECONDS = 3.0
"""A pod without a mark by then was not placed: a later extender or plugin has refused it."""
_MARKED_SECONDS = 60.0
"""The first mark ties a pod to its host, so the rest is as good as certain."""
_WAIT_SECONDS = 4.0
"""Under kube-scheduler's default time-out of five."""


class Reservations:
    def __init__(self, api: Api, informers: Informers, state: ClusterState, predicates: Sequence[Predicate]) -> None:
        """`state` must have subscribed to the informers already, so that a mark counts before its reservation ends."""
        self._api = api
        self._state = state
        self._predicates = predicates
        self._by_pod: dict[str, Reservation] = {}
        """In the order in which the pods were passed."""
        self._made = asyncio.Event()
        self._changed = asyncio.Event()
        self._listeners: list[Callable[[], None]] = []
        informers.subscribe(CLAIMS, self._on_claim)
        informers.subscribe(PODS, self._on_pod)

    def subscribe(self, listener: Callable[[], None]) -> None:
        """It is called when a reservation that has stood in some pod's way shrinks or ends."""
        self._listeners.append(listener)

    def needed_by(self, pod: Obj) -> Reservation | None:
        """For a pod that fits on some node."""
        claims = self._unmarked_claims(pod) if local_volume.prepare in self._predicates else {}
        wish = network.Wish(pod, self._state)
        # An address that a pod names is set aside for it anyway.
        wanted = wish.network if wish and not wish.ip and network.prepare in self._predicates else ""
        return Reservation(claims, wanted, makes_volumes=bool(claims)) if claims or wanted else None

    def reserve(self, pod: Obj, reservation: Reservation, nodes: Sequence[str]) -> None:
        reservation.nodes = frozenset(nodes if reservation.makes_volumes else ())
        self._by_pod[uid_of(pod)] = reservation
        self._made.set()

    def release(self, pod: Obj) -> None:
        if reservation := self._by_pod.pop(uid_of(pod), None):
            self._notify(reservation)

    def contested(self, pod: Obj, nodes: NodeSet) -> dict[str, Contest]:
        """Of the nodes that the pod fits on, those where it might not once the reservations are taken up."""
        needs = self.needed_by(pod) if self._by_pod and nodes else None
        if needs is None:
            return {}
        others = self._by_pod.values()
        contests: dict[str, Contest] = {}
        if needs.network:
            contests.update(contention.for_addresses(pod, needs, nodes, others, self._state))
        if needs.claims:
            contests.update(contention.for_storage(pod, nodes, others, self._state))
        for rival in _rivals(contests):
            rival.is_contested = True
        return contests

    def fitting(self, pod: Obj, names: Iterable[str], *more: Predicate) -> set[str]:
        """Those of the nodes that would take the pod even once the reservations are taken up."""
        nodes = NodeSet(self._state, names)
        nodes.sift(chain([*self._predicates, *more], pod, self._state), {}, lambda verdict: verdict)
        return nodes.names.difference(self.contested(pod, nodes))

    async def wait(self, contests: Mapping[str, Contest], since: float) -> bool:
        """Wait for news of the rivals. False, at once, if a call that began at `since` should wait no more."""
        latest = max((rival.renewed for rival in _rivals(contests)), default=None)
        if latest is None or (seconds := min(since, latest) + _WAIT_SECONDS - time.monotonic()) <= 0:
            return False
        self._changed.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), seconds)
        return True

    async def run(self) -> None:
        """Ends the reservations of pods that were not placed after all."""
        while True:
            if not self._by_pod:
                self._made.clear()
                await self._made.wait()
            await asyncio.sleep(min([_UNMARKED_SECONDS, *map(_seconds_left, self._by_pod.values())]))
            overdue = [(uid, each) for uid, each in self._by_pod.items() if _seconds_left(each) <= 0]
            await asyncio.gather(*(self._expire(*entry) for entry in overdue))

    async def _expire(self, uid: str, reservation: Reservation) -> None:
        """The API server is asked first, because it may be our watch that is late and not the marks."""
        try:
            for namespace, name in list(reservation.claims):
                for claim in await self._api.list(CLAIMS, namespace, fieldSelector=f"metadata.name={name}"):
                    if _mark_of(claim):
                        _renew(reservation, _mark_of(claim))
        except ApiError as error:
            log.warning("cannot tell whether a pod that passed has been placed: %s", error)
            _renew(reservation)
        if self._by_pod.get(uid) is reservation and _seconds_left(reservation) <= 0:
            del self._by_pod[uid]
        self._notify(reservation)

    def _unmarked_claims(self, pod: Obj) -> dict[Key, Obj]:
        storage = self._state.storage
        return {key: claim for key, claim in storage.pending_claims(pod).items() if not storage.is_marked(key)}

    def _on_claim(self, old: Obj | None, new: Obj | None) -> None:
        if new and not (_mark_of(new) or volumes.volume_name_of(new)):
            return
        key, is_found = key_of(new or old or {}), False
        for uid, reservation in list(self._by_pod.items()):
            if reservation.claims.pop(key, None) is not None:
                is_found = True
                _renew(reservation, _mark_of(new or {}))
                if not (reservation.claims or reservation.network):
                    del self._by_pod[uid]
                self._notify(reservation)
            elif is_found:  # The scheduler limits its rate of writes, and this pod's are further back in line.
                _renew(reservation)

    def _on_pod(self, old: Obj | None, new: Obj | None) -> None:
        if old and not (new and pods.awaits_node(new) and uid_of(new) == uid_of(old)):
            self.release(old)

    def _notify(self, reservation: Reservation) -> None:
        if reservation.is_contested:
            self._changed.set()
            for listener in self._listeners:
                listener()


def _rivals(contests: Mapping[str, Contest]) -> set[Reservation]:
    distinct = {id(contest): contest for contest in contests.values()}
    return {rival for contest in distinct.values() for rival in contest.rivals}


def _renew(reservation: Reservation, mark: str = "") -> None:
    reservation.renewed = time.monotonic()
    if mark:
        reservation.nodes, reservation.is_marked = frozenset([mark]), True


def _seconds_left(reservation: Reservation) -> float:
    return reservation.renewed + (_MARKED_SECONDS if reservation.is_marked else _UNMARKED_SECONDS) - time.monotonic()


def _mark_of(claim: Obj) -> str:
    return annotations_of(claim).get(volumes.SELECTED_NODE, "")
