"""CronJobs. As `pkg/registry/batch/cronjob`."""

import re
from collections.abc import Iterator

from fakecluster.apiserver.kinds.batch.schedule import check_schedule, is_time_zone
from fakecluster.apiserver.kinds.batch.spec import default_job_spec, job_spec_warnings, validate_job_spec
from fakecluster.apiserver.kinds.strategy import fill, not_modelled
from fakecluster.apiserver.kinds.workload import Workload, validate_counts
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
        _validate_spec(obj["spec"])
        if len(name_of(obj.value).encode()) > _LONGEST_NAME:
            obj["metadata"]["name"].invalid(f"must be no more than {_LONGEST_NAME} characters")

    def validate_change(self, obj: Field, old: Obj) -> None:
        _validate_spec(obj["spec"])

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        yield from job_spec_warnings(spec["jobTemplate"]["spec"])
        yield not_modelled("the controller of CronJobs", "no Jobs are made")


def _validate_spec(spec: Field) -> None:
    if spec["schedule"].require():
        _validate_schedule(spec["schedule"])
    if spec["timeZone"].is_set:
        _validate_time_zone(spec["timeZone"])
    validate_counts(spec, "startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit")
    spec["concurrencyPolicy"].one_of(["Allow", "Forbid", "Replace"])
    job = spec["jobTemplate"]["spec"]
    validate_job_spec(job)
    if job["selector"].is_set:
        job["selector"].invalid("`selector` will be auto-generated")
    if job["manualSelector"]:
        job["manualSelector"].unsupported(["nil", "false"])


def _validate_schedule(schedule: Field) -> None:
    try:
        check_schedule(schedule.value)
    except ValueError as error:
        schedule.invalid(str(error))
    if "TZ" in schedule.value:
        schedule.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead")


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
