"""Saving a cluster, and loading a snapshot or a dump with each object's identity and status."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from fakecluster import builders
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.server import ApiServer
from fakecluster.cluster.instance import Instance, apply_all
from fakecluster.controllers.garbage_collector import ABSENT_OWNERS
from fakecluster.runtime.edits import owners_of, with_annotations
from fakecluster.schema.manifests import ManifestChecker
from fakecluster.schema.paths import Mismatch, Path, parse_path, spell
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_metadata
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.files.reader import read_file
from schedcore.inventory import crds
from schedcore.model.objects import Key, Obj, dig, key_of, name_of, uid_of
from schedcore.model.resources import CRDS, HOSTS, NAMESPACES
from schedcore.model.times import parse_timestamp, timestamp

log = logging.getLogger(__name__)

_KIND, _VERSION = "FakeClusterSnapshot", 1
_FIRST = (CRDS.kind, NAMESPACES.kind, "PriorityClass", "RuntimeClass", "ServiceAccount")
"""Other objects are refused without these."""


def encode(instance: Instance) -> bytes:
    server, items = instance.server, []
    for table in server.store.tables():
        served = next((each for each in server.catalog if each.table == table), None)
        if served is None:
            raise InputError(f"cannot save the cluster: it holds {table}, but serves no version of them")
        items += [served.resource.typed(served.load(record)) for record in server.store.records(table).values()]
    snapshot = {"kind": _KIND, "version": _VERSION, "time": timestamp(instance.context.clock.now()), "items": items}
    return msgspec.json.format(msgspec.json.encode(snapshot), indent=1)


class Item(NamedTuple):
    manifest: Located
    saved_at: float | None = None
    """For an object of a snapshot, which has passed validation before."""

    @property
    def was_stored(self) -> bool:
        return bool(dig(self.manifest.value, "metadata", "uid"))


def read(documents: Iterable[Located]) -> list[Item]:
    """In an order in which they can be written. Raises InputError."""
    items, checker = list(_items(documents)), ManifestChecker()
    for item in items:
        if not item.was_stored:
            checker.check(item.manifest)
    return sorted(items, key=lambda item: (*_FIRST, item.manifest.value["kind"]).index(item.manifest.value["kind"]))


def _items(documents: Iterable[Located]) -> Iterator[Item]:
    for document in documents:
        match document.value:
            case {"kind": kind, "version": version, "time": str(time), "items": list()} if (kind, version) == (
                _KIND,
                _VERSION,
            ):
                saved_at = _time(document["time"], time)
                yield from (Item(each, saved_at) for each in objects_in(document["items"]))
            case {"kind": kind} if kind == _KIND:
                raise document.nearest("version").error(
                    f"this release reads snapshots of version {_VERSION}, with time and items"
                )
            case _:
                yield from map(Item, objects_in([document]))


def _time(place: Located, text: str) -> float:
    try:
        return parse_timestamp(text)
    except ValueError as error:
        raise place.error(str(error)) from None


async def load(instance: Instance, items: Sequence[Item]) -> None:
    """All of them, or none. Nothing here yields, so no controller sees a part. Raises InputError."""
    await _write(instance.server.fork(), items)
    if uids := [uid_of(item.manifest.value) for item in items if item.was_stored]:
        instance.server.streams.reseed(str(uids))  # They may come from a cluster with our seed, which drew them.
    instance.context.clock.jump_to(await _write(instance.server, items))


async def _write(server: ApiServer, items: Sequence[Item]) -> float:
    """Returns the latest moment that the objects tell of."""
    owners = {uid_of(item.manifest.value) for item in items if item.was_stored}
    moments = [0.0]
    for item in items:
        if item.manifest.value["apiVersion"] == HOSTS.api_version and HOSTS.api_version not in server.catalog.versions:
            await apply_all(server.api, read_file(crds.PATH))
        if not item.was_stored:
            await apply_all(server.api, [item.manifest])
            continue
        served, obj = _checked(server, item)
        namespace = key_of(obj).namespace
        if namespace and not server.store.get(NAMESPACES.name, Key("", namespace)):
            await apply_all(server.api, [item.manifest.holding(builders.namespace(namespace))])
        absent = [each["uid"] for each in owners_of(obj) if each["uid"] not in owners]
        if absent and item.saved_at is None:
            obj = with_annotations(obj, {ABSENT_OWNERS: ",".join(absent)})
        created = obj["metadata"].setdefault("creationTimestamp", timestamp(0))
        moments.append(item.saved_at or _time(item.manifest, created))
        server.store.put(served.table, key_of(obj), served.strategy.to_storage(obj))
    return max(moments)


def _checked(server: ApiServer, item: Item) -> tuple[ServedResource, Obj]:
    manifest = item.manifest
    api_version, kind = manifest.value["apiVersion"], manifest.value["kind"]
    offered = server.catalog.versions.get(api_version, {}).values()
    served = next((each for each in offered if each.resource.kind == kind), None)
    if served is None:
        raise manifest["kind"].error(
            f'no matches for kind "{kind}" in version "{api_version}"; load its definition too'
        )
    unknown: list[Path] = []
    try:
        obj = served.conform(manifest.value, unknown)
    except Mismatch as error:
        raise manifest.nearest(*error.path).error(f"{kind} {error}") from None
    for path in unknown:  # A dump may come from a later Kubernetes.
        log.warning("%s", manifest.nearest(*path).error(f'{kind} has no field "{spell(path)}" here, so it is left out'))
    namespace = obj["metadata"].pop("namespace", "") or "default"
    if served.resource.namespaced:
        obj["metadata"]["namespace"] = namespace
    if not name_of(obj):
        raise manifest.nearest("metadata").error(f"the {kind} has a uid, but no name")
    if item.saved_at is None:
        served.strategy.default(obj)
        whole = Field(served.resource.typed(obj))
        validate_metadata(whole["metadata"], served.strategy.name_rule)
        served.strategy.validate_update(
            whole, obj, ""
        )  # Not as a new object, which may not have all that an old one has.
        for cause in whole.causes:
            raise manifest.nearest(*parse_path(cause.field)).error(f"{kind} {cause.field}: {cause.message}")
    return served, obj
