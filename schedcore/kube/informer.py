"""A local copy of some resources, kept current by list and watch."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from schedcore.kube.api import ApiError, WatchingApi
from schedcore.kube.lister import AnyHandler, Handler
from schedcore.model.indexes import Index, Indexer
from schedcore.model.objects import Key, Obj, key_of, revision_of, uid_of
from schedcore.model.resources import Resource

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 5.0


@dataclass
class _Informer:
    query: dict[str, str]
    objects: dict[Key, Obj] = field(default_factory=dict)
    indexes: dict[Index, Indexer] = field(default_factory=dict)
    handlers: list[Handler] = field(default_factory=list)
    revision: int = 0
    unready: str | None = "not listed yet"


class Informers:
    """A `Lister` that follows the cluster inside `async with`, and retries every failure.

    Handlers run on the event loop, so code that does not await sees no change half-way.
    """

    def __init__(self, api: WatchingApi, field_selectors: Mapping[Resource, str]) -> None:
        """Follow each resource that is a key of `field_selectors`. An empty selector takes all objects."""
        self._api = api
        self._mirrors = {
            resource: _Informer({"fieldSelector": selector} if selector else {})
            for resource, selector in field_selectors.items()
        }
        self._tasks: list[asyncio.Task[None]] = []
        self._progress = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(self._follow(*entry)) for entry in self._mirrors.items()]
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def get(self, resource: Resource, key: Key) -> Obj | None:
        return self._mirrors[resource].objects.get(key)

    def all(self, resource: Resource) -> list[Obj]:
        return list(self._mirrors[resource].objects.values())

    def find(self, index: Index, value: str) -> list[Obj]:
        mirror = self._mirrors[index.resource]
        if index not in mirror.indexes:
            mirror.indexes[index] = Indexer(index.values, mirror.objects.items())
        return [mirror.objects[key] for key in mirror.indexes[index].find(value)]

    def subscribe(self, resource: Resource, handler: Handler, *, replay: bool = True) -> None:
        self._mirrors[resource].handlers.append(handler)
        for obj in self.all(resource) if replay else ():
            handler(None, obj)

    def subscribe_all(self, handler: AnyHandler) -> None:
        for resource in self._mirrors:
            self.subscribe(resource, partial(handler, resource.name))

    def follows(self, resource: Resource) -> bool:
        return resource in self._mirrors

    def unready(self) -> str | None:
        """Why the objects may be out of date, or None while every resource is listed and watched."""
        reasons = [f"{resource.name}: {m.unready}" for resource, m in self._mirrors.items() if m.unready]
        return "; ".join(reasons) or None

    async def synced(self) -> None:
        await self._until(lambda: self.unready() is None)

    async def reach(self, resource: Resource, revision: int) -> None:
        """Wait until the cache has seen the write that gave an object this revision."""
        await self._until(lambda: self._mirrors[resource].revision >= revision)

    async def catch_up(self) -> None:
        """Wait until the cache reflects every earlier write. This costs a list of each resource."""
        await asyncio.gather(*(self._catch_up(*entry) for entry in self._mirrors.items()))

    async def _catch_up(self, resource: Resource, mirror: _Informer) -> None:
        # A quiet watch never reaches the revision of a list, which counts writes to every resource.
        # So wait for the newest listed object, and for the loss of the objects that the list lacks.
        objects, listed_at = await self._api.snapshot(resource, **mirror.query)
        newest = max(map(revision_of, objects), default=0)
        uids = set(map(uid_of, objects))
        await self._until(
            lambda: (
                mirror.revision >= listed_at
                or (mirror.revision >= max(newest, 1) and uids.issuperset(map(uid_of, mirror.objects.values())))
            )
        )

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._progress.clear()
            await self._progress.wait()

    async def _follow(self, resource: Resource, mirror: _Informer) -> None:
        must_list, delay = True, _FIRST_RETRY_SECONDS
        while True:
            try:
                if must_list:
                    await self._list(resource, mirror)
                    must_list = False
                async with aclosing(self._api.watch(resource, mirror.revision, **mirror.query)) as events:
                    async for kind, obj in events:
                        if kind != "BOOKMARK":
                            self._store(mirror, key_of(obj), None if kind == "DELETED" else obj)
                        self._advance(mirror, revision_of(obj))
                        delay = _FIRST_RETRY_SECONDS
            except ApiError as error:
                log.warning("following %s failed, and will be tried again: %s", resource.name, error)
                mirror.unready = error.message or f"status {error.code}"
                must_list, delay = True, min(delay * 2, _LONGEST_RETRY_SECONDS)
            except Exception as error:
                log.exception("following %s failed unexpectedly, and will be tried again", resource.name)
                mirror.unready = f"the watch failed unexpectedly: {error!r}"
                must_list, delay = True, min(delay * 2, _LONGEST_RETRY_SECONDS)
            await asyncio.sleep(delay)

    async def _list(self, resource: Resource, mirror: _Informer) -> None:
        objects, revision = await self._api.snapshot(resource, **mirror.query)
        listed = {key_of(obj): obj for obj in objects}
        for key in mirror.objects.keys() - listed.keys():
            self._store(mirror, key, None)
        for key, obj in listed.items():
            if mirror.objects.get(key) != obj:
                self._store(mirror, key, obj)
        mirror.unready = None
        self._advance(mirror, revision)

    def _advance(self, mirror: _Informer, revision: int) -> None:
        mirror.revision = revision
        self._progress.set()

    def _store(self, mirror: _Informer, key: Key, new: Obj | None) -> None:
        old = mirror.objects.pop(key, None)
        if new:
            mirror.objects[key] = new
        elif old is None:
            return
        for postings in mirror.indexes.values():
            postings.update(key, old, new)
        for handler in mirror.handlers:
            try:
                handler(old, new)
            except Exception:  # One bad object must not stop the cache for all others.
                log.exception("could not take in %s", key)
