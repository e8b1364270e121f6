"""What a write does to the ownership of fields. As `sigs.k8s.io/structured-merge-diff/merge`."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce

import msgspec

from fakecluster.apiserver.fieldmanager import fieldsets, values
from fakecluster.apiserver.fieldmanager.fieldsets import FieldSet
from fakecluster.apiserver.fieldmanager.managed_fields import APPLY, UPDATE, Entry, ManagedFields, Owner
from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from fakecluster.apiserver.fieldmanager.versions import OtherVersions
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, annotations_of, dig

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_NO_TYPE = dict.fromkeys(("apiVersion", "kind"))
_UNOWNED = {
    "name",
    "namespace",
    "creationTimestamp",
    "selfLink",
    "uid",
    "generation",
    "managedFields",
    "resourceVersion",
}


@dataclass(slots=True)
class FieldManager:
    """Tracks the ownership of fields for one request."""

    schema: MergeSchema
    manager: str
    api_version: str
    subresource: str
    reset_fields: Iterable[tuple[str, ...]]
    """The fields that this endpoint cannot write. No manager gains them through it."""
    now: str
    blank: Obj
    """The object that a new one is compared with."""
    others: OtherVersions | None = None
    """Given if a webhook converts between the versions. Otherwise a field has the same path in all of them."""

    def update(self, old: Obj | None, new: Obj, takes_ownership: bool = True) -> None:
        """Set the managedFields of `new`, for any write but an apply."""
        if old is None and "managedFields" not in new["metadata"]:  # A plain create has only one owner to record.
            if written := self._changes(self.schema, self.blank, new).written:
                entry = Entry(self._owner(self.manager, UPDATE), written, self.now)
                new["metadata"]["managedFields"] = [entry.to_object()]
            return
        managed = self._managed_fields_for_update(old, new)
        # An object whose managedFields were cleared is not tracked again until somebody applies it.
        if old and not takes_ownership:
            managed.disown(self._changes_by_version(managed, old, new))
        elif old is None or managed.entries:
            self._record(managed, self._owner(self.manager, UPDATE), old or self.blank, new)
        _attach(new, managed)

    def apply(self, old: Obj | None, configuration: Obj, force: bool) -> Obj:
        """The object after the apply, not yet validated. The configuration must fit the schema. Raises ApiError."""
        live = old or self.blank
        managed, applier = ManagedFields(dig(live, "metadata", "managedFields") or ()), self._owner(self.manager, APPLY)
        if old and not managed.entries:
            self._record(managed, self._owner("before-first-apply", UPDATE), self.blank, old)
        previous = managed.entry_of(applier)
        claimed = self._without_reset_fields(values.fields_in(self.schema, _ownable(configuration)))
        others = [entry for entry in managed.entries.values() if entry is not previous]
        owned = reduce(fieldsets.union, (entry.fields for entry in others), claimed)
        # The metadata stays even if nobody owns any of it.
        new: Obj = values.merge(self.schema, live, configuration)
        given_up = self._in_own_version(previous, live)
        if self.others and fieldsets.difference(given_up, claimed):
            owned = reduce(fieldsets.union, (self._in_own_version(entry, live) for entry in others), claimed)
        new = values.prune(self.schema, new, given_up, {"f:metadata": {}} | owned)
        changes = self._changes_by_version(managed, live, new)
        if not force:
            taken_over = self._last_applied_fields(live)
            contested = {version: fieldsets.difference(each.written, taken_over) for version, each in changes.items()}
            _refuse_conflicts(
                {each.owner: fieldsets.intersection(each.fields, contested[each.owner.api_version]) for each in others}
            )
        managed.disown(changes)
        # Even the `creationTimestamp: null` of a generated manifest counts as a change here.
        is_changed = old is None or new | _NO_TYPE != live | _NO_TYPE
        managed.put(Entry(applier, claimed, self.now if is_changed else previous.time))
        new = {**new, "metadata": dict(new["metadata"] or {})}
        if self.manager == "kubectl" and LAST_APPLIED in annotations_of(new):
            new["metadata"]["annotations"] = annotations_of(new) | {LAST_APPLIED: self._as_last_applied(configuration)}
        _attach(new, managed)
        return new

    def _owner(self, manager: str, operation: str) -> Owner:
        return Owner(manager or "unknown", operation, self.api_version, self.subresource)

    def _managed_fields_for_update(self, old: Obj | None, new: Obj) -> ManagedFields:
        """A client may replace managedFields, or clear them with one empty entry, but not through a subresource."""
        stored, given = dig(old, "metadata", "managedFields") or [], new["metadata"].get("managedFields")
        if not self.subresource and given is not None and given != stored:
            if given in ([], [{}]):
                return ManagedFields()
            with suppress(ValueError, RecursionError):
                return ManagedFields.from_client(given)
        return ManagedFields(stored)

    def _record(self, managed: ManagedFields, updater: Owner, old: Obj, new: Obj) -> None:
        changes = self._changes_by_version(managed, old, new)
        managed.disown(changes)
        if written := changes[self.api_version].written:
            managed.put(Entry(updater, fieldsets.union(managed.entry_of(updater).fields, written), self.now))

    def _changes(self, schema: MergeSchema, old: Obj, new: Obj) -> values.Changes:
        written, removed = values.changes(schema, _ownable(old), _ownable(new))
        return values.Changes(self._without_reset_fields(written), self._without_reset_fields(removed))

    def _changes_by_version(self, managed: ManagedFields, old: Obj, new: Obj) -> dict[str, values.Changes]:
        """The changes in the request's version, and in that of each manager."""
        own, others = self._changes(self.schema, old, new), self.others
        changes = {self.api_version: own}
        for version in {owner.api_version for owner, _, _ in managed.entries.values()} - {self.api_version}:
            if others and version in others.schemas:
                both = (others.convert(each, self.api_version, version) for each in (old, new))
                changes[version] = self._changes(others.schemas[version], *both)
            else:
                changes[version] = own
        return changes

    def _in_own_version(self, entry: Entry, live: Obj) -> FieldSet:
        """A manager's fields in the request's version: those that go when they are taken away in the manager's."""
        version, others = entry.owner.api_version, self.others
        if not others or version == self.api_version or version not in others.schemas:
            return entry.fields
        there = others.convert(live, self.api_version, version)
        schema = others.schemas[version]
        kept = fieldsets.difference(values.fields_in(schema, there), entry.fields)
        rest = values.prune(schema, there, entry.fields, {"f:metadata": {}} | kept)
        without = others.convert(rest, version, self.api_version)
        return fieldsets.union(*self._changes(self.schema, live, without))

    def _without_reset_fields(self, fields: FieldSet) -> FieldSet:
        if not fields:
            return fields
        kept = fieldsets.without_subtrees(fields, _as_set(tuple(self.reset_fields)))
        if not kept.get("f:metadata"):
            kept.pop("f:metadata", None)
        return kept

    def _last_applied_fields(self, live: Obj) -> FieldSet:
        """The fields that a client-side `kubectl apply` set and nobody has changed since.

        A server-side apply by kubectl takes them over without a conflict.
        """
        try:
            last = msgspec.json.decode(annotations_of(live).get(LAST_APPLIED, ""), type=dict)
        except (ValueError, RecursionError):
            return {}
        if self.manager != "kubectl" or last.get("apiVersion") != self.api_version:
            return {}
        since = values.changes(self.schema, last, live)
        return fieldsets.difference(values.fields_in(self.schema, last), fieldsets.union(*since))

    def _as_last_applied(self, configuration: Obj) -> str:
        metadata = dict(configuration.get("metadata") or {})
        if LAST_APPLIED in annotations_of(configuration):
            metadata["annotations"] = {k: v for k, v in metadata["annotations"].items() if k != LAST_APPLIED}
        return msgspec.json.encode(configuration | {"metadata": metadata}, order="sorted").decode() + "\n"


def _ownable(obj: Obj) -> Obj:
    metadata = {name: value for name, value in (obj.get("metadata") or {}).items() if name not in _UNOWNED}
    ownable = obj | {"metadata": metadata}
    for name in _NO_TYPE:
        ownable.pop(name, None)
    return ownable


@lru_cache(maxsize=256)
def _as_set(paths: tuple[tuple[str, ...], ...]) -> FieldSet:
    return reduce(fieldsets.union, map(fieldsets.of_path, paths), {})


def _attach(obj: Obj, managed: ManagedFields) -> None:
    if entries := managed.to_list():
        obj["metadata"]["managedFields"] = entries
    else:
        obj["metadata"].pop("managedFields", None)


def _refuse_conflicts(conflicts: dict[Owner, FieldSet]) -> None:
    by_owner = {owner: list(fieldsets.paths(fields)) for owner, fields in sorted(conflicts.items()) if fields}
    causes = [
        {"reason": "FieldManagerConflict", "message": f"conflict with {owner}", "field": path}
        for owner, paths in by_owner.items()
        for path in paths
    ]
    if len(causes) == 1:
        text = f"1 conflict: {causes[0]['message']}: {causes[0]['field']}"
    else:
        lists = ("\n- ".join([f"conflicts with {owner}:", *paths]) for owner, paths in by_owner.items())
        text = f"{len(causes)} conflicts: " + "\n".join(lists)
    if causes:
        raise ApiError(409, "Conflict", f"Apply failed with {text}", {"causes": causes})


def differ_only_in_times(obj: Obj, old: Obj) -> bool:
    """Whether a write changes nothing but the timestamps in managedFields."""

    def timeless(each: Obj) -> tuple[Obj, dict[Owner, FieldSet]]:
        entries = ManagedFields(each["metadata"].get("managedFields", ())).entries.values()
        return each["metadata"] | {"managedFields": None}, {entry.owner: entry.fields for entry in entries}

    return obj | {"metadata": None} == old | {"metadata": None} and timeless(obj) == timeless(old)
