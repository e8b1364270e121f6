"""Runs controllers over HTTP, to play the parts that a real control plane has no process for."""

import random
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager

from fakecluster.controllers import kubelet, provisioner
from fakecluster.controllers.controller import Context
from fakecluster.timeline import Timeline
from schedcore.kube.api import Api
from schedcore.kube.cache import Cache
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj, revision_of
from schedcore.model.resources import CLAIMS, HOSTS, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource

STAND_INS = (
    kubelet.NodeRegistration,
    kubelet.NodeHeartbeat,
    kubelet.PodRunner,
    provisioner.Provisioner,
    provisioner.Reclaimer,
)
STAND_INS_FOLLOW = (NODES, PODS, CLAIMS, VOLUMES, STORAGE_CLASSES, HOSTS)


@asynccontextmanager
async def remote_context(api: HttpApi, clock: Timeline, follow: Iterable[Resource]) -> AsyncIterator[Context]:
    """A context whose view holds the given resources, all of which the server must serve."""
    async with Cache(api, dict.fromkeys(follow, "")) as cache:
        await cache.catch_up()
        yield Context(_WriteThrough(api, cache), cache, clock, random.Random())


class _WriteThrough(Api):
    """A create or update returns once the cache shows it, so a controller never acts twice on one state."""

    def __init__(self, api: Api, cache: Cache) -> None:
        self._api = api
        self._cache = cache

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        return await self._api.send(method, path, query, body, media_type)

    async def create(self, resource: Resource, obj: Obj, **query: str) -> Obj:
        return await self._seen(resource, await super().create(resource, obj, **query))

    async def update(self, resource: Resource, obj: Obj, subresource: str = "") -> Obj:
        return await self._seen(resource, await super().update(resource, obj, subresource))

    async def _seen(self, resource: Resource, written: Obj) -> Obj:
        if self._cache.follows(resource):
            await self._cache.reach(resource, revision_of(written))
        return written
