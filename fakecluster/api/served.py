"""One resource as the server offers it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from fakecluster.kinds.kind import Kind
from fakecluster.schema.paths import Path
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


@dataclass(frozen=True)
class Served:
    resource: Resource
    kind: Kind
    entries: dict[str, Obj]
    """The discovery entry of the resource itself under the empty name, and of each subresource."""
    conform: Callable[[Obj, list[Path]], Obj]
    """Gives a clean copy of an object, and notes its unknown fields. Raises Mismatch."""
    schema: Obj | None
    """The built-in type. None for a custom resource."""

    @property
    def table(self) -> str:
        return self.resource.name

    @property
    def has_status(self) -> bool:
        return "status" in self.entries

    @cached_property
    def _head(self) -> bytes:
        return msgspec.json.encode({"kind": self.resource.kind, "apiVersion": self.resource.api_version})[:-1] + b","

    def typed(self, stored: bytes) -> bytes:
        """Objects are stored without kind and apiVersion, so that every version can read them."""
        return self._head + stored[1:]
