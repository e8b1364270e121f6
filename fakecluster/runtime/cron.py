"""A CronJob's schedule and time zone: their meaning, and the complaints of the real server's parser.

As `github.com/robfig/cron/v3`. The croniter and cronsim packages do not serve: they refuse `@every`, and accept `L` and
weekday 7, which Kubernetes refuses.
"""

import math
import re
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo

from fakecluster.validation.field import show
from schedcore.model.times import SECOND, parse_go_duration

_DESCRIPTORS = {
    **dict.fromkeys(("@yearly", "@annually"), "0 0 1 1 *"),
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    **dict.fromkeys(("@daily", "@midnight"), "0 0 * * *"),
    "@hourly": "0 * * * *",
}
_STAR = re.compile(r"[*?](-[^/]*)?(/\+?0*1)?")
"""A star with a step above 1 counts as a restriction."""
_HORIZON = 6 * 366 * 86400
_FIRST_TIME, _LAST_TIME = (datetime(year, 12, 30, tzinfo=UTC).timestamp() for year in (1, 9999))
"""Between these, Python can give the date in every zone."""


class _Unit(NamedTuple):
    lowest: int
    highest: int
    names: tuple[str, ...] = ()
    """Of the values from the lowest on."""


_UNITS = (
    _Unit(0, 59),
    _Unit(0, 23),
    _Unit(1, 31),
    _Unit(1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Unit(0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)


class Schedule(Protocol):
    def after(self, moment: float) -> float:
        """The first time that is later than `moment`, or infinity if there is none."""


class _Every(NamedTuple):
    seconds: int

    def after(self, moment: float) -> float:
        return math.floor(moment) + self.seconds


class _Calendar(NamedTuple):
    zone: tzinfo
    minutes: set[int]
    hours: set[int]
    days: set[int]
    months: set[int]
    weekdays: set[int]
    needs_both_days: bool
    """If the day of the month and the weekday are both restricted, either one is enough."""

    def after(self, moment: float) -> float:
        """A local time that a change of the clocks skips is missed, and one that it repeats counts twice."""
        start = candidate = (int(max(moment, _FIRST_TIME)) // 60 + 1) * 60
        while candidate < min(start + _HORIZON, _LAST_TIME):
            local = datetime.fromtimestamp(candidate, self.zone)
            minute = 60
            if not self._has_day(local):
                minute *= max(22 - local.hour, 1)  # It stops short of midnight, because the day may be a short one.
            elif local.hour in self.hours:
                minute = min((each for each in self.minutes if each >= local.minute), default=60)
            if minute == local.minute:
                return candidate
            candidate += (minute - local.minute) * 60
        return math.inf

    def _has_day(self, local: datetime) -> bool:
        matches = local.day in self.days, local.isoweekday() % 7 in self.weekdays
        return local.month in self.months and (all(matches) if self.needs_both_days else any(matches))


@lru_cache(maxsize=256)
def parse_schedule(text: str) -> Schedule:
    """Times are in UTC unless the text begins with a zone. Raises ValueError."""
    zone = ""
    if text.startswith(("TZ=", "CRON_TZ=")):
        prefix, _, text = text.partition(" ")
        zone, text = prefix.partition("=")[2], text.strip()
        if not is_time_zone(zone):
            raise ValueError(f"provided bad location {zone}: unknown time zone {zone}")
    if text.startswith("@every "):
        return _every(text)
    if text.startswith("@") and text not in _DESCRIPTORS:
        raise ValueError(f"unrecognized descriptor: {text}")
    fields = [field.split(",") for field in _DESCRIPTORS.get(text, text).split()]
    if len(fields) != len(_UNITS):
        raise ValueError(f"expected exactly {len(_UNITS)} fields, found {len(fields)}: [{' '.join(text.split())}]")
    minutes, hours, days, months, weekdays = (
        {value for expression in field if expression for value in _range(expression, unit)}
        for field, unit in zip(fields, _UNITS, strict=True)
    )
    has_star = any(map(_STAR.fullmatch, fields[2] + fields[4]))
    return _Calendar(time_zone(zone), minutes, hours, days, months, weekdays, has_star)


def names_zone(schedule: str) -> bool:
    return "TZ" in schedule


def time_zone(name: str) -> tzinfo:
    """The control plane's own zone is UTC, as in a container."""
    return UTC if name in ("", "UTC", "Local") else ZoneInfo(name)


def is_time_zone(name: str) -> bool:
    try:
        time_zone(name)
    except (KeyError, ValueError, OSError):
        return False
    return True


def _every(descriptor: str) -> _Every:
    period = descriptor.removeprefix("@every ")
    try:
        return _Every(max(parse_go_duration(period) // SECOND, 1))
    except ValueError:
        problem = "missing unit in" if period.isdigit() else "invalid"
        raise ValueError(f"failed to parse duration {descriptor}: time: {problem} duration {show(period)}") from None


def _range(expression: str, unit: _Unit) -> range:
    span, *steps = expression.split("/")
    ends = span.split("-")
    first, last = unit.lowest, unit.highest
    if ends[0] not in ("*", "?"):
        first = _value(ends[0], unit)
        if len(ends) > 2:
            raise ValueError(f"too many hyphens: {expression}")
        if len(ends) == 2 or not steps:  # `5/15` runs on to the highest value.
            last = _value(ends[-1], unit)
    if len(steps) > 1:
        raise ValueError(f"too many slashes: {expression}")
    step = _number(steps[0]) if steps else 1
    for is_wrong, problem in (
        (first < unit.lowest, f"beginning of range ({first}) below minimum ({unit.lowest})"),
        (last > unit.highest, f"end of range ({last}) above maximum ({unit.highest})"),
        (first > last, f"beginning of range ({first}) beyond end of range ({last})"),
        (step == 0, "step of range should be a positive number"),
    ):
        if is_wrong:
            raise ValueError(f"{problem}: {expression}")
    return range(first, last + 1, step)


def _value(text: str, unit: _Unit) -> int:
    return unit.lowest + unit.names.index(text.lower()) if text.lower() in unit.names else _number(text)


def _number(text: str) -> int:
    if not re.fullmatch("[+-]?[0-9]{1,18}", text):
        raise ValueError(f"failed to parse int from {text}: strconv.Atoi: parsing {show(text)}: invalid syntax")
    if int(text) < 0:
        raise ValueError(f"negative number ({int(text)}) not allowed: {text}")
    return int(text)
