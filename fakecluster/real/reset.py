"""Returns a real control plane to the state that it started in, which is quicker than starting another."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeAlias

from fakecluster.controllers.role_aggregation import AGGREGATOR
from fakecluster.real.plane import USER_AGENT
from schedcore.kube.api import Api, ApiError
from schedcore.kube.discovery import all_resources
from schedcore.model.objects import Obj, dig, key_of, uid_of
from schedcore.model.resources import CRDS, NAMESPACES, ROLES, Resource

Ignored: TypeAlias = Callable[[Resource, Obj], bool]

_SECONDS = 30
_REMOVED_LAST = (NAMESPACES.kind, CRDS.kind, "APIService")
"""The first two go once they are seen to be empty. The server keeps an APIService for as long as its definition."""


def _nothing(resource: Resource, obj: Obj) -> bool:
    return False


class Baseline:
    def __init__(self, api: Api, writes: dict[str, list[Obj]], ignored: Ignored = _nothing) -> None:
        self._api = api
        self.writes = writes
        """For the UID of each object that was there, what we had written to it."""
        self._ignored = ignored

    @classmethod
    async def take(cls, api: Api, ignored: Ignored = _nothing) -> Self:
        """Objects that are `ignored` may come and go."""
        objects = (obj for resource, obj in await _everything(api, ignored) if resource.plural != "events")
        return cls(api, {uid_of(obj): _lasting_writes(obj) for obj in objects}, ignored)

    async def restore(self) -> bool:
        """Delete all that was added since. False if the plane is not then as it was, and must be replaced."""
        deadline = time.monotonic() + _SECONDS
        while time.monotonic() < deadline:
            objects = await _everything(self._api, self._ignored)
            added = [(resource, obj) for resource, obj in objects if self._is_added(obj)]
            if not added:
                present = {uid_of(obj): _lasting_writes(obj) for _, obj in objects}
                return all(present.get(uid) == writes for uid, writes in self.writes.items())
            contents = [entry for entry in added if entry[0].kind not in _REMOVED_LAST]
            for resource, obj in added:
                if resource == NAMESPACES:  # This stops controllers from refilling it.
                    await self._remove(resource, obj, finalize=not contents)
            await asyncio.gather(*(self._remove(*entry) for entry in contents or added if entry[0] != NAMESPACES))
        return False

    def _is_added(self, obj: Obj) -> bool:
        # The API server makes a few objects of its own shortly after it reports ready.
        managers = {entry["manager"] for entry in dig(obj, "metadata", "managedFields") or ()}
        housekeeping = managers == {"kube-apiserver"} and key_of(obj).namespace == "kube-system"
        return uid_of(obj) not in self.writes and not housekeeping

    async def _remove(self, resource: Resource, obj: Obj, finalize: bool = False) -> None:
        with suppress(ApiError):  # A controller may get there first. The next round shows what is left.
            await self._api.delete(resource, obj, gracePeriodSeconds=0, propagationPolicy="Background")
            if resource != CRDS and dig(obj, "metadata", "finalizers"):
                await self._api.patch(resource, key_of(obj), {"metadata": {"finalizers": None}})
            if finalize:  # The namespace controller would wait five seconds first.
                await self._api.update(resource, await self._api.get(resource, key_of(obj)) | {"spec": {}}, "finalize")


def _lasting_writes(obj: Obj) -> list[Obj]:
    """Any client's change to a default role or to a namespace's labels would decide what the next test may do."""
    if obj["apiVersion"] != ROLES.api_version and obj["kind"] != NAMESPACES.kind:
        return our_writes(obj)
    return [entry for entry in dig(obj, "metadata", "managedFields") or () if entry["manager"] != AGGREGATOR]


def our_writes(obj: Obj) -> list[Obj]:
    return [entry for entry in dig(obj, "metadata", "managedFields") or () if entry["manager"] == USER_AGENT]


async def _everything(api: Api, ignored: Ignored) -> list[tuple[Resource, Obj]]:
    async def objects_of(resource: Resource) -> list[tuple[Resource, Obj]]:
        try:
            return [(resource, obj) for obj in await api.list(resource)]
        except ApiError as error:
            if error.code != 404:  # Its definition has just gone.
                raise
            return []

    listings = await asyncio.gather(*map(objects_of, await all_resources(api, "delete")))
    return [entry for listing in listings for entry in listing if not ignored(*entry)]
