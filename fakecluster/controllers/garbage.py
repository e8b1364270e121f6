"""Deletes what the other controllers made, once its owners are gone."""

from collections.abc import Iterable
from functools import partial

from fakecluster.controllers.controller import Context, Controller, Trigger
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, dig, is_deleting, key_of, uid_of
from schedcore.model.resources import CLAIMS, DEPLOYMENTS, PODS, REPLICA_SETS, Resource


def _owners(obj: Obj) -> list[Obj]:
    return dig(obj, "metadata", "ownerReferences") or []


class Collector(Controller):
    """For one pair of resources. An object that also has owners of another kind is left alone."""

    def __init__(self, owners: Resource, dependents: Resource, cluster: Context) -> None:
        super().__init__(cluster)
        self._owners = owners
        self._by_owner = Index(dependents, lambda obj: [owner["uid"] for owner in _owners(obj)])

    def triggers(self) -> Iterable[Trigger]:
        return [Trigger(self._owners, self._bereaved)]

    def _bereaved(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        return map(key_of, self.view.find(self._by_owner, uid_of(old))) if old and not new else ()

    async def reconcile(self, key: Key) -> None:
        obj = self.view.get(self._by_owner.resource, key)
        if obj and not is_deleting(obj) and _owners(obj) and all(self._is_gone(o, key) for o in _owners(obj)):
            await self.api.delete(self._by_owner.resource, obj)

    def _is_gone(self, reference: Obj, dependent: Key) -> bool:
        namesake = self.view.get(self._owners, Key(dependent.namespace, reference["name"]))
        return bool(reference["kind"] == self._owners.kind and uid_of(namesake or {}) != reference["uid"])


COLLECTORS = (
    partial(Collector, DEPLOYMENTS, REPLICA_SETS),
    partial(Collector, REPLICA_SETS, PODS),
    partial(Collector, PODS, CLAIMS),
)
