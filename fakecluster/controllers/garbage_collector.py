"""Deletes objects whose owners are gone, and carries out the orphan and foreground policies, for every resource.

As `pkg/controller/garbagecollector`. Its keys name the resource too, as kubectl does: `default/pods/web`.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from fakecluster.runtime.controller import Context, Controller, WatchAll
from fakecluster.runtime.edits import finalizers_of, owners_of, remove_finalizer, save, with_owners
from fakecluster.runtime.lookups import RESTMapper
from fakecluster.validation.metadata import FOREGROUND, ORPHAN
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, uid_of
from schedcore.model.resources import CRDS, Resource

ABSENT_OWNERS = "fakecluster.dev/absent-owners"
"""The UIDs of the owners that a dump left out. They are not gone, so they cause no collection."""


class _Owner(Enum):
    PRESENT = auto()
    GONE = auto()
    WAITING = auto()
    """It is being deleted in the foreground."""
    UNKNOWN = auto()
    """The reference cannot be followed, so the dependent is never collected."""


class GarbageCollector(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._mapper = RESTMapper(self.api, self.lister)
        self._dependents: dict[str, dict[Key, bool]] = {}
        """For an owner's UID: its dependents, and whether each blocks its deletion."""
        self._waiting: dict[str, Key] = {}
        self._gone: set[str] = set()
        """Owners that were seen to go and still have dependents. Their kind may have gone with them."""
        self._unresolved: dict[Key, None] = {}

    def watches(self) -> Iterable[WatchAll]:
        return [WatchAll(self._on_change)]

    def _on_change(self, resource: str, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        obj = new or old or {}
        if (before := owners_of(old)) != (after := owners_of(new)):
            yield from self._relink(_key(resource, obj), before, after)
        if new is None:
            self._waiting.pop(uid_of(obj), None)
            if dependents := self._dependents.get(uid_of(obj)):
                self._gone.add(uid_of(obj))
                yield from dependents
        elif is_deleting(new) and (policy := _policy(new)) != "Background":
            if policy == "Foreground" and uid_of(new) not in self._waiting:
                self._waiting[uid_of(new)] = _key(resource, new)
                yield from self._dependents.get(uid_of(new), ())
            yield _key(resource, new)
        if resource == CRDS.name:
            unresolved, self._unresolved = self._unresolved, {}
            yield from unresolved

    def _relink(self, key: Key, before: list[Obj], after: list[Obj]) -> Iterator[Key]:
        kept = {reference["uid"]: bool(reference.get("blockOwnerDeletion")) for reference in after}
        for uid, blocks in kept.items():
            self._dependents.setdefault(uid, {})[key] = blocks
        for uid in dict.fromkeys(reference["uid"] for reference in before):
            if uid not in kept:
                del self._dependents[uid][key]
            if not self._dependents[uid]:
                del self._dependents[uid]
                self._gone.discard(uid)
            if uid in self._waiting:
                yield self._waiting[uid]
        if after:
            yield key

    async def reconcile(self, key: Key) -> None:
        found = await self._load(key)
        if found is None:
            return
        resource, obj = found
        dependents = self._dependents.get(uid_of(obj), {})
        if not is_deleting(obj):
            await self._collect(key, resource, obj)
        elif _policy(obj) == "Orphan":
            for dependent in list(dependents):
                await self._orphan(dependent, uid_of(obj))
            await remove_finalizer(self.api, resource, obj, ORPHAN)
        elif _policy(obj) == "Foreground" and not any(dependents.values()):
            await remove_finalizer(self.api, resource, obj, FOREGROUND)

    async def _load(self, key: Key) -> tuple[Resource, Obj] | None:
        resource_name, _, name = key.name.partition("/")
        resource = await self._mapper.named(resource_name)
        obj = self.lister.get(resource, Key(key.namespace, name)) if resource else None
        return (resource, obj) if resource and obj else None

    async def _orphan(self, dependent: Key, uid: str) -> None:
        if found := await self._load(dependent):
            resource, obj = found
            await save(
                self.api, resource, obj, with_owners(obj, [each for each in owners_of(obj) if each["uid"] != uid])
            )

    async def _collect(self, key: Key, resource: Resource, obj: Obj) -> None:
        references = owners_of(obj)
        states = [await self._state_of(reference, key.namespace) for reference in references]
        absent = annotations_of(obj).get(ABSENT_OWNERS, "").split(",")
        if _Owner.UNKNOWN in states or any(reference["uid"] in absent for reference in references):
            self._unresolved[key] = None
        elif _Owner.PRESENT in states:
            present = [
                reference for reference, state in zip(references, states, strict=True) if state is _Owner.PRESENT
            ]
            await save(self.api, resource, obj, with_owners(obj, present))
        elif _Owner.WAITING in states and (dependents := self._dependents.get(uid_of(obj))):
            if any(waiting in dependents for waiting in self._waiting.values()):  # A cycle would wait for ever.
                unblocked = [reference | {"blockOwnerDeletion": False} for reference in references]
                await save(self.api, resource, obj, with_owners(obj, unblocked))
            await self.api.delete(resource, obj, propagationPolicy="Foreground")
        elif states:
            await self.api.delete(resource, obj, propagationPolicy=_policy(obj))

    async def _state_of(self, reference: Obj, namespace: str) -> _Owner:
        resource = await self._mapper.of_reference(reference)
        if resource is None:
            return _Owner.GONE if reference["uid"] in self._gone else _Owner.UNKNOWN
        if resource.namespaced and not namespace:
            return _Owner.UNKNOWN
        owner = self.lister.get(resource, Key(namespace if resource.namespaced else "", reference["name"]))
        if owner is None or uid_of(owner) != reference["uid"]:
            return _Owner.GONE
        return _Owner.WAITING if is_deleting(owner) and _policy(owner) == "Foreground" else _Owner.PRESENT


def _key(resource: str, obj: Obj) -> Key:
    namespace, name = key_of(obj)
    return Key(namespace, f"{resource}/{name}")


def _policy(obj: Obj) -> str:
    finalizers = finalizers_of(obj)
    return "Orphan" if ORPHAN in finalizers else "Foreground" if FOREGROUND in finalizers else "Background"
