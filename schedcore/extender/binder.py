"""Binding: check again, take an address, and write both node and address at once."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from schedcore.extender.leadership import Leadership
from schedcore.extender.requests import BindRequest
from schedcore.extender.touch import touch
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, key_of, revision_of, uid_of
from schedcore.model.resources import PODS
from schedcore.predicates import network
from schedcore.predicates.verdict import Predicate, Verdict, chain
from schedcore.state import ClusterState

_CACHE_SECONDS = 3
"""Under kube-scheduler's default time-out of five, so that it gets to hear the reason."""
_ATTEMPTS = 4


class BindRefused(Exception):
    pass


class Binder:
    def __init__(
        self,
        api: Api,
        informers: Informers,
        state: ClusterState,
        predicates: Sequence[Predicate],
        leadership: Leadership,
        on_release: Callable[[], None],
    ) -> None:
        self._api = api
        self._informers = informers
        self._state = state
        self._predicates = predicates
        self._leadership = leadership
        self._on_release = on_release
        self._running: dict[Key, asyncio.Task[None]] = {}

    async def bind(self, request: BindRequest) -> None:
        """Raises BindRefused, MayNotAct or ApiError. A bind runs to its end even if the caller stops waiting."""
        if request.pod in self._running:
            raise BindRefused(f"pod {request.pod} is already being bound")
        task = self._running[request.pod] = asyncio.create_task(self._bind(request))
        task.add_done_callback(partial(self._on_done, request.pod))
        await asyncio.shield(task)

    def _on_done(self, pod: Key, task: asyncio.Task[None]) -> None:
        del self._running[pod]
        if not task.cancelled():
            task.exception()  # Nobody may be left to ask for it.

    async def _bind(self, request: BindRequest) -> None:
        await self._leadership.fence()
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                await self._attempt(await self._waiting_pod(request), request.node)
                break
            except ApiError as error:
                if error.code != 409 or not attempts_left:  # Somebody wrote to the pod since we read it.
                    raise

    async def _attempt(self, pod: Obj, node: str) -> None:
        # This comes after the pod was read, so that its revision is from within our term.
        self._leadership.require_fence()
        # Nothing is awaited between the check and the hold, so two binds cannot take one address.
        annotations = self._admit(pod, node)
        metadata = {**pod["metadata"], "annotations": annotations_of(pod) | annotations}
        self._state.assume({**pod, "metadata": metadata, "spec": {**pod["spec"], "nodeName": node}})
        try:
            await self._api.bind(pod, node, annotations, if_unchanged=bool(annotations))
        except ApiError as error:
            # Only a 4xx proves that nothing was written. If the pod cannot be read either, the hold stays.
            present = "" if 400 <= error.code < 500 else await self._present_node(pod)
            if not present:
                self._state.forget(pod)
                self._on_release()
            if present != node:
                raise

    async def _waiting_pod(self, request: BindRequest) -> Obj:
        """The pod as the cache has it, so that the cache is sure to report its end and release the hold."""
        live = await self._api.get(PODS, request.pod)
        if pods.is_finished(live):
            raise BindRefused(f"pod {request.pod} has finished")
        try:
            await asyncio.wait_for(self._informers.reach(PODS, revision_of(live)), _CACHE_SECONDS)
        except TimeoutError:
            raise BindRefused(f"the extender's cache has not caught up with pod {request.pod}") from None
        pod = self._informers.get(PODS, request.pod)
        if pod is None or request.uid not in ("", uid_of(pod)):
            raise BindRefused(f"pod {request.pod} with UID {request.uid} no longer exists")
        if node := pods.node_of(pod):
            raise BindRefused(f'pod {request.pod.name} is already assigned to node "{node}"')
        return pod

    def _admit(self, pod: Obj, node: str) -> dict[str, str]:
        """The annotations to bind with. Raises BindRefused if the pod no longer fits."""
        verdict = chain(self._predicates, pod, self._state)(self._state.node(node))
        if not verdict.fits:
            raise BindRefused(verdict.reason)
        wish = network.Wish(pod, self._state)
        if not wish or network.prepare not in self._predicates:
            return {}
        pool = wish.pool_on(self._state.node(node))
        if isinstance(pool, Verdict):
            raise BindRefused(pool.reason)
        return {self._state.settings.ip_annotation: wish.ip or str(pool.lowest_free())}

    async def _present_node(self, pod: Obj) -> str:
        """After the touch, a write that is only late can no longer land."""
        with suppress(ApiError):
            await touch(self._api, pod)
        live = await self._api.find(PODS, key_of(pod))
        return pods.node_of(live) if live and uid_of(live) == uid_of(pod) else ""
