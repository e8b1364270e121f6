"""A Job's pod failure policy and back-off. As `pod_failure_policy.go` and `backoff_utils.go`."""

from typing import NamedTuple

from schedcore.model import pods
from schedcore.model.objects import Obj, dig, has_condition, is_deleting, key_of
from schedcore.model.times import parse_timestamp

_FIRST_DELAY, _LONGEST_DELAY = 10, 600


class PolicyMatch(NamedTuple):
    action: str
    message: str = ""


def has_succeeded(pod: Obj) -> bool:
    return bool(pod["status"].get("phase") == "Succeeded")


def awaits_termination(job: Obj) -> bool:
    """Whether a pod that is being deleted keeps its place until it has stopped."""
    return bool(job["spec"].get("podReplacementPolicy") == "Failed")


def has_failed(pod: Obj, job: Obj) -> bool:
    return not has_succeeded(pod) and (pods.is_finished(pod) or (is_deleting(pod) and not awaits_termination(job)))


def match_failure_policy(pod: Obj, job: Obj) -> PolicyMatch:
    """The action of the first rule of the pod failure policy that matches a failed pod."""
    for number, rule in enumerate(dig(job, "spec", "podFailurePolicy", "rules") or ()):
        if cause := _exit_cause(pod, rule.get("onExitCodes")) or _condition_cause(pod, rule.get("onPodConditions")):
            return PolicyMatch(rule["action"], f"{cause} matching {rule['action']} rule at index {number}")
    return PolicyMatch("Count")


def _exit_cause(pod: Obj, wanted: Obj | None) -> str | None:
    for status in _statuses(pod) if wanted else ():
        code = dig(status, "state", "terminated", "exitCode")
        if (
            wanted
            and code
            and wanted.get("containerName") in (None, status["name"])
            and (code in wanted["values"]) == (wanted["operator"] == "In")
        ):
            return f"Container {status['name']} for pod {key_of(pod)} failed with exit code {code}"
    return None


def _condition_cause(pod: Obj, patterns: list[Obj] | None) -> str | None:
    met = (each["type"] for each in patterns or () if has_condition(pod, each["type"], each.get("status", "True")))
    return next((f"Pod {key_of(pod)} has condition {kind}" for kind in met), None)


def _statuses(pod: Obj) -> list[Obj]:
    return [*pod["status"].get("containerStatuses", ()), *pod["status"].get("initContainerStatuses", ())]


def ended_at(pod: Obj) -> float:
    metadata = pod["metadata"]
    ends = [dig(status, "state", "terminated", "finishedAt") for status in _statuses(pod)]
    if any(ends) and pods.is_finished(pod):
        return max(map(parse_timestamp, filter(None, ends)))
    if is_deleting(pod):
        return parse_timestamp(metadata["deletionTimestamp"]) - int(metadata.get("deletionGracePeriodSeconds", 0))
    return parse_timestamp(metadata["creationTimestamp"])


def delay_after(failures: int) -> int:
    return min(_FIRST_DELAY << min(failures - 1, 8), _LONGEST_DELAY)


class BackoffRecord:
    """The failures of a Job's pods since the last success. It is kept in memory, because the pods may be deleted."""

    def __init__(self) -> None:
        self._failures: dict[str, float] = {}

    def observe(self, ended: list[Obj]) -> None:
        for pod in sorted(ended, key=lambda pod: (ended_at(pod), not has_succeeded(pod))):
            if has_succeeded(pod):
                self._failures.clear()
            else:
                self._failures.setdefault(pod["metadata"]["uid"], ended_at(pod))

    @property
    def next_start(self) -> float:
        return max(self._failures.values()) + delay_after(len(self._failures)) if self._failures else 0
