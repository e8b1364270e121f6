"""Runs controllers over HTTP, in the place of those that a real control plane lacks: the kubelet and a provisioner."""

import asyncio
import random
from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack
from typing import Self

from fakecluster import kubelet
from fakecluster.controllers import provisioner, volume_expansion
from fakecluster.kubelet.references import KINDS
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context, Controller
from fakecluster.runtime.manager import Manager
from fakecluster.runtime.randomness import RandomStreams
from schedcore.kube.api import Api, WatchingApi
from schedcore.kube.informer import Informers
from schedcore.model.objects import Obj, revision_of
from schedcore.model.resources import HOSTS, NAMESPACES, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource

WITHOUT_RESIZER = (
    kubelet.NodeRegistration,
    kubelet.NodeHeartbeat,
    kubelet.PodRunner,
    provisioner.Provisioner,
    provisioner.Reclaimer,
)
_STAND_INS = (*WITHOUT_RESIZER, volume_expansion.Resizer)
_STAND_INS_FOLLOW = (NAMESPACES, NODES, PODS, *KINDS.values(), VOLUMES, STORAGE_CLASSES, HOSTS)


class RemoteManager(Manager):
    """Use it with `async with`."""

    def __init__(self) -> None:
        super().__init__(Timeline())
        self._stack = AsyncExitStack()
        self._informers: list[Informers] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        async with self._stack:
            await self.stop()
        self.raise_failure()

    async def connect(self, api: WatchingApi, follow: Iterable[Resource]) -> Context:
        """A context whose lister holds the given resources, all of which the server must serve."""
        informers = await self._stack.enter_async_context(Informers(api, dict.fromkeys(follow, "")))
        self._informers.append(informers)
        await informers.catch_up()
        return Context(_WriteThrough(api, informers), informers, self.clock, RandomStreams(random.getrandbits(64)))

    async def stand_in(self, api: WatchingApi, controllers: Iterable[type[Controller]] = _STAND_INS) -> None:
        """Run the kubelet and the provisioner of a cluster that has the inventory's definitions."""
        context = await self.connect(api, _STAND_INS_FOLLOW)
        for controller in controllers:
            self.start(controller(context))

    async def catch_up(self) -> bool:
        """Let the controllers act on every write made before this call. False if one of them has to try again."""
        await asyncio.gather(*(each.catch_up() for each in self._informers))
        await self.settle()
        return not self.has_retries


class _WriteThrough(Api):
    """A create or update returns once the informers show it, so a controller never acts twice on one state."""

    def __init__(self, api: Api, informers: Informers) -> None:
        self._api = api
        self._informers = informers

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        return await self._api.send(method, path, query, body, media_type)

    async def create(self, resource: Resource, obj: Obj, **query: str) -> Obj:
        return await self._seen(resource, await super().create(resource, obj, **query))

    async def update(self, resource: Resource, obj: Obj, subresource: str = "") -> Obj:
        return await self._seen(resource, await super().update(resource, obj, subresource))

    async def _seen(self, resource: Resource, written: Obj) -> Obj:
        if self._informers.follows(resource):
            await self._informers.reach(resource, revision_of(written))
        return written
