"""The `managedFields` of one object."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from fakecluster.apiserver.fieldmanager import fieldsets
from fakecluster.apiserver.fieldmanager.fieldsets import FieldSet
from fakecluster.apiserver.fieldmanager.values import Changes
from schedcore.model.objects import Obj

APPLY, UPDATE = "Apply", "Update"
_MAX_UPDATERS = 10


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


class Entry(NamedTuple):
    owner: Owner
    fields: FieldSet
    time: str = ""

    def to_object(self) -> Obj:
        manager, operation, api_version, subresource = self.owner
        item = {
            "manager": manager,
            "operation": operation,
            "apiVersion": api_version,
            "time": self.time,
            "fieldsType": "FieldsV1",
            "fieldsV1": self.fields,
            "subresource": subresource,
        }
        return {name: value for name, value in item.items() if value}


class ManagedFields:
    def __init__(self, items: Iterable[Obj] = ()) -> None:
        self.entries: dict[Owner, Entry] = {}
        for item in items:
            owner = Owner(item.get("manager", ""), item["operation"], item["apiVersion"], item.get("subresource", ""))
            self.entries[owner.identity] = Entry(owner, item.get("fieldsV1", {}), item.get("time", ""))

    @classmethod
    def from_client(cls, items: list[Obj]) -> Self:
        """Raises ValueError."""
        for index, item in enumerate(items):
            if item.get("operation") not in (APPLY, UPDATE):
                raise ValueError("operation must be `Apply` or `Update`")
            if not item.get("apiVersion"):
                raise ValueError("apiVersion must not be empty")
            if item.get("fieldsType") != "FieldsV1":
                raise ValueError(f"missing or invalid fieldsType in managed fields entry {index}")
        return cls(item | {"fieldsV1": fieldsets.read(item.get("fieldsV1", {}))} for item in items)

    def entry_of(self, owner: Owner) -> Entry:
        return self.entries.get(owner.identity) or Entry(owner, {})

    def put(self, entry: Entry) -> None:
        self.entries[entry.owner.identity] = entry

    def disown(self, by_version: Mapping[str, Changes]) -> None:
        """Take the written and the removed fields away from their earlier owners."""
        for identity, entry in self.entries.items():
            changes = by_version[entry.owner.api_version]
            fields = fieldsets.difference(fieldsets.difference(entry.fields, changes.written), changes.removed)
            self.entries[identity] = Entry(entry.owner, fields, entry.time)

    def to_list(self) -> list[Obj]:
        self.entries = {identity: entry for identity, entry in self.entries.items() if entry.fields}
        self._merge_oldest_updaters()
        return [entry.to_object() for entry in sorted(self.entries.values(), key=_order)]

    def _merge_oldest_updaters(self) -> None:
        """Past the limit, merge the oldest Update entries of each version. As `capManagersManager`."""
        if len(self.entries) <= _MAX_UPDATERS:
            return
        updaters = sorted((entry for entry in self.entries.values() if entry.owner.operation == UPDATE), key=_order)
        excess, oldest = len(updaters) - _MAX_UPDATERS, dict[str, Entry]()
        for entry in updaters:
            version = entry.owner.api_version
            earlier = oldest.setdefault(version, entry)
            if excess > 0 and earlier is not entry:
                del self.entries[entry.owner], self.entries[earlier.owner]
                fields = fieldsets.union(earlier.fields, entry.fields)
                oldest[version] = Entry(Owner("ancient-changes", UPDATE, version), fields, entry.time)
                self.put(oldest[version])
                excess -= 1


def _order(entry: Entry) -> tuple[str, str, Owner]:
    return entry.owner.operation, entry.time, entry.owner
