"""The store as controllers read it."""

import math
from bisect import insort
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any, TypeVar

from fakecluster.apiserver.storage.records import Change, Record
from fakecluster.apiserver.storage.store import Store
from schedcore.kube.lister import AnyHandler, Handler
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import Resource

_Derived = TypeVar("_Derived")
EVERY_TABLE = "*"
_decoded = lru_cache(maxsize=32)(Record.load)


class StoreLister:
    """A `Lister` that reads the store directly, so unlike an informer's it is never stale.

    A new subscriber is not told of the default roles that nobody has changed: they leave no controller any work.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._handlers: dict[Resource, list[tuple[float, Handler]]] = {}
        self._place = math.inf
        self._subscribed: set[str] = set()
        self._derived: dict[Resource, dict[Callable[[list[Obj]], Any], Any]] = {}

    def get(self, resource: Resource, key: Key) -> Obj | None:
        record = self.store.get(resource.name, key)
        return resource.typed(record.load()) if record else None

    def peek(self, resource: Resource, key: Key) -> Obj | None:
        """As `get`, for an object that many requests read. It is shared, and has no apiVersion and kind."""
        record = self.store.get(resource.name, key)
        return _decoded(record) if record else None

    def record(self, resource: Resource, key: Key) -> Record | None:
        return self.store.get(resource.name, key)

    def all(self, resource: Resource) -> list[Obj]:
        return [resource.typed(record.load()) for record in self.store.records(resource.name).values()]

    def find(self, index: Index, value: str) -> list[Obj]:
        records = self.store.find(index.resource.name, index.values, value)
        return [index.resource.typed(record.load()) for record in records] if records else []

    def count(self, index: Index, value: str) -> int:
        return self.store.indexer(index.resource.name, index.values).count(value)

    def is_empty(self, resource: Resource) -> bool:
        return not self.store.records(resource.name)

    def derived(self, resource: Resource, derive: Callable[[list[Obj]], _Derived]) -> _Derived:
        """What `derive` makes of all the objects of a resource. It is asked again only after one has changed."""
        known = self._derived.get(resource)
        if known is None:
            known = self._derived[resource] = {}
            self.store.listen(resource.name, lambda *change: known.clear())
        if derive not in known:
            known[derive] = derive(self.all(resource))
        value: _Derived = known[derive]
        return value

    @contextmanager
    def subscribing(self, place: int) -> Iterator[set[str]]:
        """The block's subscribers hear of a change before those of a later place. It gathers the tables they follow."""
        self._place, self._subscribed = place, set()
        try:
            yield self._subscribed
        finally:
            self._place, self._subscribed = math.inf, set()

    def subscribe(self, resource: Resource, handler: Handler, *, replay: bool = True) -> None:
        table = resource.name
        self._subscribed.add(table)
        for record in self.store.written(table) if replay else ():
            handler(None, resource.typed(record.load()))
        if resource not in self._handlers:
            self.store.listen(table, partial(self._tell, resource))
        insort(self._handlers.setdefault(resource, []), (self._place, handler), key=itemgetter(0))

    def subscribe_all(self, handler: AnyHandler) -> None:
        self._subscribed.add(EVERY_TABLE)
        for table in self.store.tables():
            for record in self.store.written(table):
                handler(table, None, record.load())
        self.store.listen_all(lambda change, old, new: handler(change.table, old, new))

    def _tell(self, resource: Resource, change: Change, old: Obj | None, new: Obj | None) -> None:
        old, new = old and resource.typed(old), new and resource.typed(new)
        for _, handler in self._handlers[resource]:
            handler(old, new)
