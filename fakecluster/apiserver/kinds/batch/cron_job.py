"""CronJobs. As `pkg/registry/batch/cronjob`."""

import re
from collections.abc import Iterator

from fakecluster.apiserver.kinds.batch.spec import default_job_spec, job_spec_warnings, validate_job_spec
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload, validate_counts
from fakecluster.runtime.cron import is_time_zone, names_zone, parse_schedule
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, name_of

_LONGEST_NAME = 52
"""A Job's name is 11 characters longer, and becomes the value of a label."""
_ZONE_PART = re.compile(r"(?!-|\.\.?$)[A-Za-z.\-_0-9+]{1,14}")


class CronJob(Workload):
    def default(self, obj: Obj) -> None:
        spec = obj["spec"]
        fill(spec, concurrencyPolicy="Allow", suspend=False, successfulJobsHistoryLimit=3, failedJobsHistoryLimit=1)
        default_job_spec(spec["jobTemplate"]["spec"])

    def drop_disabled_fields(self, spec: Obj) -> None:
        super().drop_disabled_fields(spec["jobTemplate"]["spec"])

    def validate(self, obj: Field) -> None:
        _validate_spec(obj["spec"], {})
        if len(name_of(obj.value).encode()) > _LONGEST_NAME:
            obj["metadata"]["name"].invalid(f"must be no more than {_LONGEST_NAME} characters")

    def validate_change(self, obj: Field, old: Obj) -> None:
        _validate_spec(obj["spec"], old["spec"])

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        yield from job_spec_warnings(spec["jobTemplate"]["spec"])
        if names_zone(spec["schedule"].value):
            help_page = "https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/"
            yield f"cannot use TZ or CRON_TZ in spec.schedule, use timeZone instead, see {help_page} for more details"


def _validate_spec(spec: Field, old: Obj) -> None:
    if spec["schedule"].require():
        _validate_schedule(spec, may_name_zone=names_zone(old.get("schedule", "")))
    if spec["timeZone"].is_set and spec["timeZone"].value != old.get("timeZone"):
        _validate_time_zone(spec["timeZone"])
    validate_counts(spec, "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
    spec["concurrencyPolicy"].one_of(["Allow", "Forbid", "Replace"])
    job = spec["jobTemplate"]["spec"]
    validate_job_spec(job)
    if job["selector"].is_set:
        job["selector"].invalid("`selector` will be auto-generated")
    if job["manualSelector"]:
        job["manualSelector"].unsupported(["nil", "false"])


def _validate_schedule(spec: Field, may_name_zone: bool) -> None:
    """A CronJob from before Kubernetes 1.29 may have its zone in the schedule, and can keep it there."""
    schedule = spec["schedule"]
    try:
        parse_schedule(schedule.value)
    except ValueError as error:
        schedule.invalid(str(error))
    if names_zone(schedule.value) and not may_name_zone:
        schedule.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead")
    elif names_zone(schedule.value) and spec["timeZone"].is_set:
        schedule.invalid("cannot use both timeZone field and TZ or CRON_TZ in schedule")


def _validate_time_zone(zone: Field) -> None:
    if not zone:
        zone.invalid("timeZone must be nil or non-empty string")
    elif not all(map(_ZONE_PART.fullmatch, zone.value.split("/"))):
        zone.invalid(f"unknown time zone {zone.value}")
    else:
        if zone.value.lower() == "local":
            zone.invalid("timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones")
        if not is_time_zone(zone.value):
            zone.invalid(f"unknown time zone {zone.value}")
