"""Timestamps and durations in the forms that Kubernetes uses. Values are seconds."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|s|m|h)")
_LONGEST = (2**63 - 1) / 1e9


def parse_duration(text: str) -> float:
    """Read a duration such as `90s` or `1h30m`. Raises ValueError, for a negative one too."""
    if text == "0":
        return 0.0
    if not text or len(text) > 64 or _PART.sub("", text):
        raise ValueError(f"{text!r} is not a duration; write it like 90s, 5m or 1h30m")
    seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    if seconds > _LONGEST:
        raise ValueError(f"{text!r} is longer than the longest duration, 292 years")
    return seconds


def seconds_of(duration: str | float | timedelta) -> float:
    """A length of time as the Python API takes it: `"6m"`, seconds or a timedelta. Raises ValueError."""
    if isinstance(duration, str):
        return parse_duration(duration)
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if not 0 <= seconds <= _LONGEST:
        raise ValueError(f"{duration} is not a length of time")
    return seconds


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
