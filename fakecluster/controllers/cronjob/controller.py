"""Starts the Jobs of each CronJob on time, and keeps their history short. As `pkg/controller/cronjob`."""

from collections.abc import Iterable
from datetime import datetime

from fakecluster.controllers.cronjob import timing
from fakecluster.controllers.job.controller import finished_condition
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, owner, until_next
from fakecluster.runtime.cron import Schedule, is_time_zone, names_zone, time_zone
from fakecluster.runtime.edits import owned_by, save, with_annotations, with_fields
from schedcore.kube.api import ApiError
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    controller_of,
    dig,
    has_condition,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import CRON_JOBS, JOBS
from schedcore.model.times import timestamp

_SCHEDULED_AT = "batch.kubernetes.io/cronjob-scheduled-timestamp"
_HISTORY_LIMITS = {"Complete": "successfulJobsHistoryLimit", "Failed": "failedJobsHistoryLimit"}
_MANY_MISSED = 100


class CronJobController(Controller):
    component = "cronjob-controller"
    keeps_only_caches = True

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._rescheduled: set[Key] = set()

    def watches(self) -> Iterable[Watch]:
        return Watch(CRON_JOBS, self._on_change), owner(JOBS, CRON_JOBS.kind)

    def _on_change(self, old: Obj | None, new: Obj | None) -> list[Key]:
        """As upstream, a new schedule waits for its next time, and any other change lets a missed Job start."""
        key = key_of(new or old or {})
        self._rescheduled.discard(key)
        if old and new and any(old["spec"].get(name) != new["spec"].get(name) for name in ("schedule", "timeZone")):
            self._rescheduled.add(key)
        return [key]

    async def reconcile(self, key: Key) -> float | None:
        cron_job, now, may_start = self.lister.get(CRON_JOBS, key), self.clock.now(), key not in self._rescheduled
        self._rescheduled.discard(key)
        if cron_job is None:
            return None
        jobs = lookups.controlled(self.lister, JOBS, cron_job)
        counted = await self._count(await self._trim_history(cron_job, jobs), jobs)
        cron_job = await save(self.api, CRON_JOBS, cron_job, counted, "status")
        if is_deleting(cron_job) or cron_job["spec"]["suspend"] or not (schedule := await self._schedule(cron_job)):
            return None
        if may_start and (moment := await self._due(cron_job, schedule, now)):
            cron_job = await save(self.api, CRON_JOBS, cron_job, await self._start(cron_job, moment), "status")
        return until_next(now, [timing.next_time(cron_job, schedule, now)])

    async def _trim_history(self, cron_job: Obj, jobs: list[Obj]) -> Obj:
        for outcome, limit in _HISTORY_LIMITS.items():
            ended = sorted((job for job in jobs if has_condition(job, outcome)), key=_start_order)
            for job in ended[: max(len(ended) - cron_job["spec"][limit], 0)]:
                cron_job = await self._delete(cron_job, job)
        return cron_job

    async def _count(self, cron_job: Obj, jobs: list[Obj]) -> Obj:
        """A copy whose status no longer lists the Jobs that have ended or gone."""
        about, active = reference_to(cron_job), _active(cron_job)
        for job in jobs:
            if not (ended := finished_condition(job)):
                if uid_of(job) not in active:
                    message = f"Saw a job that the controller did not create or forgot: {name_of(job)}"
                    await self.recorder.warning(about, "UnexpectedJob", message)
            elif active.pop(uid_of(job), None):
                message = f"Saw completed job: {name_of(job)}, condition: {ended['type']}"
                await self.recorder.normal(about, "SawCompletedJob", message)
        owned = set(map(uid_of, jobs))
        for uid, reference in list(active.items()):
            name = reference.get("name", "")
            if uid not in owned and not self.lister.get(JOBS, Key(key_of(cron_job).namespace, name)):
                await self.recorder.normal(about, "MissingJob", f"Active job went missing: {name}")
                del active[uid]
        successes = [job["status"].get("completionTime") for job in jobs if has_condition(job, "Complete")]
        latest = max(filter(None, [*successes, cron_job["status"].get("lastSuccessfulTime")]), default=None)
        return with_fields(_with_active(cron_job, active), "status", lastSuccessfulTime=latest)

    async def _schedule(self, cron_job: Obj) -> Schedule | None:
        """Only an object that was loaded, and so not validated here, can have a fault."""
        about, text, zone = reference_to(cron_job), cron_job["spec"]["schedule"], cron_job["spec"].get("timeZone", "")
        if not is_time_zone(zone):
            await self.recorder.warning(
                about, "UnknownTimeZone", f'invalid timeZone: "{zone}": unknown time zone {zone}'
            )
            return None
        if names_zone(text):
            help_page = "https://kubernetes.io/docs/concepts/workloads/controllers/cron-jobs/"
            message = f'CRON_TZ or TZ used in schedule "{text}" is not officially supported, see {help_page}'
            await self.recorder.warning(about, "UnsupportedSchedule", f"{message} for more details")
        try:
            return timing.schedule_of(cron_job)
        except ValueError as error:
            await self.recorder.warning(about, "UnparseableSchedule", f'unparseable schedule: "{text}" : {error}')
            return None

    async def _due(self, cron_job: Obj, schedule: Schedule, now: float) -> float | None:
        about = reference_to(cron_job)
        try:
            moment, missed = timing.due(cron_job, schedule, now)
        except ValueError as error:
            message = f"invalid schedule: {cron_job['spec']['schedule']} : {error}"
            await self.recorder.warning(about, "InvalidSchedule", message)
            return None
        if moment and missed > _MANY_MISSED:
            message = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew"
            await self.recorder.warning(about, "TooManyMissedTimes", message)
        return moment

    async def _start(self, cron_job: Obj, moment: float) -> Obj:
        """Start the Job for that time if the policy allows it, and return a copy with the new status."""
        about, policy, wanted = reference_to(cron_job), cron_job["spec"]["concurrencyPolicy"], _job(cron_job, moment)
        namespace, running = key_of(cron_job).namespace, [each.get("name", "") for each in _active(cron_job).values()]
        if name_of(wanted) in running:
            return cron_job
        if running and policy == "Forbid":
            message = "Not starting job because prior execution is running and concurrency policy is Forbid"
            await self.recorder.normal(about, "JobAlreadyActive", message)
            return cron_job
        for name in running if policy == "Replace" else ():
            cron_job = await self._delete(cron_job, await self.api.get(JOBS, Key(namespace, name)))
        job = self.lister.get(JOBS, key_of(wanted))
        if job and dig(controller_of(job), "uid") != uid_of(cron_job):
            return cron_job
        try:
            job = job or await self.api.create(JOBS, wanted)
        except ApiError as error:
            await self.recorder.warning(about, "FailedCreate", f"Error creating job: {error}")
            raise
        await self.recorder.normal(about, "SuccessfulCreate", f"Created job {name_of(job)}")
        reference = reference_to(job) | {"resourceVersion": job["metadata"]["resourceVersion"]}
        started = _with_active(cron_job, _active(cron_job) | {uid_of(job): reference})
        return with_fields(started, "status", lastScheduleTime=timestamp(moment))

    async def _delete(self, cron_job: Obj, job: Obj) -> Obj:
        if not is_deleting(job):
            await self.api.delete(JOBS, job, propagationPolicy="Background")
            await self.recorder.normal(reference_to(cron_job), "SuccessfulDelete", f"Deleted job {name_of(job)}")
        return _with_active(cron_job, {uid: each for uid, each in _active(cron_job).items() if uid != uid_of(job)})


def _active(cron_job: Obj) -> dict[str, Obj]:
    return {reference.get("uid", ""): reference for reference in cron_job["status"].get("active", ())}


def _with_active(cron_job: Obj, active: dict[str, Obj]) -> Obj:
    return with_fields(cron_job, "status", active=list(active.values()) or None)


def _start_order(job: Obj) -> tuple[bool, str, str]:
    return "startTime" not in job["status"], job["status"].get("startTime", ""), name_of(job)


def _job(cron_job: Obj, moment: float) -> Obj:
    (namespace, name), template = key_of(cron_job), cron_job["spec"]["jobTemplate"]
    metadata = {
        "name": f"{name}-{int(moment // 60)}",
        "namespace": namespace,
        "labels": labels_of(template),
        "annotations": annotations_of(template),
        "ownerReferences": owned_by(cron_job),
    }
    local = datetime.fromtimestamp(moment, time_zone(cron_job["spec"].get("timeZone", "")))
    scheduled_at = local.isoformat().replace("+00:00", "Z")
    return with_annotations({"metadata": metadata, "spec": template["spec"]}, {_SCHEDULED_AT: scheduled_at})
