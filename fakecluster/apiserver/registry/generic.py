"""Admits, validates and stores objects that are already decoded. Every write ends here."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from fakecluster import errors
from fakecluster.apiserver.fieldmanager.manager import differ_only_in_times
from fakecluster.apiserver.kinds.strategy import Attributes, name_suffix, new_uid
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.apiserver.storage.records import Record
from fakecluster.apiserver.storage.store import Store
from fakecluster.apiserver.storage.view import StoreView
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_metadata, validate_metadata_update
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj, is_deleting, key_of, name_of, uid_of
from schedcore.model.resources import NAMESPACES
from schedcore.model.times import timestamp

MAX_OBJECT_BYTES = 3 * 2**19
"""etcd's default limit."""
SET_BY_SERVER = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink")
_MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"


@dataclass(frozen=True)
class Registry:
    """Methods take and give objects as the request's version shows them, and raise ApiError."""

    store: Store
    now: Callable[[], float]
    rng: random.Random
    service_accounts: bool
    send: Callable[[str, str, Obj | None], Obj]

    @cached_property
    def view(self) -> StoreView:
        return StoreView(self.store)

    def call(self, request: RoutedRequest) -> Attributes:
        about = request.subresource, _is_dry_run(request), request.warnings
        return Attributes(self.view, timestamp(self.now()), self.rng, *about, self.service_accounts, self.send)

    def find(self, request: RoutedRequest) -> Record | None:
        return self.store.get(request.served.table, request.key)

    def get(self, request: RoutedRequest) -> Record:
        record = self.find(request)
        if record is None:
            raise errors.not_found(request.served.resource, request.key.name)
        return record

    def create(self, request: RoutedRequest, obj: Obj) -> Obj:
        served, kind, call = request.served, request.served.kind, self.call(request)
        self._require_namespace(request, obj)
        if served.has_status and not kind.keeps_status_on_create and (served.is_custom or obj.get("status") != {}):
            obj = {name: value for name, value in obj.items() if name != "status"}
            obj = obj if served.is_custom else served.conform(obj, [])
            kind.default(obj)
        metadata = obj["metadata"]
        for name in SET_BY_SERVER:
            metadata.pop(name, None)
        metadata["uid"] = new_uid(self.rng)
        metadata["creationTimestamp"] = call.now
        if not metadata.get("name") and metadata.get("generateName"):
            metadata["name"] = self._free_name(request, metadata["generateName"])
        kind.admit(obj, call)
        if kind.generation_basis(obj) is not None:
            obj["metadata"]["generation"] = 1
        self._validate(request, obj, None)
        kind.confirm(obj, None, call)
        request.warnings.extend(kind.warnings(obj, None))
        if obj["metadata"].get("resourceVersion", "0") != "0" and not _is_dry_run(request):
            raise ApiError(500, "", "resourceVersion should not be set on objects to be created")
        if namesake := self.store.get(served.table, key_of(obj)):
            raise errors.already_exists(served.resource, name_of(obj), is_deleting(namesake.load()))
        return self.put(request, obj, None)

    def update(self, request: RoutedRequest, obj: Obj, old: Obj) -> Obj:
        """`obj` may come to share parts with `old`."""
        kind, call = request.served.kind, self.call(request)
        _check_identity(request, obj, old)
        obj = _within_reach(request, obj, old)
        metadata, before = obj["metadata"], old["metadata"]
        for name in ("resourceVersion", "generation", "creationTimestamp", "selfLink"):
            metadata.pop(name, None)
        obj["metadata"] = {name: before[name] for name in (*SET_BY_SERVER, "generation") if name in before} | metadata
        obj["metadata"] |= {name: before[name] for name in ("resourceVersion", "deletionTimestamp") if name in before}
        kind.admit_update(obj, old, call)
        if request.subresource != "status" and kind.generation_basis(obj) != kind.generation_basis(old):
            obj["metadata"]["generation"] = before.get("generation", 0) + 1
        self._validate(request, obj, old)
        kind.confirm(obj, old, call)
        if not request.subresource:
            request.warnings.extend(kind.warnings(obj, old))
        if is_deleting(obj) and not obj["metadata"].get("deletionGracePeriodSeconds") and not kind.is_held(obj):
            self.remove(request, old)
            return obj
        return self.put(request, obj, old)

    def put(self, request: RoutedRequest, obj: Obj, old: Obj | None) -> Obj:
        """Store without any check. A write that changes nothing makes no revision."""
        if old is not None and differ_only_in_times(obj, old):
            return old
        if _is_dry_run(request):
            return obj
        served = request.served
        stored = served.kind.to_storage(obj)
        if len(request.message.body) > 2**16 and len(msgspec.json.encode(stored)) > MAX_OBJECT_BYTES:
            raise ApiError(413, "RequestEntityTooLarge", "etcdserver: request is too large")
        record = self.store.put(served.table, key_of(obj), stored)
        obj["metadata"]["resourceVersion"] = str(record.revision)
        served.kind.after_write(obj, old, self.call(request))
        return served.load(record) if served.kind.stored_as else obj

    def remove(self, request: RoutedRequest, old: Obj) -> int:
        """Returns the revision of the removal."""
        if _is_dry_run(request):
            return int(old["metadata"]["resourceVersion"])
        self.store.delete(request.served.table, key_of(old))
        revision = self.store.revision
        request.served.kind.after_write(None, old, self.call(request))
        return revision

    def _free_name(self, request: RoutedRequest, prefix: str) -> str:
        while True:
            name = prefix[:58] + name_suffix(self.rng)
            if not self.store.get(request.served.table, Key(request.key.namespace, name)):
                return name

    def _require_namespace(self, request: RoutedRequest, obj: Obj) -> None:
        home = request.key.namespace
        if not home:
            return
        namespace = self.view.get(NAMESPACES, Key("", home))
        if namespace is None:
            raise errors.not_found(NAMESPACES, home)
        if is_deleting(namespace):
            name = name_of(obj) or obj["metadata"].get("generateName", "Unknown")
            why = f"unable to create new content in namespace {home} because it is being terminated"
            cause = errors.Cause("metadata.namespace", "NamespaceTerminating", f"namespace {home} is being terminated")
            raise errors.forbidden(request.served.resource, name, why, cause)

    def _validate(self, request: RoutedRequest, obj: Obj, old: Obj | None) -> None:
        resource, kind = request.served.resource, request.served.kind
        root = Field(resource.typed(obj))
        validate_metadata(root["metadata"], kind.name_rule)
        if old is None:
            kind.validate(root)
        else:
            validate_metadata_update(root["metadata"], old["metadata"])
            kind.validate_update(root, old, request.subresource)
        if root.causes:
            raise errors.invalid(kind.stored_as or resource, name_of(obj), root.causes)


def _is_dry_run(request: RoutedRequest) -> bool:
    return "dryRun" in request.query


def check_preconditions(request: RoutedRequest, obj: Obj, expected: Obj) -> None:
    for field, title in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        found = obj["metadata"][field]
        if expected.get(field, found) != found:
            why = f"Precondition failed: {title} in precondition: {expected[field]}, {title} in object meta: {found}"
            raise errors.conflict(request.served.resource, request.key.name, why)


def _check_identity(request: RoutedRequest, obj: Obj, old: Obj) -> None:
    resource, name = request.served.resource, request.key.name
    if request.verb == "update" and uid_of(obj):
        check_preconditions(request, old, {"uid": uid_of(obj)})
    revision = obj["metadata"].get("resourceVersion", "0")
    if revision == "0" and request.served.kind.updates_need_revision:
        field = Field(0, "metadata.resourceVersion")
        field.invalid("must be specified for an update")
        raise errors.invalid_kind(resource.plural, name, field.causes, resource.group)
    if revision not in ("0", old["metadata"]["resourceVersion"]):
        raise errors.conflict(resource, name, _MODIFIED)


def _within_reach(request: RoutedRequest, obj: Obj, old: Obj) -> Obj:
    """`obj`, with the old values wherever this route may not write."""
    for *parents, name in request.served.kind.reset_fields(request.subresource, request.served.has_status, obj | old):
        target, source = obj, old
        for step in parents:
            target, source = target[step], source[step]
        if name in source:
            target[name] = source[name]
        else:
            target.pop(name, None)
    return obj
