"""One step of a Job: report what its pods have done, let go of those that are counted, and start or stop others."""

from collections.abc import Iterable
from itertools import islice

from fakecluster.controllers.job import failures, indexes
from fakecluster.controllers.job.tally import FAILING, SUCCEEDING, TRACKING, Outcome, Tally, deadline_of
from fakecluster.controllers.workload import BURST, Workload, progress_of
from fakecluster.runtime.controller import Context, until_next
from fakecluster.runtime.edits import remove_finalizer, save, with_annotations, with_condition, with_fields
from schedcore.model import workloads
from schedcore.model.objects import Key, Obj, condition_of, has_condition, is_deleting, reference_to, uid_of
from schedcore.model.resources import JOBS, PODS
from schedcore.model.times import timestamp

_OURS = "kubernetes.io/job-controller"
_FINAL = {SUCCEEDING: "Complete", FAILING: "Failed"}


def ending_of(job: Obj) -> Obj | None:
    """The condition that says that the Job is over."""
    return next((condition_of(job, kind) for kind in _FINAL.values() if has_condition(job, kind)), None)


def is_ours(job: Obj) -> bool:
    return bool(job["spec"].get("managedBy", _OURS) == _OURS)


class Jobs(Workload):
    component = "job-controller"
    resource = JOBS
    pod_finalizers = (TRACKING,)

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._streaks: dict[Key, tuple[str, failures.Streak]] = {}

    def pods_wanted(self, workload: Obj) -> int:
        """Every completion counts, because a finished pod stays and, by default, a pod finishes at once."""
        spec = workload["spec"]
        is_idle = spec.get("suspend") or not spec["parallelism"] or ending_of(workload) or not is_ours(workload)
        return 0 if is_idle else int(spec.get("completions", spec["parallelism"]))

    async def reconcile(self, key: Key) -> float | None:
        stored, now = self.view.get(JOBS, key), self.clock.now()
        if stored is None or ending_of(stored) or not is_ours(stored):
            self._streaks.pop(key, None)
            return None
        tally = Tally(stored, await self.claim(stored, PODS))
        job = tally.counted(_with_suspension(stored, now))
        outcome = tally.outcome(job, now)
        job = await save(self.api, JOBS, stored, _with_outcome(job, outcome, tally, now) if outcome else job, "status")
        await self._announce(stored, job)
        streak = self._streak(key, job)
        streak.observe(tally.ended)
        if outcome:
            await self._release(tally.ended)
            await self._stop(job, tally, outcome)
            return None
        per_index = "backoffLimitPerIndex" in job["spec"]
        predecessors = _predecessors(tally) if per_index and not is_deleting(job) else {}
        await self._release(pod for pod in tally.ended if pod is not predecessors.get(indexes.index_of(pod)))
        if is_deleting(job):
            return None
        starts = await self._scale(job, tally, 0 if per_index else streak.next_start, predecessors, now)
        return until_next(now, [deadline_of(job), *starts])

    def _streak(self, key: Key, job: Obj) -> failures.Streak:
        if key not in self._streaks or self._streaks[key][0] != uid_of(job):
            self._streaks[key] = uid_of(job), failures.Streak()
        return self._streaks[key][1]

    async def _release(self, counted: Iterable[Obj]) -> None:
        for pod in counted:
            await remove_finalizer(self.api, PODS, pod, TRACKING)

    async def _dismiss(self, job: Obj, surplus: Iterable[Obj]) -> None:
        """Delete pods without counting them as failed."""
        for pod in surplus:
            await self.delete_pod(job, await remove_finalizer(self.api, PODS, pod, TRACKING))

    async def _stop(self, job: Obj, tally: Tally, outcome: Outcome) -> None:
        if outcome.kind == SUCCEEDING:
            await self._dismiss(job, tally.active)
        else:
            for pod in tally.active:
                await self.delete_pod(job, pod)

    async def _scale(
        self, job: Obj, tally: Tally, not_before: float, predecessors: dict[int, Obj], now: float
    ) -> list[float]:
        """Returns the moments at which pods that are held back may start."""
        wanted = _wanted(job, tally)
        if surplus := _surplus(job, tally, wanted):
            await self._dismiss(job, surplus)
            return []
        in_place = tally.active + (tally.terminating if failures.awaits_termination(job) else [])
        missing = max(min(wanted - len(in_place), BURST), 0)
        if missing and now < not_before:
            return [not_before]
        pod = self.new_pod(job, job["spec"]["template"])
        if not indexes.is_indexed(job):
            for _ in range(missing):
                await self.create_pod(job, pod)
            return []
        taken, later = set(map(indexes.index_of, in_place)), []
        for index in islice(
            (i for i in range(job["spec"]["completions"]) if i not in taken and tally.is_open(i)), missing
        ):
            successor, start = _succeeding(indexes.with_index(pod, job, index), predecessors.get(index), job)
            if now < start:
                later.append(start)
            else:
                await self.create_pod(job, successor)
        return later

    async def _announce(self, before: Obj, job: Obj) -> None:
        about, suspended = reference_to(job), has_condition(job, "Suspended")
        if suspended != has_condition(before, "Suspended"):
            word = "Suspended" if suspended else "Resumed"
            await self.recorder.normal(about, word, f"Job {word.lower()}")
        if has_condition(job, "Complete"):
            await self.recorder.normal(about, "Completed", "Job completed")
        elif ending := ending_of(job):
            await self.recorder.warning(about, ending["reason"], ending["message"])


def _told(job: Obj, kind: str, status: bool, reason: str, message: str, now: float) -> Obj:
    if has_condition(job, kind, str(status)):
        return job
    return with_condition(job, kind, status, now, lastProbeTime=timestamp(now), reason=reason, message=message)


def _with_suspension(job: Obj, now: float) -> Obj:
    """The start time, and with it the deadline, counts from the last resumption."""
    if any(has_condition(job, kind) for kind in _FINAL):
        return job
    if job["spec"].get("suspend"):
        return _told(job, "Suspended", True, "JobSuspended", "Job suspended", now)
    if has_condition(job, "Suspended"):
        job = _told(job, "Suspended", False, "JobResumed", "Job resumed", now)
    elif job["status"].get("startTime"):
        return job
    return with_fields(job, "status", startTime=timestamp(now))


def _with_outcome(job: Obj, outcome: Outcome, tally: Tally, now: float) -> Obj:
    job = _told(job, outcome.kind, True, outcome.reason, outcome.message, now)
    if not tally.is_quiet:
        return job
    job = _told(job, _FINAL[outcome.kind], True, outcome.reason, outcome.message, now)
    return with_fields(job, "status", completionTime=timestamp(now)) if outcome.kind == SUCCEEDING else job


def _wanted(job: Obj, tally: Tally) -> int:
    """How many pods should be active. With no number of completions, none is started after the first success."""
    spec = job["spec"]
    if spec.get("suspend"):
        return 0
    if "completions" not in spec:
        return len(tally.active) if tally.succeeded else int(spec["parallelism"])
    return max(min(int(spec["parallelism"]), int(spec["completions"]) - tally.succeeded), 0)


def _surplus(job: Obj, tally: Tally, wanted: int) -> list[Obj]:
    """The pods with no index of their own to work on, and then those that have got least far."""
    best_first = sorted(workloads.oldest_first(tally.active), key=progress_of, reverse=True)
    useful = best_first
    if indexes.is_indexed(job):
        firsts = {indexes.index_of(pod): pod for pod in reversed(best_first)}
        useful = [
            pod
            for pod in best_first
            if firsts[index := indexes.index_of(pod)] is pod and 0 <= index < job["spec"]["completions"]
        ]
    kept = set(map(uid_of, useful[:wanted]))
    return [pod for pod in best_first if uid_of(pod) not in kept]


def _predecessors(tally: Tally) -> dict[int, Obj]:
    """The last failed pod of each index that awaits another try. It keeps its finalizer, as it carries the count."""
    running = set(map(indexes.index_of, tally.active))
    by_index = {indexes.index_of(pod): pod for pod in sorted(tally.ended, key=_tries)}
    return {index: pod for index, pod in by_index.items() if tally.is_open(index) and index not in running}


def _tries(pod: Obj) -> int:
    return indexes.noted(pod, indexes.FAILURES) + indexes.noted(pod, indexes.IGNORED_FAILURES) + 1


def _succeeding(pod: Obj, predecessor: Obj | None, job: Obj) -> tuple[Obj, float]:
    """The pod with the failures of its index so far, if those are limited, and when it may start."""
    if predecessor is None:
        return (with_annotations(pod, {indexes.FAILURES: "0"}) if "backoffLimitPerIndex" in job["spec"] else pod), 0
    was_ignored = failures.ruling_on(predecessor, job).action == "Ignore"
    counted = indexes.noted(predecessor, indexes.FAILURES) + (not was_ignored)
    ignored = _tries(predecessor) - counted
    pod = with_annotations(
        pod, {indexes.FAILURES: str(counted), indexes.IGNORED_FAILURES: str(ignored) if ignored else None}
    )
    return pod, failures.ended_at(predecessor) + failures.delay_after(_tries(predecessor))
