"""Counts a Job's pods, and judges from the counts whether it is over.

A pod is counted exactly once, even if it is deleted: a finalizer holds it until the status lists it as uncounted, and
it moves from that list to the count when the finalizer is gone.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fakecluster.controllers.job import failures, indexes
from fakecluster.controllers.job.job_pods import JobPods
from fakecluster.runtime.edits import with_counts, with_fields
from schedcore.model.objects import Obj, condition_of, dig, uid_of
from schedcore.model.times import parse_timestamp

SUCCEEDING, FAILING = "SuccessCriteriaMet", "FailureTarget"


class Outcome(NamedTuple):
    """The interim condition, which a Job gets once its result is certain and before its pods have stopped."""

    kind: str
    reason: str
    message: str


def deadline_of(job: Obj) -> float:
    seconds, start = job["spec"].get("activeDeadlineSeconds"), job["status"].get("startTime")
    return (
        math.inf
        if seconds is None or not start or job["spec"].get("suspend")
        else parse_timestamp(start) + int(seconds)
    )


class PodTally:
    def __init__(self, job: Obj, owned: JobPods) -> None:
        self._job, self.owned = job, owned
        spec, status = job["spec"], job["status"]
        self.active, self.terminating = owned.groups.count("active"), owned.groups.count("terminating")
        self.ended = owned.pods(owned.groups["ended"])
        self._matches = {
            uid_of(pod): failures.match_failure_policy(pod, job)
            for pod in self.ended
            if not failures.has_succeeded(pod)
        }
        self._held = set(map(uid_of, self.ended))
        self._listed = {
            "succeeded": [
                uid_of(pod) for pod in self.ended if failures.has_succeeded(pod) and not indexes.is_indexed(job)
            ],
            "failed": [uid for uid, match in self._matches.items() if match.action != "Ignore"],
        }
        for field, uids in self._listed.items():
            self._listed[field] = [*dict.fromkeys([*(dig(status, "uncountedTerminatedPods", field) or ()), *uids])]
        self.completed = indexes.Intervals.parse(status.get("completedIndexes", ""), spec.get("completions", 0))
        self.failed_indexes = indexes.Intervals.parse(status.get("failedIndexes", ""), spec.get("completions", 0))
        if indexes.is_indexed(job):
            self._count_indexes()
        self.succeeded: int = len(self.completed) if indexes.is_indexed(job) else self._total("succeeded")

    def _total(self, field: str) -> int:
        return int(self._job["status"].get(field, 0)) + len(self._listed[field])

    def _count_indexes(self) -> None:
        valid = [pod for pod in self.ended if 0 <= indexes.index_of(pod) < self._job["spec"]["completions"]]
        done = (indexes.index_of(pod) for pod in valid if failures.has_succeeded(pod))
        self.completed = self.completed.with_added(index for index in done if index not in self.failed_indexes)
        limit = self._job["spec"].get("backoffLimitPerIndex")
        failed = []
        for pod in valid if limit is not None else ():
            action = self._matches[uid_of(pod)].action if uid_of(pod) in self._matches else "Ignore"
            spent = action == "FailIndex" or (
                action != "Ignore" and indexes.int_annotation(pod, indexes.FAILURES) >= limit
            )
            if spent and indexes.index_of(pod) not in self.completed:
                failed.append(indexes.index_of(pod))
        self.failed_indexes = self.failed_indexes.with_added(failed)

    def is_index_pending(self, index: int) -> bool:
        return (
            0 <= index < self._job["spec"]["completions"]
            and index not in self.completed
            and index not in self.failed_indexes
        )

    def active_pods(self) -> list[Obj]:
        return self.owned.pods(self.owned.groups["active"])

    def free_indexes(self, states: Sequence[str]) -> Iterator[int]:
        """The pending indexes that have no pod in one of these states, the lowest first."""
        pending = self.completed.union(self.failed_indexes).gaps(self._job["spec"]["completions"])
        return (index for index in pending if not any(self.owned.groups[state, index] for state in states))

    @property
    def has_no_pods_left(self) -> bool:
        """Whether every pod has stopped and is counted."""
        return not (self.active or self.terminating or self._held)

    def counted(self, job: Obj) -> Obj:
        uncounted = {field: [uid for uid in uids if uid in self._held] for field, uids in self._listed.items()}
        job = with_fields(
            job,
            "status",
            ready=self.owned.groups.count("ready"),
            terminating=self.terminating,
            uncountedTerminatedPods={field: uids for field, uids in uncounted.items() if uids},
            completedIndexes=str(self.completed) or None,
            failedIndexes=str(self.failed_indexes) if "backoffLimitPerIndex" in job["spec"] else None,
        )
        return with_counts(
            job,
            active=self.active,
            succeeded=self.succeeded - len(uncounted["succeeded"]),
            failed=self._total("failed") - len(uncounted["failed"]),
        )

    def outcome(self, job: Obj, now: float) -> Outcome | None:
        for kind in (SUCCEEDING, FAILING):
            if (settled := condition_of(job, kind)) and settled["status"] == "True":
                return Outcome(kind, settled.get("reason", ""), settled.get("message", ""))
        if failure := self._failure(job, now):
            return Outcome(FAILING, *failure)
        for number, rule in enumerate(dig(job, "spec", "successPolicy", "rules") or ()):
            if self._meets(rule):
                return Outcome(SUCCEEDING, "SuccessPolicy", f"Matched rules at index {number}")
        if self.succeeded >= job["spec"].get("completions", 1) and not self.active:
            return Outcome(SUCCEEDING, "CompletionsReached", "Reached expected number of succeeded pods")
        return None

    def _failure(self, job: Obj, now: float) -> tuple[str, str] | None:
        spec = job["spec"]
        for match in self._matches.values():
            if match.action == "FailJob":
                return "PodFailurePolicy", match.message
        if self._total("failed") > spec["backoffLimit"] or self._restarts() >= max(spec["backoffLimit"], 1):
            return "BackoffLimitExceeded", "Job has reached the specified backoff limit"
        if deadline_of(job) <= now:
            return "DeadlineExceeded", "Job was active longer than specified deadline"
        if len(self.failed_indexes) > spec.get("maxFailedIndexes", math.inf):
            return "MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes"
        if self.failed_indexes and len(self.failed_indexes) + len(self.completed) >= spec["completions"]:
            return "FailedIndexes", "Job has failed indexes"
        return None

    def _restarts(self) -> int:
        return self.owned.restarts if self._job["spec"]["template"]["spec"]["restartPolicy"] == "OnFailure" else 0

    def _meets(self, rule: Obj) -> bool:
        if "succeededIndexes" not in rule:
            return bool(len(self.completed) >= rule["succeededCount"])
        named = indexes.Intervals.parse(rule["succeededIndexes"], self._job["spec"]["completions"])
        return bool(named and named.count_shared(self.completed) >= rule.get("succeededCount", len(named)))
