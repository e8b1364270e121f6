"""Local storage for the pods that the filter has just passed.

kube-scheduler marks a pod's claims with the chosen node in the background, while it already filters the next pod. Two
pods could so be sent to a host that has room for one. Each would get its first volume there, and be tied to that host
for good. So a pod's claims are reserved on every node that passed, until their marks show.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from schedcore.cache.node_info import NodeInfo
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods, volumes
from schedcore.model.objects import Key, Obj, annotations_of, dig, key_of, uid_of
from schedcore.model.resources import CLAIMS, PODS
from schedcore.predicates import local_volume
from schedcore.predicates.verdict import sift, unresolvable
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

RESERVED = unresolvable("Out of local storage for volume: the rest is reserved for pods that are being placed")

_FIRST_MARK_SECONDS = 3.0
"""A pod without a mark by then was not placed: a later extender or plugin has refused it."""
_OTHER_MARKS_SECONDS = 60.0
"""The first mark ties a pod to its host, so the others are as good as certain."""
_WAIT_SECONDS = 4.0
"""Under kube-scheduler's default time-out of five."""


@dataclass(eq=False)
class Reservation:
    claims: dict[Key, Obj]
    """Those whose marks have not shown yet."""
    nodes: frozenset[str]
    lasts: float
    renewed: float = field(default_factory=time.monotonic)

    @property
    def expiry(self) -> float:
        return self.renewed + self.lasts

    def renew(self, claim: Obj | None = None) -> None:
        """`claim` is one of the pod's. Its mark, if it has one, tells the node."""
        self.renewed = time.monotonic()
        if claim and (node := _mark_of(claim)):
            self.nodes, self.lasts = frozenset([node]), _OTHER_MARKS_SECONDS


Contested = dict[str, tuple[Reservation, ...]]
"""The nodes that have room for a pod only if the reservations on them are not taken up."""


class Reservations:
    def __init__(self, api: Api, informers: Informers, state: ClusterState) -> None:
        """`state` must have subscribed to the informers already, so that a mark counts before its reservation ends."""
        self._api = api
        self._state = state
        self._by_pod: dict[str, Reservation] = {}
        """In the order in which the pods were passed."""
        self._made = asyncio.Event()
        self._changed = asyncio.Event()
        self._listeners: list[Callable[[], None]] = []
        informers.subscribe(CLAIMS, self._on_claim)
        informers.subscribe(PODS, self._on_pod)

    def subscribe(self, listener: Callable[[], None]) -> None:
        """It is called whenever less is reserved than before."""
        self._listeners.append(listener)

    def needed_by(self, pod: Obj) -> dict[Key, Obj]:
        """The claims to reserve. A pod that was never stored, as in a dry run, cannot be placed and needs none."""
        if not dig(pod, "metadata", "resourceVersion"):
            return {}
        storage, templates = self._state.storage, dict(volumes.claims_of(pod))
        new = (key for key in storage.demand(pod) if not storage.is_marked(key))
        return {key: storage.claims.get(key) or templates[key] or {} for key in new}

    def reserve(self, pod: Obj, claims: dict[Key, Obj], nodes: Iterable[str]) -> None:
        self._by_pod[uid_of(pod)] = Reservation(claims, frozenset(nodes), _FIRST_MARK_SECONDS)
        self._made.set()

    def release(self, pod: Obj) -> None:
        if self._by_pod.pop(uid_of(pod), None):
            self._notify()

    def contested(self, pod: Obj, nodes: Sequence[NodeInfo]) -> Contested:
        """Of nodes that the pod fits on."""
        if not (self._by_pod and nodes and self._state.storage.demand(pod)):
            return {}
        # Most nodes have room for all reservations at once, and need no closer look.
        everyone = self._by_pod.values()
        groups: dict[tuple[Reservation, ...], list[NodeInfo]] = {}
        for name in self._too_small(pod, everyone, nodes):
            rivals = tuple(each for each in everyone if name in each.nodes)
            groups.setdefault(rivals, []).append(self._state.node(name))
        return {name: rivals for rivals, group in groups.items() for name in self._too_small(pod, rivals, group)}

    async def wait(self, contested: Contested, since: float) -> bool:
        """Wait for news of these reservations. False, at once, if a call that began at `since` should wait no more."""
        latest = max((each.renewed for rivals in contested.values() for each in rivals), default=None)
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
            now = time.monotonic()
            await asyncio.sleep(min([_FIRST_MARK_SECONDS, *(each.expiry - now for each in self._by_pod.values())]))
            overdue = [(uid, each) for uid, each in self._by_pod.items() if each.expiry <= time.monotonic()]
            await asyncio.gather(*(self._expire(*entry) for entry in overdue))

    async def _expire(self, uid: str, reservation: Reservation) -> None:
        """The API server is asked first, because it may be our watch that is late and not the marks."""
        try:
            for namespace, name in list(reservation.claims):
                for claim in await self._api.list(CLAIMS, namespace, fieldSelector=f"metadata.name={name}"):
                    if _mark_of(claim):
                        reservation.renew(claim)
        except ApiError as error:
            log.warning("cannot tell whether a pod that passed has been placed: %s", error)
            reservation.renew()
        if self._by_pod.get(uid) is reservation and reservation.expiry <= time.monotonic():
            del self._by_pod[uid]
        self._notify()

    def _too_small(self, pod: Obj, rivals: Iterable[Reservation], nodes: Sequence[NodeInfo]) -> Collection[str]:
        """The storage rule judges a pod that has the rivals' claims as well as its own."""
        own = dict(volumes.claims_of(pod))
        claims = {key: claim for each in rivals for key, claim in each.claims.items() if key not in own}
        added = (
            {"name": f"reserved/{key}", "ephemeral": {"volumeClaimTemplate": claim}} for key, claim in claims.items()
        )
        together = pod | {"spec": pod["spec"] | {"volumes": [*pod["spec"]["volumes"], *added]}}
        refused: dict[str, object] = {}
        if claims:
            sift(local_volume.prepare(together, self._state), nodes, refused, lambda verdict: verdict)
        return refused

    def _on_claim(self, old: Obj | None, new: Obj | None) -> None:
        if new and not (_mark_of(new) or volumes.volume_name_of(new)):
            return
        key, is_found = key_of(new or old or {}), False
        for uid, reservation in list(self._by_pod.items()):
            if reservation.claims.pop(key, None) is not None:
                is_found = True
                reservation.renew(new)
                if not reservation.claims:
                    del self._by_pod[uid]
            elif is_found:  # The scheduler limits its rate of writes, and this pod's marks are further back in line.
                reservation.renew()
        if is_found:
            self._notify()

    def _on_pod(self, old: Obj | None, new: Obj | None) -> None:
        if old and not (new and pods.awaits_node(new) and uid_of(new) == uid_of(old)):
            self.release(old)

    def _notify(self) -> None:
        self._changed.set()
        for listener in self._listeners:
            listener()


def _mark_of(claim: Obj) -> str:
    return annotations_of(claim).get(volumes.SELECTED_NODE, "")
