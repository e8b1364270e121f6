"""Timestamps and durations in the forms that Kubernetes uses. Values are seconds, unless stated."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

SECOND = 10**9
"""In nanoseconds."""
_UNITS = {
    "ns": 1,
    "us": 10**3,
    "µs": 10**3,
    "μs": 10**3,
    "ms": 10**6,
    "s": SECOND,
    "m": 60 * SECOND,
    "h": 3600 * SECOND,
}
_PART = re.compile(r"([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(ns|[uµμm]s|[smh])")
_DAYS = re.compile(r"([0-9]{1,30}(?:\.[0-9]{1,30})?)d([0-9].*)?")
_LONGEST = (2**63 - 1) / SECOND


def parse_go_duration(text: str) -> int:
    """Nanoseconds, from a text such as `-1h30m`. As Go's `time.ParseDuration`. Raises ValueError.

    The durationpy package does not serve, because it accepts `1d`.
    """
    digits = text[1:] if text.startswith(("+", "-")) else text
    if digits != "0" and (not digits or len(digits) > 256 or _PART.sub("", digits)):
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 5m or 1h30m")
    length = sum(int(Fraction(number) * _UNITS[unit]) for number, unit in _PART.findall(digits))
    if length >= 2**63:
        raise ValueError(f"{text!r} is longer than the longest duration, 292 years")
    return -length if text.startswith("-") else length


def parse_duration(text: str) -> float:
    """Seconds, from a text such as `90s` or `1h30m`. Raises ValueError, for a negative duration too."""
    if (length := parse_go_duration(text)) < 0:
        raise ValueError(f"{text!r} is not a duration of zero or more; write it like 90s, 5m or 1h30m")
    return length / SECOND


def _parse_with_days(text: str) -> float:
    """Like `parse_duration`, for our own inputs, which unlike Go's may begin with days: `2d` or `1d12h`."""
    if days := _DAYS.fullmatch(text):
        with suppress(ValueError):
            return seconds_of(float(days[1]) * 86400 + parse_duration(days[2] or "0"))
    return parse_duration(text)


def seconds_of(duration: str | float | timedelta) -> float:
    """A length of time as the Python API takes it: `"6m"`, `"2d"`, seconds or a timedelta. Raises ValueError."""
    if isinstance(duration, str):
        return _parse_with_days(duration)
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not 0 <= seconds <= _LONGEST:
        raise ValueError(f"{duration} is not a length of time")
    return seconds


@lru_cache(maxsize=256)
def parse_timestamp(text: str) -> float:
    """Read an RFC 3339 timestamp. Raises ValueError."""
    moment = datetime.fromisoformat(text.upper())
    if moment.tzinfo is None:
        raise ValueError(f"{text!r} has no time zone")
    return moment.timestamp()


def timestamp(seconds: float) -> str:
    return _whole_second(int(seconds + 5e-7) if seconds >= 0 else seconds)  # datetime rounds to microseconds too.


@lru_cache(maxsize=256)
def _whole_second(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def micro_timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
