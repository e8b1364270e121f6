"""Create, update, patch, bind and delete: decode, admit, validate, store."""

import random
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace

import msgspec

from fakecluster import refusals
from fakecluster.api import patches, reads
from fakecluster.api.request import Reply, Request
from fakecluster.api.selection import Selection
from fakecluster.kinds import names, pod
from fakecluster.refusals import Cause
from fakecluster.store.records import Record
from fakecluster.store.store import Store
from fakecluster.store.view import StoreView
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj, is_deleting, key_of, name_of, uid_of
from schedcore.model.resources import CRDS, NAMESPACES
from schedcore.model.times import parse_timestamp, timestamp

_NAME_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
_SET_BY_SERVER = (
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
)
_MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"


class Writer:
    def __init__(self, store: Store, now: Callable[[], float], rng: random.Random) -> None:
        self._store = store
        self._view = StoreView(store)
        self._now = now
        self._rng = rng

    def create(self, request: Request) -> Reply:
        served, kind = request.served, request.served.kind
        document = request.document()
        obj = request.conform(document)
        if served.has_status and "status" in document and not kind.keeps_status_on_create:
            obj.pop("status", None)
            obj = served.conform(obj, [])
        metadata, now = obj["metadata"], timestamp(self._now())
        if metadata.get("resourceVersion"):
            raise ApiError(500, "", "resourceVersion should not be set on objects to be created")
        for field in _SET_BY_SERVER:
            metadata.pop(field, None)
        if not metadata.get("name") and metadata.get("generateName"):
            self._generate_name(request, metadata)
        self._require_namespace(request, name_of(obj))
        kind.default(obj)
        kind.admit(obj, self._view, now)
        metadata |= {
            "uid": str(uuid.UUID(int=self._rng.getrandbits(128), version=4)),
            "creationTimestamp": now,
        }
        if kind.generation_basis(obj) is not None:
            metadata["generation"] = 1
        self._validate(request, obj, ())
        if self._store.get(served.table, key_of(obj)):
            raise refusals.already_exists(served.resource, name_of(obj))
        request.warnings += kind.warnings(obj)
        return request.reply(201, self._put(request, obj))

    def update(self, request: Request) -> Reply:
        obj = request.conform(request.document())
        record = reads.existing(self._store, request)
        if request.served.schema is None and not obj["metadata"].get("resourceVersion"):
            cause = refusals.invalid_value("metadata.resourceVersion", 0, "must be specified for an update")
            raise refusals.invalid(request.served.resource, request.key.name, [cause])
        return self._replace(request, obj, record)

    def patch(self, request: Request) -> Reply:
        record = reads.existing(self._store, request)
        current = request.served.resource.typed(record.load())
        return self._replace(request, request.conform(patches.patched(request, current), patched=True), record)

    def bind(self, request: Request) -> Reply:
        binding = request.message("Binding")
        if name_of(binding) != request.key.name:
            raise refusals.bad_request("name in URL does not match name in Binding object")
        obj = reads.existing(self._store, request).load()
        _check_preconditions(request, obj, binding["metadata"])
        pod.bind(obj, binding, timestamp(self._now()))
        self._put(request, obj)
        return _success(201, {"code": 201})

    def delete(self, request: Request) -> Reply:
        served = request.served
        options = _delete_options(request)
        if options.get("dryRun"):
            request = replace(request, query={"dryRun": options["dryRun"][0]})
        record = reads.existing(self._store, request)
        old, obj = record.load(), record.load()
        _check_preconditions(request, old, options.get("preconditions", {}))
        self._mark_deleted(obj, served.kind.begin_deletion(obj, options.get("gracePeriodSeconds")))
        stored = self._commit(request, obj, old)
        if served.kind.returns_deleted_object or not _is_gone(request, obj):
            return request.reply(200, stored)
        return _success(200, {"details": refusals.details(served.resource, name_of(obj)) | {"uid": uid_of(obj)}})

    def delete_collection(self, request: Request) -> Reply:
        listing = reads.list_objects(self._store, replace(request, query={**request.query, "limit": ""}))
        for key, _ in list(reads.selected(self._store.records(request.served.table), Selection.of(request))):
            self.delete(replace(request, key=key))
        return listing

    def _generate_name(self, request: Request, metadata: Obj) -> None:
        while True:
            metadata["name"] = metadata["generateName"][:58] + "".join(self._rng.choices(_NAME_ALPHABET, k=5))
            if not self._store.get(request.served.table, Key(request.key.namespace, metadata["name"])):
                return

    def _require_namespace(self, request: Request, name: str) -> None:
        if home := request.key.namespace:
            namespace = self._view.get(NAMESPACES, Key("", home))
            if namespace is None:
                raise refusals.not_found(NAMESPACES, home)
            if is_deleting(namespace):
                why = f"unable to create new content in namespace {home} because it is being terminated"
                raise refusals.forbidden(request.served.resource, name, why)

    def _replace(self, request: Request, obj: Obj, record: Record) -> Reply:
        kind, old = request.served.kind, record.load()
        _check_preconditions(request, old, {"uid": uid_of(obj)})
        if obj["metadata"].get("resourceVersion", "") not in ("", old["metadata"]["resourceVersion"]):
            raise refusals.conflict(request.served.resource, request.key.name, _MODIFIED)
        obj = _within_reach(request, obj, record.load())
        metadata = {field: value for field, value in obj["metadata"].items() if field not in _SET_BY_SERVER}
        obj["metadata"] = metadata | {f: old["metadata"][f] for f in _SET_BY_SERVER if f in old["metadata"]}
        kind.default(obj)
        kind.admit_update(obj, old, request.subresource)
        if not request.subresource and kind.generation_basis(obj) != kind.generation_basis(old):
            obj["metadata"]["generation"] += 1
        self._validate(request, obj, [*kind.validate_update(obj, old), *_new_finalizers(obj, old)])
        return request.reply(200, self._commit(request, obj, old))

    def _validate(self, request: Request, obj: Obj, more: Iterable[Cause]) -> None:
        resource, kind = request.served.resource, request.served.kind
        if causes := [
            *names.validate_metadata(obj["metadata"], kind.name_rule),
            *kind.validate(resource.typed(obj)),
            *more,
        ]:
            raise refusals.invalid(resource, name_of(obj), causes)

    def _mark_deleted(self, obj: Obj, grace: int) -> None:
        """A second delete can shorten the grace period, but not lengthen it."""
        metadata = obj["metadata"]
        if is_deleting(obj):
            granted = metadata["deletionGracePeriodSeconds"]
            asked_at, grace = parse_timestamp(metadata["deletionTimestamp"]) - granted, min(grace, granted)
        else:
            asked_at = self._now()
            if "generation" in metadata:
                metadata["generation"] += 1
        metadata |= {
            "deletionTimestamp": timestamp(asked_at + min(grace, 2**32)),
            "deletionGracePeriodSeconds": grace,
        }

    def _commit(self, request: Request, obj: Obj, old: Obj) -> bytes:
        """Store a changed object, or remove it if nothing holds it any longer."""
        if not _is_gone(request, obj):
            return msgspec.json.encode(old) if obj == old else self._put(request, obj)
        if not _is_dry_run(request):
            if request.served.resource == CRDS:
                for key in list(self._store.records(request.key.name)):
                    self._store.delete(request.key.name, key)
            self._store.delete(request.served.table, request.key)
        return msgspec.json.encode(obj)

    def _put(self, request: Request, obj: Obj) -> bytes:
        if _is_dry_run(request):
            return msgspec.json.encode(obj)
        return self._store.put(request.served.table, key_of(obj), obj).data


def _within_reach(request: Request, obj: Obj, old: Obj) -> Obj:
    """`old`, with those parts of `obj` that this route may write."""
    if request.subresource == "status":
        base, source = old, obj
        if request.served.schema:  # The status route of a built-in kind writes metadata too.
            base = old | {"metadata": obj["metadata"]}
    elif request.served.has_status:
        base, source = obj, old
    else:
        return obj
    return {k: v for k, v in base.items() if k != "status"} | {k: v for k, v in source.items() if k == "status"}


def _new_finalizers(obj: Obj, old: Obj) -> Iterable[Cause]:
    added = [f for f in obj["metadata"].get("finalizers", ()) if f not in old["metadata"].get("finalizers", ())]
    if added and is_deleting(old):
        detail = f"no new finalizers can be added if the object is being deleted, found new finalizers {added}"
        yield refusals.forbidden_field("metadata.finalizers", detail)


def _is_gone(request: Request, obj: Obj) -> bool:
    return obj["metadata"].get("deletionGracePeriodSeconds") == 0 and not request.served.kind.is_held(obj)


def _is_dry_run(request: Request) -> bool:
    mode = request.query.get("dryRun")
    if mode not in (None, "All"):
        cause = refusals.unsupported_value("dryRun", mode, ["All"])
        raise refusals.invalid(request.served.resource, request.key.name, [cause])
    return mode is not None


def _check_preconditions(request: Request, obj: Obj, expected: Obj) -> None:
    for field, title in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        found = obj["metadata"][field]
        if expected.get(field, "") not in ("", found):
            why = f"{title} in precondition: {expected[field]}, {title} in object meta: {found}"
            raise refusals.conflict(request.served.resource, request.key.name, f"Precondition failed: {why}")


def _delete_options(request: Request) -> Obj:
    options = request.message("DeleteOptions") if request.body else {}
    if (grace := request.number("gracePeriodSeconds")) is not None:
        options.setdefault("gracePeriodSeconds", grace)
    orphan = options.get("orphanDependents") or request.flag("orphanDependents")
    policy = "Orphan" if orphan else options.get("propagationPolicy") or request.query.get("propagationPolicy")
    if policy not in (None, "Background"):
        raise refusals.not_modelled(f"propagationPolicy {policy}")
    return options


def _success(code: int, fields: Obj) -> Reply:
    status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}
    return Reply(code, msgspec.json.encode(status | fields))
