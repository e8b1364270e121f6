"""The `managedFields` of one object."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from fakecluster.apiserver.fieldmanager import fieldsets
from fakecluster.apiserver.fieldmanager.fieldsets import FieldSet
from fakecluster.apiserver.fieldmanager.values import Changes
from schedcore.model.objects import Obj

APPLY, UPDATE = "Apply", "Update"
_MOST_UPDATERS = 10


class Owner(NamedTuple):
    manager: str
    operation: str
    api_version: str
    subresource: str = ""

    @property
    def identity(self) -> "Owner":
        """An applier stays the same owner when it moves to another version."""
        return self._replace(api_version="") if self.operation == APPLY else self

    def __str__(self) -> str:
        route = f' with subresource "{self.subresource}"' if self.subresource else ""
        return f'"{self.manager}"{route}' + (f" using {self.api_version}" if self.operation == UPDATE else "")


class Share(NamedTuple):
    owner: Owner
    fields: FieldSet
    time: str = ""


class Ledger:
    def __init__(self, entries: Iterable[Obj] = ()) -> None:
        self.shares: dict[Owner, Share] = {}
        for entry in entries:
            owner = Owner(
                entry.get("manager", ""), entry["operation"], entry["apiVersion"], entry.get("subresource", "")
            )
            self.shares[owner.identity] = Share(owner, entry.get("fieldsV1", {}), entry.get("time", ""))

    @classmethod
    def from_client(cls, entries: list[Obj]) -> Self:
        """Raises ValueError."""
        for entry in entries:
            is_complete = entry.get("apiVersion") and entry.get("fieldsType") == "FieldsV1"
            if not is_complete or entry.get("operation") not in (APPLY, UPDATE):
                raise ValueError("the entry is incomplete")
        return cls(entry | {"fieldsV1": fieldsets.read(entry.get("fieldsV1", {}))} for entry in entries)

    def share_of(self, owner: Owner) -> Share:
        return self.shares.get(owner.identity) or Share(owner, {})

    def give(self, share: Share) -> None:
        self.shares[share.owner.identity] = share

    def take(self, changes: Changes) -> None:
        """What was written or removed belongs to none of its earlier owners."""
        for identity, share in self.shares.items():
            fields = fieldsets.difference(fieldsets.difference(share.fields, changes.written), changes.removed)
            self.shares[identity] = share._replace(fields=fields)

    def entries(self) -> list[Obj]:
        self.shares = {identity: share for identity, share in self.shares.items() if share.fields}
        self._fold_oldest_updaters()
        return [_entry(share) for share in sorted(self.shares.values(), key=_order)]

    def _fold_oldest_updaters(self) -> None:
        """Past the limit, the oldest updaters of a version become one."""
        if len(self.shares) <= _MOST_UPDATERS:
            return
        updaters = sorted((share for share in self.shares.values() if share.owner.operation == UPDATE), key=_order)
        excess, oldest = len(updaters) - _MOST_UPDATERS, dict[str, Share]()
        for share in updaters:
            version = share.owner.api_version
            earlier = oldest.setdefault(version, share)
            if excess > 0 and earlier is not share:
                del self.shares[share.owner], self.shares[earlier.owner]
                fields = fieldsets.union(earlier.fields, share.fields)
                oldest[version] = Share(Owner("ancient-changes", UPDATE, version), fields, share.time)
                self.give(oldest[version])
                excess -= 1


def _order(share: Share) -> tuple[str, str, Owner]:
    return share.owner.operation, share.time, share.owner


def _entry(share: Share) -> Obj:
    manager, operation, api_version, subresource = share.owner
    entry = {
        "manager": manager,
        "operation": operation,
        "apiVersion": api_version,
        "time": share.time,
        "fieldsType": "FieldsV1",
        "fieldsV1": share.fields,
        "subresource": subresource,
    }
    return {name: value for name, value in entry.items() if value}
