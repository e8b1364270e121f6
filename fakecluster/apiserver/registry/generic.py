"""Takes a decoded object through admission and its strategy into the store. As `registry/generic/registry`."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import msgspec

from fakecluster import errors
from fakecluster.apiserver.admission.chain import Chain
from fakecluster.apiserver.attributes import Attributes, Operation, Reservations
from fakecluster.apiserver.auth.components import COMPONENT_USERS, acting_on
from fakecluster.apiserver.fieldmanager.manager import differ_only_in_times
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.conversion import Converter
from fakecluster.apiserver.registry.follow_ups import FollowUps
from fakecluster.apiserver.registry.preparation import before_create, before_update, check_preconditions
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.apiserver.storage.records import Record
from fakecluster.apiserver.storage.store import Conflict, Store, TooLarge
from fakecluster.apiserver.webhook.client import WebhookClient
from fakecluster.runtime.outbound import Outbound
from fakecluster.runtime.randomness import RandomStreams
from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Obj, is_deleting, key_of, revision_of, uid_of
from schedcore.model.times import parse_duration, timestamp

_REQUEST_SECONDS = 34
"""The time-out that a real server gives a write."""
_Result = TypeVar("_Result")


async def until_committed(attempt: Callable[[], Awaitable[_Result]]) -> _Result:
    """Start again from the stored object whenever another write came first. As `GuaranteedUpdate`."""
    deadline = time.monotonic() + _REQUEST_SECONDS
    while True:
        try:
            return await attempt()
        except Conflict:
            if time.monotonic() > deadline:
                raise errors.timed_out() from None


class Registry:
    """Methods take and give objects as the request's version shows them, and raise ApiError.

    Those that write raise Conflict if the stored object is no longer `old`, so run them in `until_committed`.
    """

    def __init__(
        self,
        store: Store,
        now: Callable[[], float],
        streams: RandomStreams,
        admission: Chain,
        catalog: Catalog,
        outbound: Outbound,
        loopback: Api,
    ) -> None:
        self.store = store
        self.lister = StoreLister(store)
        self.now = now
        self.admission = admission
        self._webhooks = WebhookClient(outbound, self.lister)
        self.converter = Converter(catalog, self._webhooks)
        self.loopback = loopback
        """For the server's own requests."""
        self._streams = streams
        self._follow_ups = FollowUps(loopback)
        self.reserved: set[str] = set()
        """The addresses and ports that are allocated to objects which still wait in admission."""

    def attributes(self, request: RoutedRequest, operation: Operation, obj: Obj, old: Obj | None = None) -> Attributes:
        return Attributes(
            operation,
            request.served.resource,
            request.subresource,
            request.key,
            acting_on(request.raw.user, old or obj),
            obj,
            old,
            request.is_dry_run,
            request.warnings,
            self.lister,
            timestamp(self.now()),
            self._streams[_stream_of(request)],
            Reservations(self.reserved),
            request,
            self.converter,
            self._webhooks,
            time.monotonic() + _seconds_for(request),
        )

    def find(self, request: RoutedRequest) -> Record | None:
        return self.store.get(request.served.table, request.key)

    def get(self, request: RoutedRequest) -> Record:
        record = self.find(request)
        if record is None:
            raise errors.not_found(request.served.resource, request.key.name)
        return record

    async def read(self, request: RoutedRequest) -> Record:
        """As `get`, for a resource that may have a conversion webhook."""
        return await self.converter.one_from_storage(request, self.get(request))

    async def create(self, request: RoutedRequest, obj: Obj) -> Obj:
        """Raises Conflict if the name is taken."""
        attributes = self.attributes(request, "CREATE", obj)
        await self.admission.mutate(attributes)
        try:
            obj = attributes.obj = await before_create(request, attributes.obj, attributes)
            await self.admission.validate(attributes)
            request.served.strategy.default_on_read(obj, None)
            if obj["metadata"].get("resourceVersion", "0") != "0" and not request.is_dry_run:
                raise ApiError(500, "", "resourceVersion should not be set on objects to be created")
            return await self.commit(request, obj, None, attributes)
        finally:
            attributes.reservations.release()

    async def update(
        self, request: RoutedRequest, obj: Obj, old: Obj, as_admitted: Callable[[Obj], Obj] | None = None
    ) -> Obj:
        """Update an object.

        A subresource with a kind of its own, such as `scale`, runs mutating admission itself. It passes `as_admitted`,
        which converts the object to that kind for validating admission.
        """
        strategy, attributes = request.served.strategy, self.attributes(request, "UPDATE", obj, old)
        if request.verb == "update" and uid_of(obj):
            check_preconditions(request, old, {"uid": uid_of(obj)})
        if as_admitted is None:
            await self.admission.mutate(attributes)
        try:
            obj = attributes.obj = await before_update(request, attributes.obj, old, attributes)
            await self.admission.validate(
                replace(attributes, obj=as_admitted(obj), old=as_admitted(old)) if as_admitted else attributes
            )
            strategy.default_on_read(obj, old)
            metadata = obj["metadata"]
            if is_deleting(obj) and not metadata.get("deletionGracePeriodSeconds") and not strategy.has_finalizers(obj):
                await self.remove(request, old, attributes)
                return obj
            return await self.commit(request, obj, old, attributes)
        finally:
            attributes.reservations.release()

    async def commit(self, request: RoutedRequest, obj: Obj, old: Obj | None, attributes: Attributes) -> Obj:
        """`write` after its prerequisites, and then the follow-up requests if anything was stored."""
        served = request.served
        stored = await self.converter.to_storage(request, obj) if served.conversion else None
        if attributes.prerequisites:
            await self._follow_ups.create(attributes.prerequisites)
        revision = self.store.revision
        try:
            written = self.write(request, obj, old, attributes, stored)
        except (ApiError, Conflict):
            await self._follow_ups.delete(attributes.prerequisites)
            raise
        if self.store.revision != revision:
            await self._follow_up(request, obj, old, attributes)
        if stored is None or written is old:
            return written
        record = Record(0, msgspec.json.encode(stored), served.storage_version)
        return served.load(await self.converter.one_from_storage(request, record))

    def write(
        self,
        request: RoutedRequest,
        obj: Obj,
        old: Obj | None,
        attributes: Attributes | None = None,
        stored: Obj | None = None,
    ) -> Obj:
        """Store the object, with no check. A write that changes nothing makes no revision.

        With a conversion webhook, `stored` must be the object in its storage version.
        """
        served, key = request.served, key_of(obj)
        expected = revision_of(old) if old else None
        if old and differ_only_in_times(obj, old):
            record = self.store.expect(served.table, key, expected)
            if record and record.version in ("", served.storage_version):  # Otherwise the write migrates it.
                return old
        if request.is_dry_run:
            self.store.expect(served.table, key, expected)
            return obj
        companions = [each for plan in attributes.companions for each in plan()] if attributes else ()
        try:
            record = self.store.swap(
                served.table, key, expected, stored or served.strategy.to_storage(obj), served.storage_version
            )
        except TooLarge:
            raise ApiError(500, "", "etcdserver: request is too large") from None
        for resource, companion in companions:
            self.store.put(resource.name, key_of(companion), companion)
        obj["metadata"]["resourceVersion"] = str(record.revision)
        return served.load(record) if served.strategy.stored_as else obj

    async def remove(self, request: RoutedRequest, old: Obj, attributes: Attributes) -> int:
        """Returns the revision of the removal."""
        self.store.expect(request.served.table, key_of(old), revision_of(old))
        if request.is_dry_run:
            return revision_of(old)
        self.store.delete(request.served.table, key_of(old))
        revision = self.store.revision
        await self._follow_up(request, None, old, attributes)
        return revision

    async def _follow_up(
        self, request: RoutedRequest, obj: Obj | None, old: Obj | None, attributes: Attributes
    ) -> None:
        strategy = request.served.strategy
        await self._follow_ups.run(
            lambda: chain(strategy.follow_ups(obj, old, attributes), self.admission.follow_ups(attributes))
        )


def _seconds_for(request: RoutedRequest) -> float:
    """A client may ask for less time than the server gives."""
    if "timeout" in request.query:
        with suppress(ValueError):
            return min(parse_duration(request.query["timeout"]) or _REQUEST_SECONDS, _REQUEST_SECONDS)
    return _REQUEST_SECONDS


def _stream_of(request: RoutedRequest) -> str:
    """Names, UIDs and addresses are drawn from a stream for each writer and resource, and dry runs from another."""
    if request.is_dry_run:
        return "dry run"
    user = request.raw.user
    return f"{request.raw.agent if user in COMPONENT_USERS else user.username}/{request.served.table}"
