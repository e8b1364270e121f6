"""What the store holds. All of it is immutable, so stores can share it."""

from functools import lru_cache
from typing import NamedTuple

import msgspec

from schedcore.model.objects import Key, Obj


class Record(NamedTuple):
    """One version of one object, as JSON."""

    revision: int
    data: bytes
    version: str = ""
    """The API version that a custom object is stored in."""

    @classmethod
    def stamp(cls, obj: Obj, revision: int, version: str = "") -> "Record":
        """Encode `obj`, after setting its resourceVersion."""
        obj["metadata"]["resourceVersion"] = str(revision)
        return cls(revision, msgspec.json.encode(obj), version)

    def at(self, revision: int) -> "Record":
        return _restamped(self, revision)

    def load(self) -> Obj:
        obj: Obj = msgspec.json.decode(self.data)
        return obj


@lru_cache(maxsize=1)
def _restamped(record: Record, revision: int) -> Record:
    """Cached, because every watch of a table asks for the same record in turn."""
    return Record.stamp(record.load(), revision, record.version)


class Change(NamedTuple):
    """One entry of the event log. `old` is None for an addition, and `new` for a removal."""

    revision: int
    table: str
    key: Key
    old: Record | None
    new: Record | None
