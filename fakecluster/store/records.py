"""What the store holds. All of it is immutable, so stores can share it."""

from typing import NamedTuple

import msgspec

from schedcore.model.objects import Key, Obj


class Record(NamedTuple):
    """One version of one object, as JSON."""

    revision: int
    data: bytes

    @classmethod
    def stamp(cls, obj: Obj, revision: int) -> "Record":
        """Encode `obj`, after setting its resourceVersion."""
        obj["metadata"]["resourceVersion"] = str(revision)
        return cls(revision, msgspec.json.encode(obj))

    def load(self) -> Obj:
        obj: Obj = msgspec.json.decode(self.data)
        return obj


class Change(NamedTuple):
    """One entry of the event log. `old` is None for an addition, and `new` for a removal."""

    revision: int
    table: str
    key: Key
    old: Record | None
    new: Record | None
