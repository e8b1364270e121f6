"""One column of a Table, and the two that nearly every kind has."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from schedcore.model.objects import Obj, name_of
from schedcore.model.times import parse_timestamp

_MINUTE, _HOUR, _DAY, _YEAR = 60, 3600, 86400, 365 * 86400
_UNITS = {"s": 1, "m": _MINUTE, "h": _HOUR, "d": _DAY, "y": _YEAR}
_PRECISION = (
    (2 * _MINUTE, "s"),
    (10 * _MINUTE, "ms"),
    (3 * _HOUR, "m"),
    (8 * _HOUR, "hm"),
    (2 * _DAY, "h"),
    (8 * _DAY, "dh"),
    (2 * _YEAR, "d"),
    (8 * _YEAR, "yd"),
)
"""The units in which a duration below each limit is given."""


class Column(NamedTuple):
    name: str
    cell: Callable[[Obj, float], Any]
    """Takes the object and the present time."""
    type: str = "string"
    format: str = ""
    priority: int = 0
    """Columns above 0 appear only with `-o wide`."""
    description: str = ""


Columns: TypeAlias = dict[str, Sequence[Column]]
"""By the name of a resource. Cells are given the object as it is stored."""


def duration(seconds: float) -> str:
    """Such as `90s`, `5m30s` or `3d`."""
    if seconds <= -2:
        return "<invalid>"
    left, text = max(int(seconds), 0), ""
    for unit in next((units for limit, units in _PRECISION if left < limit), "y"):
        count, left = divmod(left, _UNITS[unit])
        if count or not text:
            text += f"{count}{unit}"
    return text


def since(timestamp: str | None, now: float) -> str:
    return duration(now - parse_timestamp(timestamp)) if timestamp else "<unknown>"


NAME = Column("Name", lambda obj, now: name_of(obj), format="name")
AGE = Column("Age", lambda obj, now: since(obj["metadata"].get("creationTimestamp"), now))
CREATED_AT = Column("Created At", lambda obj, now: obj["metadata"].get("creationTimestamp"), "date")
