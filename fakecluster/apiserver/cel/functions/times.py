"""Timestamps and durations, both in nanoseconds."""

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from fakecluster.apiserver.cel.functions.operators import quotient
from schedcore.model.times import SECOND, parse_go_duration

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)", re.ASCII)
_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
_UNITS = {"getHours": 3600 * SECOND, "getMinutes": 60 * SECOND, "getSeconds": SECOND, "getMilliseconds": 10**6}


def parse_timestamp(text: str) -> int:
    """Raises ValueError."""
    parts = _TIMESTAMP.fullmatch(text)
    if parts is None:
        raise ValueError("type conversion error from 'string' to 'google.protobuf.Timestamp'")
    seconds = (datetime.fromisoformat(parts[1] + parts[3]) - _EPOCH) // timedelta(seconds=1)
    return seconds * SECOND + int((parts[2] or "")[:9].ljust(9, "0"))


def format_timestamp(moment: int) -> str:
    return f"{(_EPOCH + timedelta(seconds=moment // SECOND)).isoformat()[:19]}{_fraction(moment)}Z"


def format_duration(length: int) -> str:
    return f"{'-' * (length < 0)}{abs(length) // SECOND}{_fraction(abs(length))}s"


def _fraction(nanoseconds: int) -> str:
    return f".{nanoseconds % SECOND:09}".rstrip("0").rstrip(".")


def _duration(text: str) -> int:
    try:
        return parse_go_duration(text)
    except ValueError:
        raise ValueError("type conversion error from 'string' to 'google.protobuf.Duration'") from None


def _zone(name: str) -> tzinfo:
    if offset := re.fullmatch(r"([+-]?)([0-9]{1,2}):([0-9]{1,2})", name):
        return timezone(timedelta(hours=int(offset[2]), minutes=int(offset[3])) * (-1 if offset[1] == "-" else 1))
    try:
        return UTC if name in ("", "UTC") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"unknown time zone {name}") from None


def _part(read: Callable[[datetime], int], moment: int, zone: str = "") -> int:
    return read((_EPOCH + timedelta(microseconds=moment // 1000)).astimezone(_zone(zone)))


TABLE: dict[str, Callable[..., Any]] = {
    "timestamp(string) -> timestamp": parse_timestamp,
    "timestamp(timestamp) -> timestamp": int,
    "timestamp(int) -> timestamp": lambda seconds: seconds * SECOND,
    "duration(string) -> duration": _duration,
    "duration(duration) -> duration": int,
    "int(timestamp) -> int": lambda moment: moment // SECOND,
    "int(duration) -> int": int,
    "string(timestamp) -> string": format_timestamp,
    "string(duration) -> string": format_duration,
    "_+_(duration, duration) -> duration": operator.add,
    "_+_(timestamp, duration) -> timestamp": operator.add,
    "_+_(duration, timestamp) -> timestamp": operator.add,
    "_-_(duration, duration) -> duration": operator.sub,
    "_-_(timestamp, duration) -> timestamp": operator.sub,
    "_-_(timestamp, timestamp) -> duration": operator.sub,
    **{f"duration:{name}() -> int": partial(quotient, right=unit) for name, unit in _UNITS.items()},
    **{
        f"timestamp:{name}({zone}) -> int": partial(_part, read)
        for name, read in _PARTS.items()
        for zone in ("", "string")
    },
}
