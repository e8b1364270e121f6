"""Has kube-scheduler try a refused pod again as soon as there is room, which it would not notice for five minutes."""

import asyncio
import logging
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from schedcore.extender.touch import touch
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods, volumes
from schedcore.model.objects import Obj, annotations_of, key_of, uid_of
from schedcore.model.resources import CLAIMS, HOSTS, NETWORKS, PODS, VOLUMES
from schedcore.predicates.verdict import Predicate, chain
from schedcore.state import ClusterState

log = logging.getLogger(__name__)

_MOST_REMEMBERED = 20_000
_PAUSE_SECONDS = 0.05
"""Between two passes, so that a burst of changes makes few of them."""
_PAUSE_AFTER_FAILURE = 2
_OUR_WORDS = re.compile(r"\d \[?(Network |Host |Not found candidate host|Out of local storage)")
"""How a refusal from before our start shows in the scheduler's message."""


class _Refusal(NamedTuple):
    pod: Obj
    nodes: Collection[str]


class Retries:
    def __init__(self, api: Api, cache: Informers, state: ClusterState, predicates: Sequence[Predicate]) -> None:
        self._api = api
        self._cache = cache
        self._state = state
        self._predicates = predicates
        self._refused: dict[str, _Refusal] = {}
        self._due = asyncio.Event()
        for resource in (HOSTS, NETWORKS):
            cache.subscribe(resource, lambda old, new: self.reconsider())
        cache.subscribe(VOLUMES, partial(self._on_change, lambda volume: volume["spec"]))
        cache.subscribe(
            CLAIMS, partial(self._on_change, lambda claim: annotations_of(claim).get(volumes.SELECTED_NODE))
        )
        cache.subscribe(PODS, self._on_pod)

    def note(self, pod: Obj, refused_on: Collection[str]) -> None:
        """The outcome of a filter call. `refused_on` is empty if some node passed."""
        self._refused.pop(uid_of(pod), None)
        if refused_on and uid_of(pod):
            self._refused[uid_of(pod)] = _Refusal(pod, refused_on)
            if len(self._refused) > _MOST_REMEMBERED:
                del self._refused[next(iter(self._refused))]

    def reconsider(self) -> None:
        self._due.set()

    async def run(self, on_retry: Callable[[], None]) -> None:
        await self._cache.synced()
        for pod in filter(pods.awaits_node, self._cache.all(PODS)):
            if _OUR_WORDS.search((pods.unschedulable_condition(pod) or {}).get("message", "")):
                self._refused.setdefault(uid_of(pod), _Refusal(pod, self._state.nodes.keys()))
        while True:
            self._due.clear()
            try:
                await self._retry_those_that_fit(on_retry)
            except ApiError as error:
                log.warning("cannot ask for a pod to be tried again: %s", error)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE)
            else:
                await self._due.wait()
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _retry_those_that_fit(self, on_retry: Callable[[], None]) -> None:
        for uid, refusal in list(self._refused.items()):
            await asyncio.sleep(0)  # The scheduler's calls come first.
            if self._refused.get(uid) is refusal and self._fits(refusal):
                await touch(self._api, refusal.pod)
                on_retry()
                if self._refused.get(uid) is refusal:
                    del self._refused[uid]

    def _fits(self, refusal: _Refusal) -> bool:
        try:
            check = chain(self._predicates, refusal.pod, self._state)
            return any(check(self._state.node(name)).fits for name in refusal.nodes)
        except Exception:  # A faulty rule must not end the retries of all other pods.
            log.exception("could not judge %s again", key_of(refusal.pod))
            return False

    def _on_change(self, aspect: Callable[[Obj], object], old: Obj | None, new: Obj | None) -> None:
        if not (old and new) or aspect(old) != aspect(new):
            self.reconsider()

    def _on_pod(self, old: Obj | None, new: Obj | None) -> None:
        if not (new and pods.awaits_node(new)):
            self._refused.pop(uid_of(new or old or {}), None)
        # The scheduler hears of this too, but may ask us before we have.
        if old and pods.node_of(old) and (new is None or annotations_of(old) != annotations_of(new)):
            self.reconsider()
