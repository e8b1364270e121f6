"""What a controller may report of a Job.

Most rules bind only a write that changes something they look at, so that an older, unsound status can be mended.

As `pkg/apis/batch/validation`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fakecluster.apiserver.kinds.batch import indexes
from fakecluster.apiserver.kinds.batch.spec import is_indexed
from fakecluster.apiserver.kinds.workload import validate_counts
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_COMPLETE, _FAILED, _FAILING, _SUCCEEDING = "Complete", "Failed", "FailureTarget", "SuccessCriteriaMet"


class _Rule(NamedTuple):
    blamed: str
    complaint: str
    watched: tuple[str, ...]
    is_broken: Callable[[Obj], Any]
    """Takes what `_facts` returns for a status."""


_RULES = (
    _Rule(
        "conditions",
        "cannot set Complete=True and Failed=true conditions",
        (_COMPLETE, _FAILED),
        lambda s: s[_COMPLETE] and s[_FAILED],
    ),
    _Rule(
        "conditions",
        "cannot set Complete=True and FailureTarget=true conditions",
        (_COMPLETE, _FAILING),
        lambda s: s[_COMPLETE] and s[_FAILING],
    ),
    _Rule(
        "conditions",
        "cannot set Failed=True condition without the FailureTarget=true condition",
        (_FAILED, "failedIndexes"),
        lambda s: s[_FAILED] and not s[_FAILING],
    ),
    _Rule(
        "conditions",
        "cannot set Complete=True condition without the SuccessCriteriaMet=true condition",
        (_COMPLETE, _SUCCEEDING),
        lambda s: s[_COMPLETE] and not s[_SUCCEEDING],
    ),
    _Rule(
        "completionTime",
        "cannot set completionTime when there is no Complete=True condition",
        (_COMPLETE, "completionTime"),
        lambda s: s.get("completionTime") and not s[_COMPLETE],
    ),
    _Rule(
        "completionTime",
        "must be equal to or after `startTime`",
        ("startTime", "completionTime"),
        lambda s: s.get("completionTime") and s["completionTime"] < s.get("startTime", ""),
    ),
    _Rule(
        "active",
        "active>0 is invalid for finished job",
        ("finished", "active"),
        lambda s: s["finished"] and s.get("active", 0) > 0,
    ),
    _Rule(
        "terminating",
        "terminating>0 is invalid for finished job",
        ("finished", "terminating"),
        lambda s: s["finished"] and s.get("terminating", 0) > 0,
    ),
    _Rule(
        "uncountedTerminatedPods",
        "must be empty for finished job",
        ("finished", "uncountedTerminatedPods"),
        lambda s: s["finished"] and s.get("uncountedTerminatedPods"),
    ),
    _Rule(
        "ready",
        "cannot set more ready pods than active",
        ("ready", "active"),
        lambda s: "ready" in s and s["ready"] > s.get("active", 0),
    ),
)


def validate_job_status(status: Field, old: Obj) -> None:
    spec, now, before = old["spec"], _facts(status.value), _facts(old["status"])
    changed = {name for name in now | before if now.get(name) != before.get(name)}
    validate_counts(status, "active", "succeeded", "failed", "ready", "terminating")
    _validate_uncounted(status["uncountedTerminatedPods"])
    for rule in _RULES:
        if changed.intersection(rule.watched) and rule.is_broken(now):
            blamed = status[rule.blamed]
            (blamed.invalid_unquoted if rule.blamed == "conditions" else blamed.invalid)(rule.complaint)
    _validate_times(status, spec, now, before, changed)
    _validate_indexes(status, spec, changed)
    _validate_outcome(status["conditions"], spec, now, before)
    may_shrink = is_indexed(spec) and spec.get("completions") == spec["parallelism"]
    for name in ("failed",) if may_shrink else ("failed", "succeeded"):
        if now.get(name, 0) < before.get(name, 0):
            status[name].invalid(f"cannot decrease the {name} counter", now.get(name, 0))


def _facts(status: Obj) -> Obj:
    """The fields of a status, whether each decisive condition holds, and whether the Job is finished."""
    with_value = {each["type"] for each in status.get("conditions", ()) if each["status"] == "True"}
    conditions = {name: name in with_value for name in (_COMPLETE, _FAILED, _FAILING, _SUCCEEDING)}
    return status | conditions | {"finished": _COMPLETE in with_value or _FAILED in with_value}


def _validate_uncounted(pods: Field) -> None:
    seen: set[str] = set()
    for uid in (*pods["succeeded"], *pods["failed"]):
        if uid:
            uid.unique_in(seen)
        else:
            uid.invalid("must not be empty")


def _validate_times(status: Field, spec: Obj, now: Obj, before: Obj, changed: set[str]) -> None:
    start, end = status["startTime"], status["completionTime"]
    had_nothing_to_start = spec["suspend"] and spec.get("completions") == 0
    if now["finished"] and changed & {"finished", "startTime"} and not had_nothing_to_start:
        start.require("startTime is required for finished job")
    if now[_COMPLETE] and changed & {_COMPLETE, "completionTime"}:
        end.require("completionTime is required for Complete jobs")
    if "startTime" in before and "startTime" in changed and not spec["suspend"]:
        start.missing("startTime cannot be removed for unsuspended job")
    if end and "completionTime" in before:
        end.immutable(before["completionTime"])


def _validate_indexes(status: Field, spec: Obj, changed: set[str]) -> None:
    completed, failed = status["completedIndexes"], status["failedIndexes"]
    if "completedIndexes" in changed and completed and not is_indexed(spec):
        completed.invalid("cannot set non-empty completedIndexes when non-indexed completion mode")
    if "failedIndexes" in changed and failed.is_set and "backoffLimitPerIndex" not in spec:
        failed.invalid("cannot set non-null failedIndexes when backoffLimitPerIndex is null")
    if "completions" not in spec or not changed & {"completedIndexes", "failedIndexes"}:
        return
    for name in changed & {"completedIndexes", "failedIndexes"}:
        if name == "failedIndexes" and "backoffLimitPerIndex" not in spec:
            continue
        try:
            indexes.parse(status[name].value or "", spec["completions"])
        except ValueError as error:
            status[name].invalid(f"error parsing {name}: {error}")
    with suppress(ValueError):
        shared = indexes.first_shared(*(indexes.parse(each.value or "") for each in (completed, failed)))
        if shared is not None:
            failed.invalid(f"failedIndexes and completedIndexes overlap at index: {shared}")


def _validate_outcome(conditions: Field, spec: Obj, now: Obj, before: Obj) -> None:
    for name in (_FAILED, _COMPLETE, _FAILING):
        if before[name] and not now[name]:
            conditions.invalid_unquoted(f"cannot disable the terminal {name}=True condition")
    if not now[_SUCCEEDING]:
        if before[_SUCCEEDING]:
            conditions.invalid_unquoted("cannot disable the SuccessCriteriaMet=True condition")
        if now[_COMPLETE] and "successPolicy" in spec:
            conditions.invalid_unquoted(
                "cannot set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True"
            )
        return
    for name in (_FAILED, _FAILING):
        if now[name]:
            conditions.invalid_unquoted(f"cannot set SuccessCriteriaMet=True and {name}=true conditions")
    if before[_COMPLETE] and not before[_SUCCEEDING]:
        conditions.invalid_unquoted("cannot set SuccessCriteriaMet=True for Job already has Complete=true conditions")
