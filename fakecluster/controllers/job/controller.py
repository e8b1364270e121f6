"""One step of a Job: update its status, remove the finalizers of counted pods, and create or delete pods."""

from collections.abc import Iterable
from itertools import islice

from fakecluster.controllers.job import failures, indexes
from fakecluster.controllers.job.job_pods import TRACKING, JobPods
from fakecluster.controllers.job.tracking import FAILING, SUCCEEDING, Outcome, PodTally, deadline_of
from fakecluster.controllers.workload import BURST_REPLICAS, WorkloadController, progress_of
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import until_next
from fakecluster.runtime.edits import remove_finalizer, save, with_annotations, with_condition, with_fields
from schedcore.model import pods, workloads
from schedcore.model.objects import Key, Obj, condition_of, has_condition, is_deleting, reference_to, uid_of
from schedcore.model.resources import JOBS, PODS
from schedcore.model.times import timestamp

_CONTROLLER_NAME = "kubernetes.io/job-controller"
_FINAL = {SUCCEEDING: "Complete", FAILING: "Failed"}


def finished_condition(job: Obj) -> Obj | None:
    """The condition that says that the Job is over."""
    return next((condition_of(job, kind) for kind in _FINAL.values() if has_condition(job, kind)), None)


def is_managed_here(job: Obj) -> bool:
    return bool(job["spec"].get("managedBy", _CONTROLLER_NAME) == _CONTROLLER_NAME)


class JobController(WorkloadController):
    component = "job-controller"
    resource = JOBS
    pod_finalizers = (TRACKING,)
    memory: dict[Key, tuple[str, failures.BackoffRecord]]
    """The Job's UID, and its back-off."""

    def pods_wanted(self, workload: Obj) -> int:
        """Every completion counts, because a finished pod stays and, by default, a pod finishes at once."""
        spec = workload["spec"]
        is_idle = (
            spec.get("suspend")
            or not spec["parallelism"]
            or finished_condition(workload)
            or not is_managed_here(workload)
        )
        return 0 if is_idle else int(spec.get("completions", spec["parallelism"]))

    async def reconcile(self, key: Key) -> float | None:
        stored, now = self.lister.get(JOBS, key), self.clock.now()
        if stored is None or finished_condition(stored) or not is_managed_here(stored):
            self.memory.pop(key, None)
            self.forget_pods(stored or {})
            return None
        tally = PodTally(stored, await self.claim_pods(stored, JobPods, now))
        job = tally.counted(_with_suspension(stored, now))
        outcome = tally.outcome(job, now)
        job = await save(self.api, JOBS, stored, _with_outcome(job, outcome, tally, now) if outcome else job, "status")
        await self._record_events(stored, job)
        backoff = self._backoff_of(key, job)
        backoff.observe(tally.ended)
        if outcome:
            await self._remove_finalizers(tally.ended)
            await self._stop(job, tally, outcome)
            return None
        per_index = "backoffLimitPerIndex" in job["spec"]
        last_failures = _last_failures(tally) if per_index and not is_deleting(job) else {}
        await self._remove_finalizers(pod for pod in tally.ended if pod is not last_failures.get(indexes.index_of(pod)))
        if is_deleting(job):
            return None
        starts = await self._scale(job, tally, 0 if per_index else backoff.next_start, last_failures, now)
        return until_next(now, [deadline_of(job), *starts])

    def _backoff_of(self, key: Key, job: Obj) -> failures.BackoffRecord:
        """A new record starts from the pods that have finished, so that a loaded Job keeps the delay."""
        if key not in self.memory or self.memory[key][0] != uid_of(job):
            record, owned = failures.BackoffRecord(), lookups.controlled(self.lister, PODS, job)
            record.observe([pod for pod in owned if pods.is_finished(pod) and not is_deleting(pod)])
            self.memory[key] = uid_of(job), record
        return self.memory[key][1]

    async def _remove_finalizers(self, counted: Iterable[Obj]) -> None:
        for pod in counted:
            await remove_finalizer(self.api, PODS, pod, TRACKING)

    async def _delete_uncounted(self, job: Obj, surplus: Iterable[Obj]) -> None:
        """Delete pods without counting them as failed."""
        for pod in surplus:
            await self.delete_pod(job, await remove_finalizer(self.api, PODS, pod, TRACKING))

    async def _stop(self, job: Obj, tally: PodTally, outcome: Outcome) -> None:
        if outcome.kind == SUCCEEDING:
            await self._delete_uncounted(job, tally.active_pods())
        else:
            for pod in tally.active_pods():
                await self.delete_pod(job, pod)

    async def _scale(
        self, job: Obj, tally: PodTally, not_before: float, last_failures: dict[int, Obj], now: float
    ) -> list[float]:
        """Returns the moments at which pods that are held back may start."""
        wanted = _wanted(job, tally)
        if surplus := _surplus(job, tally, wanted):
            await self._delete_uncounted(job, surplus)
            return []
        in_place = ("active", "terminating") if failures.awaits_termination(job) else ("active",)
        missing = max(min(wanted - sum(map(tally.owned.groups.count, in_place)), BURST_REPLICAS), 0)
        if missing and now < not_before:
            return [not_before]
        pod = self.new_pod(job, job["spec"]["template"])
        if not indexes.is_indexed(job):
            for _ in range(missing):
                await self.create_pod(job, pod)
            return []
        later = []
        for index in islice(tally.free_indexes(in_place), missing):
            replacement, start = _replacement(indexes.with_index(pod, job, index), last_failures.get(index), job)
            if now < start:
                later.append(start)
            else:
                await self.create_pod(job, replacement)
        return later

    async def _record_events(self, before: Obj, job: Obj) -> None:
        about, suspended = reference_to(job), has_condition(job, "Suspended")
        if suspended != has_condition(before, "Suspended"):
            word = "Suspended" if suspended else "Resumed"
            await self.recorder.normal(about, word, f"Job {word.lower()}")
        if has_condition(job, "Complete"):
            await self.recorder.normal(about, "Completed", "Job completed")
        elif ending := finished_condition(job):
            await self.recorder.warning(about, ending["reason"], ending["message"])


def _with_job_condition(job: Obj, kind: str, status: bool, reason: str, message: str, now: float) -> Obj:
    if has_condition(job, kind, str(status)):
        return job
    return with_condition(job, kind, status, now, lastProbeTime=timestamp(now), reason=reason, message=message)


def _with_suspension(job: Obj, now: float) -> Obj:
    """The start time, and with it the deadline, counts from the last resumption."""
    if any(has_condition(job, kind) for kind in _FINAL):
        return job
    if job["spec"].get("suspend"):
        return _with_job_condition(job, "Suspended", True, "JobSuspended", "Job suspended", now)
    if has_condition(job, "Suspended"):
        job = _with_job_condition(job, "Suspended", False, "JobResumed", "Job resumed", now)
    elif job["status"].get("startTime"):
        return job
    return with_fields(job, "status", startTime=timestamp(now))


def _with_outcome(job: Obj, outcome: Outcome, tally: PodTally, now: float) -> Obj:
    job = _with_job_condition(job, outcome.kind, True, outcome.reason, outcome.message, now)
    if not tally.has_no_pods_left:
        return job
    job = _with_job_condition(job, _FINAL[outcome.kind], True, outcome.reason, outcome.message, now)
    return with_fields(job, "status", completionTime=timestamp(now)) if outcome.kind == SUCCEEDING else job


def _wanted(job: Obj, tally: PodTally) -> int:
    """How many pods should be active. With no number of completions, none is started after the first success."""
    spec = job["spec"]
    if spec.get("suspend"):
        return 0
    if "completions" not in spec:
        return tally.active if tally.succeeded else int(spec["parallelism"])
    return max(min(int(spec["parallelism"]), int(spec["completions"]) - tally.succeeded), 0)


def _surplus(job: Obj, tally: PodTally, wanted: int) -> list[Obj]:
    """The pods to delete: those with a duplicate or invalid index, and then those that have made least progress."""
    if tally.active <= wanted and not tally.owned.may_have_wrong_indexes:
        return []
    best_first = sorted(workloads.oldest_first(tally.active_pods()), key=progress_of, reverse=True)
    useful = best_first
    if indexes.is_indexed(job):
        firsts = {indexes.index_of(pod): pod for pod in reversed(best_first)}
        useful = [
            pod
            for pod in best_first
            if firsts[index := indexes.index_of(pod)] is pod and 0 <= index < job["spec"]["completions"]
        ]
        tally.owned.may_have_wrong_indexes = len(useful) < len(best_first)
    kept = set(map(uid_of, useful[:wanted]))
    return [pod for pod in best_first if uid_of(pod) not in kept]


def _last_failures(tally: PodTally) -> dict[int, Obj]:
    """The last failed pod of each index that awaits another try. It keeps its finalizer, as it carries the count."""
    by_index = {indexes.index_of(pod): pod for pod in sorted(tally.ended, key=_tries)}
    idle = (index for index in by_index if tally.is_index_pending(index) and not tally.owned.groups["active", index])
    return {index: by_index[index] for index in idle}


def _tries(pod: Obj) -> int:
    return indexes.int_annotation(pod, indexes.FAILURES) + indexes.int_annotation(pod, indexes.IGNORED_FAILURES) + 1


def _replacement(pod: Obj, last_failure: Obj | None, job: Obj) -> tuple[Obj, float]:
    """The pod, annotated with its index's failure counts under `backoffLimitPerIndex`, and when it may start."""
    if last_failure is None:
        return (with_annotations(pod, {indexes.FAILURES: "0"}) if "backoffLimitPerIndex" in job["spec"] else pod), 0
    was_ignored = failures.match_failure_policy(last_failure, job).action == "Ignore"
    counted = indexes.int_annotation(last_failure, indexes.FAILURES) + (not was_ignored)
    ignored = _tries(last_failure) - counted
    pod = with_annotations(
        pod, {indexes.FAILURES: str(counted), indexes.IGNORED_FAILURES: str(ignored) if ignored else None}
    )
    return pod, failures.ended_at(last_failure) + failures.delay_after(_tries(last_failure))
