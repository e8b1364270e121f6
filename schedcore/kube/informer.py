"""A local copy of some resources, kept current by list and watch. As client-go's `tools/cache`."""

import asyncio
import logging
import time
from collections.abc import Callable, Container, Mapping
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
_SHORTEST_WATCH_SECONDS = 0.5


@dataclass
class _Informer:
    query: dict[str, str]
    is_optional: bool
    objects: dict[Key, Obj] = field(default_factory=dict)
    indexes: dict[Index, Indexer] = field(default_factory=dict)
    handlers: list[Handler] = field(default_factory=list)
    revision: int = 0
    unready: str | None = "not listed yet"
    refusal: int | None = None
    """The code with which an optional resource was last refused, until it is listed again."""


class Informers:
    """A `Lister` that follows the cluster inside `async with`, and retries every failure.

    Handlers run on the event loop, so code that does not await sees no change half-way.
    """

    def __init__(
        self, api: WatchingApi, field_selectors: Mapping[Resource, str], optional: Container[Resource] = ()
    ) -> None:
        """Follow each resource that is a key of `field_selectors`. An empty selector takes all objects.

        An `optional` one counts as empty while the server lacks it or forbids it.
        """
        self._api = api
        self._informers = {
            resource: _Informer({"fieldSelector": selector} if selector else {}, resource in optional)
            for resource, selector in field_selectors.items()
        }
        self._tasks: list[asyncio.Task[None]] = []
        self._progress = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(self._follow(*entry)) for entry in self._informers.items()]
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def get(self, resource: Resource, key: Key) -> Obj | None:
        return self._informers[resource].objects.get(key)

    def all(self, resource: Resource) -> list[Obj]:
        return list(self._informers[resource].objects.values())

    def find(self, index: Index, value: str) -> list[Obj]:
        objects = self._informers[index.resource].objects
        return [objects[key] for key in self._indexer(index).find(value)]

    def count(self, index: Index, value: str) -> int:
        return self._indexer(index).count(value)

    def _indexer(self, index: Index) -> Indexer:
        informer = self._informers[index.resource]
        if index not in informer.indexes:
            informer.indexes[index] = Indexer(index.values, informer.objects.items())
        return informer.indexes[index]

    def subscribe(self, resource: Resource, handler: Handler, *, replay: bool = True) -> None:
        self._informers[resource].handlers.append(handler)
        for obj in self.all(resource) if replay else ():
            handler(None, obj)

    def subscribe_all(self, handler: AnyHandler) -> None:
        for resource in self._informers:
            self.subscribe(resource, partial(handler, resource.name))

    def follows(self, resource: Resource) -> bool:
        return resource in self._informers

    def unready(self) -> str | None:
        """Why the objects may be out of date, or None while every resource is listed and watched."""
        reasons = [f"{resource.name}: {m.unready}" for resource, m in self._informers.items() if m.unready]
        return "; ".join(reasons) or None

    def forbidden(self) -> list[Resource]:
        """The optional resources that may have objects which the cache lacks."""
        return [resource for resource, informer in self._informers.items() if informer.refusal == 403]

    async def synced(self) -> None:
        await self._until(lambda: self.unready() is None)

    async def reach(self, resource: Resource, revision: int) -> None:
        """Wait until the cache has seen the write that gave an object this revision."""
        await self._until(lambda: self._informers[resource].revision >= revision)

    async def catch_up(self) -> None:
        """Wait until the cache reflects every earlier write. This costs a list of each resource."""
        await asyncio.gather(*(self._catch_up(*entry) for entry in self._informers.items()))

    async def _catch_up(self, resource: Resource, informer: _Informer) -> None:
        # A quiet watch never reaches the revision of a list, which counts writes to every resource.
        # So wait for the newest listed object, and for the loss of the objects that the list lacks.
        objects, listed_at = await self._api.snapshot(resource, **informer.query)
        newest = max(map(revision_of, objects), default=0)
        uids = set(map(uid_of, objects))
        await self._until(
            lambda: (
                informer.revision >= listed_at
                or (informer.revision >= max(newest, 1) and uids.issuperset(map(uid_of, informer.objects.values())))
            )
        )

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._progress.clear()
            await self._progress.wait()

    async def _follow(self, resource: Resource, informer: _Informer) -> None:
        delay = _FIRST_RETRY_SECONDS
        while True:
            listed = None
            try:
                await self._list(resource, informer)
                listed = informer.revision
                while await self._watch(resource, informer):
                    delay = _FIRST_RETRY_SECONDS
                    await asyncio.sleep(delay)
            except ApiError as error:
                if informer.is_optional and error.code in (403, 404):
                    self._do_without(resource, informer, error, is_listed=listed is not None)
                else:
                    log.warning("following %s failed, and will be tried again: %s", resource.name, error)
                    informer.unready = error.message or f"the server answered {error.code}"
            except Exception as error:
                log.exception("following %s failed unexpectedly, and will be tried again", resource.name)
                informer.unready = f"the watch failed unexpectedly: {error!r}"
                informer.indexes.clear()  # One may be half updated. They are built again on demand.
            if listed not in (None, informer.revision):  # The watch worked for a while.
                delay = _FIRST_RETRY_SECONDS
            await asyncio.sleep(delay)
            delay = min(delay * 2, _LONGEST_RETRY_SECONDS)

    def _do_without(self, resource: Resource, informer: _Informer, error: ApiError, is_listed: bool) -> None:
        """If only the watch was refused, the objects are as fresh as the last attempt."""
        if error.code == 403 != informer.refusal:
            log.warning("doing without %s for now: %s", resource.name, error)
        for key in () if is_listed else list(informer.objects):
            self._store(informer, key, None)
        informer.unready, informer.refusal = None, error.code
        self._progress.set()

    async def _watch(self, resource: Resource, informer: _Informer) -> bool:
        """Follow one watch to its end. One that ends at once with no event shows nothing, and gives False."""
        began, revision = time.monotonic(), informer.revision
        async with aclosing(self._api.watch(resource, revision, **informer.query)) as events:
            async for kind, obj in events:
                if kind != "BOOKMARK":
                    self._store(informer, key_of(obj), None if kind == "DELETED" else obj)
                self._advance(informer, revision_of(obj))
        return informer.revision != revision or time.monotonic() - began >= _SHORTEST_WATCH_SECONDS

    async def _list(self, resource: Resource, informer: _Informer) -> None:
        objects, revision = await self._api.snapshot(resource, **informer.query)
        listed = {key_of(obj): obj for obj in objects}
        for key in informer.objects.keys() - listed.keys():
            self._store(informer, key, None)
        for key, obj in listed.items():
            if informer.objects.get(key) != obj:
                self._store(informer, key, obj)
        informer.unready = informer.refusal = None
        self._advance(informer, revision)

    def _advance(self, informer: _Informer, revision: int) -> None:
        informer.revision = revision
        self._progress.set()

    def _store(self, informer: _Informer, key: Key, new: Obj | None) -> None:
        old = informer.objects.get(key)
        if not (old or new):
            return
        for indexer in informer.indexes.values():
            indexer.update(key, old, new)
        informer.objects.pop(key, None)
        if new:
            informer.objects[key] = new
        for handler in informer.handlers:
            try:
                handler(old, new)
            except Exception:  # One bad object must not stop the cache for all others.
                log.exception("could not take in %s", key)
