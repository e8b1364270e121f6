"""Reading a cluster without making requests."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import Resource

Handler: TypeAlias = Callable[[Obj | None, Obj | None], None]
"""Takes an object before and after a change. The first is None for an addition, the second for a removal."""
AnyHandler: TypeAlias = Callable[[str, Obj | None, Obj | None], None]
"""A Handler that is first given the name of the resource. The objects may lack their apiVersion and kind."""


class Lister(Protocol):
    """The objects that it gives out may be shared, so never change them."""

    def get(self, resource: Resource, key: Key) -> Obj | None: ...

    def all(self, resource: Resource) -> list[Obj]: ...

    def find(self, index: Index, value: str) -> list[Obj]: ...

    def count(self, index: Index, value: str) -> int:
        """How many objects `find` would give, without reading them."""

    def subscribe(self, resource: Resource, handler: Handler, *, replay: bool = True) -> None:
        """Call `handler` for each change and, with `replay`, first for each object that is there now."""

    def subscribe_all(self, handler: AnyHandler) -> None:
        """Like `subscribe`, for every resource that the lister holds or comes to hold."""
