"""The grammar of a CronJob's schedule and time zone, with the complaints of the real server's parser.

As `github.com/robfig/cron/v3`. The croniter and cronsim packages do not serve: they refuse `@every`, and accept `L` and
weekday 7, which Kubernetes refuses.
"""

import re
from typing import NamedTuple
from zoneinfo import ZoneInfo

from fakecluster.validation.field import show
from schedcore.model.times import parse_go_duration

_DESCRIPTORS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")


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


def check_schedule(schedule: str) -> None:
    """Raises ValueError."""
    if schedule.startswith(("TZ=", "CRON_TZ=")):
        prefix, _, schedule = schedule.partition(" ")
        zone = prefix.partition("=")[2]
        if not is_time_zone(zone):
            raise ValueError(f"provided bad location {zone}: unknown time zone {zone}")
        schedule = schedule.strip()
    if schedule.startswith("@"):
        _check_descriptor(schedule)
        return
    fields = schedule.split()
    if len(fields) != len(_UNITS):
        raise ValueError(f"expected exactly {len(_UNITS)} fields, found {len(fields)}: [{' '.join(fields)}]")
    for field, unit in zip(fields, _UNITS, strict=True):
        for expression in filter(None, field.split(",")):
            _check_range(expression, unit)


def is_time_zone(name: str) -> bool:
    if name in ("", "UTC", "Local"):
        return True
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True


def _check_descriptor(descriptor: str) -> None:
    if descriptor.startswith("@every "):
        period = descriptor.removeprefix("@every ")
        try:
            parse_go_duration(period)
        except ValueError:
            problem = "missing unit in" if period.isdigit() else "invalid"
            raise ValueError(
                f"failed to parse duration {descriptor}: time: {problem} duration {show(period)}"
            ) from None
    elif descriptor not in _DESCRIPTORS:
        raise ValueError(f"unrecognized descriptor: {descriptor}")


def _check_range(expression: str, unit: _Unit) -> None:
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


def _value(text: str, unit: _Unit) -> int:
    return unit.lowest + unit.names.index(text.lower()) if text.lower() in unit.names else _number(text)


def _number(text: str) -> int:
    if not re.fullmatch("[+-]?[0-9]{1,18}", text):
        raise ValueError(f"failed to parse int from {text}: strconv.Atoi: parsing {show(text)}: invalid syntax")
    if int(text) < 0:
        raise ValueError(f"negative number ({int(text)}) not allowed: {text}")
    return int(text)
