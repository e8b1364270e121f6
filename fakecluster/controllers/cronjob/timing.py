"""When a CronJob's next Job is due. As `utils.go` of `pkg/controller/cronjob`."""

import math
from typing import NamedTuple

from fakecluster.runtime.cron import Schedule, names_zone, parse_schedule
from schedcore.model.objects import Obj
from schedcore.model.times import parse_timestamp


class Due(NamedTuple):
    latest: float | None
    """The last of the times that have come since the last Job. The earlier ones are dropped."""
    missed: int
    """Roughly how many have come."""


def schedule_of(cron_job: Obj) -> Schedule:
    """Raises ValueError."""
    text, zone = cron_job["spec"]["schedule"], cron_job["spec"].get("timeZone")
    return parse_schedule(f"TZ={zone} {text}" if zone and not names_zone(text) else text)


def due(cron_job: Obj, schedule: Schedule, now: float) -> Due:
    """Times from before the starting deadline do not count. Raises ValueError if the schedule names no real day."""
    deadline = cron_job["spec"].get("startingDeadlineSeconds", math.inf)
    return _due_since(max(_last_start(cron_job), now - deadline), schedule, now)


def next_time(cron_job: Obj, schedule: Schedule, now: float) -> float:
    """`@every` counts from the last Job, or from the CronJob's creation."""
    since = _last_start(cron_job)
    if schedule.after(since) == math.inf:
        return math.inf
    latest, missed = _due_since(since, schedule, now)
    return schedule.after(latest or (now if missed else since))


def _last_start(cron_job: Obj) -> float:
    return parse_timestamp(cron_job["status"].get("lastScheduleTime") or cron_job["metadata"]["creationTimestamp"])


def _due_since(since: float, schedule: Schedule, now: float) -> Due:
    if (first := schedule.after(since)) == math.inf:
        raise ValueError("time difference between two schedules is less than 1 second")
    if now < first:
        return Due(None, 0)
    if now < (second := schedule.after(first)):
        return Due(first, 1)
    # As upstream, the first gap stands for all. So if it is much shorter than the others, no time may be found.
    gap = second - first
    missed = int((now - first) // gap) + 1
    latest, moment = None, first + (missed - 2) * gap
    while (moment := schedule.after(moment)) <= now:
        latest = moment
    return Due(latest, missed)
