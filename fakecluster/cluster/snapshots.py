"""The snapshot file: every object as it is stored, and the time. Every cluster has the default roles, so a
snapshot holds only those that were changed.
"""

import logging
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import msgspec

from fakecluster.apiserver.kinds.apiextensions.lifecycle import is_established, stored_resource
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.lister import StoreLister
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.files.reader import MAX_JSON_BYTES
from schedcore.model.objects import dig
from schedcore.model.resources import CRDS, Resource
from schedcore.model.times import parse_timestamp, timestamp

log = logging.getLogger(__name__)

_KIND, _VERSION = "FakeClusterSnapshot", 1


class Item(NamedTuple):
    manifest: Located
    saved_at: float | None = None
    """Set for an object of a snapshot, which has passed validation before."""
    table: str | None = None
    """Set for a custom object that has outlived its definition, and so has no kind."""

    @property
    def was_stored(self) -> bool:
        return bool(self.table or dig(self.manifest.value, "metadata", "uid"))


def defined_kinds(server: ApiServer) -> dict[tuple[str, str], Resource]:
    """For each group and kind that a definition adds, the version that is stored. It need not be served."""
    resources = (stored_resource(each) for each in StoreLister(server.store).all(CRDS) if is_established(each))
    return {(resource.group, resource.kind): resource for resource in resources}


def encode(server: ApiServer, now: float) -> bytes:
    """One object a line. Nothing is decoded, so a definition that has changed since takes nothing from its objects."""
    resources = {resource.name: resource for resource in defined_kinds(server).values()}
    resources |= {each.table: each.strategy.stored_as or each.resource for each in server.catalog if not each.is_custom}
    items: list[msgspec.Raw] = []
    orphans: dict[str, list[msgspec.Raw]] = {}
    for table in server.store.tables():
        records = server.store.written(table)
        if resource := resources.get(table):
            items += (msgspec.Raw(b"\n%b,%b" % (_head(resource, each.version), each.data[1:])) for each in records)
        else:
            orphans[table] = [msgspec.Raw(b"\n" + record.data) for record in records]
    snapshot = {"kind": _KIND, "version": _VERSION, "time": timestamp(now), "items": items}
    data = msgspec.json.encode(snapshot | ({"orphans": orphans} if orphans else {})) + b"\n"
    if len(data) > MAX_JSON_BYTES:
        log.warning("the snapshot is over the limit of %d MiB, so split its items to load it", MAX_JSON_BYTES >> 20)
    return data


@lru_cache(maxsize=16)
def _head(resource: Resource, version: str) -> bytes:
    api_version = f"{resource.group}/{version}" if version else resource.api_version
    return msgspec.json.encode({"apiVersion": api_version, "kind": resource.kind})[:-1]


def items_in(documents: Iterable[Located]) -> Iterator[Item]:
    """The objects of snapshots and of other documents. Raises InputError."""
    for document in documents:
        if "kind" in document and document.value["kind"] == _KIND:
            yield from _saved_in(document)
        else:
            yield from map(Item, objects_in([document]))


def _saved_in(snapshot: Located) -> Iterator[Item]:
    value = snapshot.value
    if (value.get("version"), type(value.get("time")), type(value.get("items"))) != (_VERSION, str, list):
        raise snapshot.nearest("version").error(
            f"this release reads snapshots of version {_VERSION}, with time and items"
        )
    try:
        saved_at = parse_timestamp(value["time"])
    except ValueError as error:
        raise snapshot["time"].error(str(error)) from None
    try:
        orphans = msgspec.convert(value.get("orphans", {}), dict[str, list[dict[str, object]]])
    except msgspec.ValidationError:
        raise snapshot["orphans"].error("orphans must hold a list of objects for each resource") from None
    yield from (Item(each, saved_at) for each in objects_in(snapshot["items"]))
    yield from (Item(each, saved_at, table) for table in orphans for each in snapshot["orphans"][table])
