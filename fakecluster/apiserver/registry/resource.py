"""One version of one resource as the server offers it: its strategy, schema, discovery entries and columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec

from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.apiserver.printers.column import Column
from fakecluster.apiserver.storage.records import Record
from fakecluster.schema.paths import Path
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


class Conversion(NamedTuple):
    webhook: Obj
    schemas: dict[str, Obj]
    """Of each version, served or not."""


@dataclass(frozen=True)
class ServedResource:
    resource: Resource
    strategy: Strategy
    entries: dict[str, Obj]
    """The discovery entry of the resource itself under the empty name, and of each subresource."""
    schema: Obj
    """An OpenAPI schema of the whole object, or a reference to a built-in type."""
    conform: Callable[[Obj, list[Path]], Obj]
    """Gives a clean copy of an object, and notes its unknown fields. Raises Mismatch."""
    columns: Sequence[Column]
    list_kind: str
    is_custom: bool = False
    warnings: Sequence[str] = ()
    """Warnings to send with every response, such as that the version is deprecated."""
    storage_version: str = ""
    """The version in which a custom object is stored now. Older records may name another."""
    conversion: Conversion | None = None
    """Set if a webhook converts. Records must then pass `Converter.from_storage` before `load` or `show`."""

    @cached_property
    def table(self) -> str:
        return (self.strategy.stored_as or self.resource).name

    @property
    def has_status(self) -> bool:
        return "status" in self.entries

    def kind_of(self, subresource: str) -> Resource:
        """The type of a subresource's body, such as Scale. For most it is the resource itself."""
        entry, resource = self.entries[subresource], self.resource
        api_version = f"{entry.get('group', '')}/{entry['version']}".lstrip("/") if "version" in entry else None
        return resource._replace(api_version=api_version or resource.api_version, kind=entry["kind"])

    @cached_property
    def merge_schema(self) -> MergeSchema:
        return MergeSchema.of_resource(self.schema)

    @cached_property
    def blank(self) -> Obj:
        """An object with no field set. It is shared, so never change it."""
        blank = {"metadata": {}} if self.is_custom else self.conform({}, [])
        blank.get("spec", {}).pop("replicas", None)  # The schema of a ReplicationController gives it a default.
        return blank

    def load(self, record: Record) -> Obj:
        """A stored object as this version shows it, but without kind and apiVersion."""
        return self.strategy.from_storage(record.load())

    def show(self, record: Record) -> bytes:
        """As `load`, but as JSON. The record is decoded only if it must be converted."""
        return msgspec.json.encode(self.load(record)) if self.strategy.stored_as else record.data

    def typed(self, shown: bytes) -> bytes:
        """Add kind and apiVersion to an object's JSON. It is stored without them, so that every version can read it."""
        return self._head + shown[1:]

    @cached_property
    def _head(self) -> bytes:
        return msgspec.json.encode({"kind": self.resource.kind, "apiVersion": self.resource.api_version})[:-1] + b","
