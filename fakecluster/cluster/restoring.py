"""Puts objects that some cluster has stored into a store, with their identity and their status."""

import logging
import re
from collections import Counter
from collections.abc import Container

from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.server import ApiServer
from fakecluster.cluster.snapshots import Item, defined_kinds
from fakecluster.controllers.garbage_collector import ABSENT_OWNERS
from fakecluster.errors import Cause
from fakecluster.kubelet.dumps import Dumped
from fakecluster.runtime.edits import owners_of, with_annotations
from fakecluster.schema import custom
from fakecluster.schema.manifests import no_such_field, no_such_kind
from fakecluster.schema.paths import Mismatch, Path, parse_path, spell
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_metadata
from schedcore.files.documents import Located
from schedcore.model.objects import Key, Obj, key_of, name_of
from schedcore.model.resources import HOSTS, Resource
from schedcore.model.times import parse_timestamp, timestamp

log = logging.getLogger(__name__)

_EPOCH = timestamp(0)
_CHOICE = re.compile(r"(\.operator|\.effect|\.type|Policy|Strategy)$")
"""For some of these fields, Kubernetes calls an unknown choice invalid, and not unsupported."""


def served_as(server: ApiServer, manifest: Located) -> ServedResource | None:
    offered, kind = server.catalog.versions.get(manifest.value["apiVersion"], {}), manifest.value["kind"]
    if (likely := offered.get(f"{kind.lower()}s")) and likely.resource.kind == kind:
        return likely
    return next((each for each in offered.values() if each.resource.kind == kind), None)


class Restorer:
    """An object of a snapshot must only fit its types. One of a dump must be valid, but for what may be newer."""

    def __init__(self, server: ApiServer, uids: Container[str]) -> None:
        self.latest = 0.0
        """The latest moment that the objects tell of."""
        self.dumped = Dumped()
        """The objects that are not from a snapshot."""
        self._server = server
        self._uids = uids
        self._defined: dict[tuple[str, str], Resource] = {}
        self._warnings: dict[str, Located] = {}
        self._repeats: Counter[str] = Counter()

    def restore(self, item: Item) -> Key:
        """Raises InputError."""
        manifest = item.manifest
        try:
            table, obj = self._from_dump(manifest) if item.saved_at is None else self._from_snapshot(item)
        except Mismatch as error:
            raise manifest.nearest(*error.path).error(f"{item.table or manifest.value['kind']} {error}") from None
        if not name_of(obj):
            raise manifest.nearest("metadata").error("the object has a uid, but no name")
        obj.pop("apiVersion", None)
        obj.pop("kind", None)
        created = obj["metadata"].setdefault("creationTimestamp", _EPOCH)
        self.latest = max(self.latest, item.saved_at or parse_timestamp(created))
        self._server.store.put(table, key := key_of(obj), obj, self._version_of(item))
        if item.saved_at is None:
            self.dumped.add(table, key, obj)
        return key

    def warn(self) -> None:
        """Once for each cause, since a dump from a later Kubernetes has the same in many objects."""
        for text, place in self._warnings.items():
            more = self._repeats[text] - 1
            log.warning("%s", place.error(f"{text} (and {more:,} more like it)" if more else text))

    def _version_of(self, item: Item) -> str:
        """A custom object keeps the version that it is given in, so that loading calls no conversion webhook."""
        served = None if item.table else served_as(self._server, item.manifest)
        if served and not served.conversion and (item.saved_at is None or not served.is_custom):
            return served.storage_version
        return "" if item.table else str(item.manifest.value["apiVersion"].rpartition("/")[2])

    def _from_snapshot(self, item: Item) -> tuple[str, Obj]:
        manifest = item.manifest
        if item.table:
            if any(each.table == item.table and not each.is_custom for each in self._server.catalog):
                raise manifest.error(f"orphans holds only custom objects, and {item.table} are built in")
            return item.table, _with_clean_metadata(manifest.value)
        if (served := served_as(self._server, manifest)) and not served.is_custom:
            obj = self._conformed(served, manifest, [])
            if "resourceVersion" not in obj["metadata"]:  # It was added by hand.
                served.strategy.default(obj)
                _count_generations(served, obj)
            return served.table, served.strategy.to_storage(obj)
        kind = manifest.value["apiVersion"].rpartition("/")[0], manifest.value["kind"]
        if kind not in self._defined:
            self._defined = defined_kinds(self._server)
        if kind not in self._defined:
            raise no_such_kind(manifest)
        return self._defined[kind].name, _placed(_with_clean_metadata(manifest.value), self._defined[kind])

    def _from_dump(self, manifest: Located) -> tuple[str, Obj]:
        if not (served := served_as(self._server, manifest)):
            raise no_such_kind(manifest)
        unknown: list[Path] = []
        obj = self._conformed(served, manifest, unknown)
        served.strategy.default(obj)
        whole = Field(served.resource.typed(obj))
        validate_metadata(whole["metadata"], served.strategy.name_rule)
        is_inventory = served.resource.group == HOSTS.group
        if is_inventory:  # People write these themselves, and a slip would change where pods may go.
            for path in unknown:
                raise no_such_field(manifest, served.schema, path)
            served.strategy.validate(whole)
        else:  # Not as a new object, which may not have all that an old one has.
            served.strategy.validate_update(whole, obj, "")
        for cause in whole.causes:
            path, text = parse_path(cause.field), f"{served.resource.kind} {cause.field}: {cause.message}"
            if is_inventory or not _may_be_newer(cause, whole.causes, unknown):
                raise manifest.nearest(*path).error(text)
            self._note(manifest, path, f"{text}. It may be from a later Kubernetes, so it is loaded as it is")
        _count_generations(served, obj)
        if absent := [each["uid"] for each in owners_of(obj) if each["uid"] not in self._uids]:
            obj = with_annotations(obj, {ABSENT_OWNERS: ",".join(absent)})
        return served.table, served.strategy.to_storage(obj)

    def _conformed(self, served: ServedResource, manifest: Located, unknown: list[Path]) -> Obj:
        obj = served.conform(manifest.value, unknown)
        for path in unknown:
            self._note(manifest, path, f'{served.resource.kind} has no field "{spell(path)}" here, so it is left out')
        return _placed(obj, served.resource)

    def _note(self, manifest: Located, path: Path, text: str) -> None:
        self._repeats[text] += 1
        self._warnings.setdefault(text, manifest.nearest(*path))


def _may_be_newer(cause: Cause, causes: list[Cause], dropped: list[Path]) -> bool:
    """Whether it may come from a choice that we do not know, or from a field that we left out."""
    blamed = parse_path(cause.field)
    if any(blamed in (path[:-1], path[:-2]) for path in dropped):  # The field was the one source of some value.
        return True
    choices = [parse_path(each.field) for each in causes if _is_unknown_choice(each)]
    is_near = any(blamed[: len(choice) - 1] == choice[:-1] or choice[: len(blamed)] == blamed for choice in choices)
    return is_near and cause.reason != "FieldValueRequired"


def _is_unknown_choice(cause: Cause) -> bool:
    is_invalid_choice = cause.reason == "FieldValueInvalid" and bool(_CHOICE.search(cause.field))
    return is_invalid_choice or cause.reason == "FieldValueNotSupported"


def _count_generations(served: ServedResource, obj: Obj) -> None:
    """Controllers rely on the generation, which pods lacked before Kubernetes 1.33."""
    if "generation" not in obj["metadata"] and served.strategy.generation_basis(obj) is not None:
        obj["metadata"]["generation"] = 1


def _with_clean_metadata(obj: Obj) -> Obj:
    """A custom object stays whole, whatever its schema has become."""
    return obj | custom.conform({"metadata": obj.get("metadata")}, {}, [])


def _placed(obj: Obj, resource: Resource) -> Obj:
    namespace = obj["metadata"].pop("namespace", "") or "default"
    if resource.namespaced:
        obj["metadata"]["namespace"] = namespace
    return obj
