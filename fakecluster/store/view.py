"""The store as controllers read it."""

from fakecluster.store.records import Change
from fakecluster.store.store import Store
from schedcore.kube.view import Handler
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import Resource


class StoreView:
    """A `View` that is never behind."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, resource: Resource, key: Key) -> Obj | None:
        record = self._store.get(resource.name, key)
        return resource.typed(record.load()) if record else None

    def all(self, resource: Resource) -> list[Obj]:
        return [resource.typed(record.load()) for record in self._store.records(resource.name).values()]

    def find(self, index: Index, value: str) -> list[Obj]:
        records = self._store.find(index.resource.name, index.values, value)
        return [index.resource.typed(record.load()) for record in records]

    def subscribe(self, resource: Resource, handler: Handler) -> None:
        def listener(change: Change, old: Obj | None, new: Obj | None) -> None:
            handler(old and resource.typed(old), new and resource.typed(new))

        for obj in self.all(resource):
            handler(None, obj)
        self._store.listen(resource.name, listener)
