"""One resource as the server offers it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from fakecluster.apiserver.fieldmanager.shapes import Shape
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.apiserver.printers.column import Column
from fakecluster.apiserver.storage.records import Record
from fakecluster.schema.paths import Path
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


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
    """For every request, such as that the version is deprecated."""

    @cached_property
    def table(self) -> str:
        return (self.strategy.stored_as or self.resource).name

    @property
    def has_status(self) -> bool:
        return "status" in self.entries

    @cached_property
    def shape(self) -> Shape:
        return Shape.of_resource(self.schema)

    @cached_property
    def blank(self) -> Obj:
        """The object of which nothing is set. Never change it."""
        return {"metadata": {}} if self.is_custom else self.conform({}, [])

    def load(self, record: Record) -> Obj:
        """A stored object as this version shows it, but without kind and apiVersion."""
        return self.strategy.from_storage(record.load())

    def show(self, record: Record) -> bytes:
        """The same as JSON. Unless it must be converted, nothing is decoded."""
        return msgspec.json.encode(self.load(record)) if self.strategy.stored_as else record.data

    def typed(self, shown: bytes) -> bytes:
        """Objects are stored without kind and apiVersion, so that every version can read them."""
        return self._head + shown[1:]

    @cached_property
    def _head(self) -> bytes:
        return msgspec.json.encode({"kind": self.resource.kind, "apiVersion": self.resource.api_version})[:-1] + b","
