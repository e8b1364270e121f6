"""What a write does to the ownership of fields."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, reduce

import msgspec

from fakecluster.apiserver.fieldmanager import fieldsets, values
from fakecluster.apiserver.fieldmanager.fieldsets import FieldSet
from fakecluster.apiserver.fieldmanager.managed_fields import APPLY, UPDATE, Ledger, Owner, Share
from fakecluster.apiserver.fieldmanager.shapes import Shape
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, annotations_of, dig

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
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
    """For one request."""

    shape: Shape
    manager: str
    api_version: str
    subresource: str
    reset_fields: Iterable[tuple[str, ...]]
    """What the route cannot write, nobody comes to own through it."""
    now: str
    blank: Obj
    """The object that a new one is compared with."""

    def update(self, old: Obj | None, new: Obj, takes_ownership: bool = True) -> None:
        """Set the managedFields of `new`, for any write but an apply."""
        ledger = self._ledger_for_update(old, new)
        # An object whose managedFields were cleared is not tracked again until somebody applies it.
        if old and not takes_ownership:
            ledger.take(self._changes(old, new))
        elif old is None or ledger.shares:
            self._record(ledger, self._owner(self.manager, UPDATE), old or self.blank, new)
        _attach(new, ledger)

    def apply(self, old: Obj | None, configuration: Obj, force: bool) -> Obj:
        """The object after the apply, not yet checked. The configuration must fit the shape. Raises ApiError."""
        live = old or self.blank
        ledger, applier = Ledger(dig(live, "metadata", "managedFields") or ()), self._owner(self.manager, APPLY)
        if old and not ledger.shares:
            self._record(ledger, self._owner("before-first-apply", UPDATE), self.blank, old)
        previous = ledger.share_of(applier)
        claimed = self._reachable(values.fields_in(self.shape, _ownable(configuration)))
        others = [share for share in ledger.shares.values() if share is not previous]
        owned = reduce(fieldsets.union, (share.fields for share in others), claimed)
        # The metadata stays even if nobody owns any of it.
        new: Obj = values.merge(self.shape, live, configuration)
        new = values.prune(self.shape, new, previous.fields, {"f:metadata": {}} | owned)
        changes = self._changes(live, new)
        if not force:
            disputed = fieldsets.difference(changes.written, self._left_by_kubectl(live))
            _refuse_conflicts({share.owner: fieldsets.intersection(share.fields, disputed) for share in others})
        ledger.take(changes)
        ledger.give(
            Share(applier, claimed, self.now if old is None or _ownable(new) != _ownable(live) else previous.time)
        )
        new = {**new, "metadata": dict(new["metadata"] or {})}
        if self.manager == "kubectl" and LAST_APPLIED in annotations_of(new):
            new["metadata"]["annotations"] = annotations_of(new) | {LAST_APPLIED: self._as_last_applied(configuration)}
        _attach(new, ledger)
        return new

    def _owner(self, manager: str, operation: str) -> Owner:
        return Owner(manager or "unknown", operation, self.api_version, self.subresource)

    def _ledger_for_update(self, old: Obj | None, new: Obj) -> Ledger:
        """A client may rewrite the ledger, or clear it with one empty entry, but not through a subresource."""
        stored, given = dig(old, "metadata", "managedFields") or [], new["metadata"].get("managedFields")
        if not self.subresource and given is not None and given != stored:
            if given in ([], [{}]):
                return Ledger()
            with suppress(ValueError, RecursionError):
                return Ledger.from_client(given)
        return Ledger(stored)

    def _record(self, ledger: Ledger, updater: Owner, old: Obj, new: Obj) -> None:
        changes = self._changes(old, new)
        ledger.take(changes)
        if changes.written:
            ledger.give(Share(updater, fieldsets.union(ledger.share_of(updater).fields, changes.written), self.now))

    def _changes(self, old: Obj, new: Obj) -> values.Changes:
        return values.Changes(*map(self._reachable, values.changes(self.shape, _ownable(old), _ownable(new))))

    def _reachable(self, fields: FieldSet) -> FieldSet:
        if not fields:
            return fields
        kept = fieldsets.without_subtrees(fields, _as_set(tuple(self.reset_fields)))
        return {step: below for step, below in kept.items() if below or step != "f:metadata"}

    def _left_by_kubectl(self, live: Obj) -> FieldSet:
        """What `kubectl apply` last set from the client's side, and nobody has changed. It may take that over."""
        try:
            last = msgspec.json.decode(annotations_of(live).get(LAST_APPLIED, ""), type=dict)
        except (ValueError, RecursionError):
            return {}
        if self.manager != "kubectl" or last.get("apiVersion") != self.api_version:
            return {}
        since = values.changes(self.shape, last, live)
        return fieldsets.difference(values.fields_in(self.shape, last), fieldsets.union(*since))

    def _as_last_applied(self, configuration: Obj) -> str:
        metadata = dict(configuration.get("metadata") or {})
        if LAST_APPLIED in annotations_of(configuration):
            metadata["annotations"] = {k: v for k, v in metadata["annotations"].items() if k != LAST_APPLIED}
        return msgspec.json.encode(configuration | {"metadata": metadata}, order="sorted").decode() + "\n"


def _ownable(obj: Obj) -> Obj:
    metadata = {name: value for name, value in (obj.get("metadata") or {}).items() if name not in _UNOWNED}
    return {name: value for name, value in obj.items() if name not in ("apiVersion", "kind")} | {"metadata": metadata}


@lru_cache(maxsize=256)
def _as_set(paths: tuple[tuple[str, ...], ...]) -> FieldSet:
    return reduce(fieldsets.union, map(fieldsets.of_path, paths), {})


def _attach(obj: Obj, ledger: Ledger) -> None:
    if entries := ledger.entries():
        obj["metadata"]["managedFields"] = entries
    else:
        obj["metadata"].pop("managedFields", None)


def _refuse_conflicts(disputes: dict[Owner, FieldSet]) -> None:
    by_owner = {owner: list(fieldsets.paths(fields)) for owner, fields in sorted(disputes.items()) if fields}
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
    """Whether a write would store nothing new but when its manager last wrote."""

    def timeless(each: Obj) -> tuple[Obj, dict[Owner, FieldSet]]:
        shares = Ledger(each["metadata"].get("managedFields", ())).shares.values()
        return each["metadata"] | {"managedFields": None}, {share.owner: share.fields for share in shares}

    return obj | {"metadata": None} == old | {"metadata": None} and timeless(obj) == timeless(old)
