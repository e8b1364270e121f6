"""A Deployment's counts and conditions. Each function returns a changed copy."""

import math

from fakecluster.controllers.deployment.sizes import count, min_available, size
from fakecluster.controllers.replicaset.controller import FAILURE
from fakecluster.runtime.edits import with_counts, with_fields, without_condition
from schedcore.model.objects import Obj, condition_of, dig, name_of
from schedcore.model.times import parse_timestamp, timestamp

_PROGRESSING = "Progressing"
_COMPLETE, _TIMED_OUT, _PAUSED = "NewReplicaSetAvailable", "ProgressDeadlineExceeded", "DeploymentPaused"
_NO_DEADLINE = 2**31 - 1


def counted(deployment: Obj, current: Obj | None, owned: list[Obj], now: float) -> Obj:
    totals = {
        field: sum(count(each, field) for each in owned) for field in ("replicas", "readyReplicas", "availableReplicas")
    }
    deployment = with_counts(
        deployment,
        observedGeneration=deployment["metadata"]["generation"],
        updatedReplicas=count(current, "replicas") if current else 0,
        unavailableReplicas=max(sum(map(size, owned)) - totals["availableReplicas"], 0),
        **totals,
    )
    enough = totals["availableReplicas"] >= min_available(deployment)
    reason = "MinimumReplicasAvailable" if enough else "MinimumReplicasUnavailable"
    message = f"Deployment {'has' if enough else 'does not have'} minimum availability."
    return _with_condition(deployment, "Available", str(enough), reason, message, now)


def is_complete(deployment: Obj) -> bool:
    return all(
        count(deployment, field) == size(deployment) for field in ("replicas", "updatedReplicas", "availableReplicas")
    )


def with_pause(deployment: Obj, now: float) -> Obj:
    """Pausing stops the deadline, and resuming starts it anew."""
    reason = _progress(deployment)
    if deployment["spec"].get("paused") and reason != _TIMED_OUT:
        return _progressing(deployment, "Unknown", _PAUSED, "Deployment is paused", now)
    if reason == _PAUSED:
        return _progressing(deployment, "Unknown", "DeploymentResumed", "Deployment is resumed", now)
    return deployment


def with_created(deployment: Obj, current: Obj, now: float) -> Obj:
    return _progressing(
        deployment, "True", "NewReplicaSetCreated", f'Created new replica set "{name_of(current)}"', now
    )


def with_found(deployment: Obj, current: Obj, now: float) -> Obj:
    if _progress(deployment):
        return deployment
    return _progressing(deployment, "True", "FoundNewReplicaSet", f'Found new replica set "{name_of(current)}"', now)


def with_progress(deployment: Obj, before: Obj, current: Obj | None, now: float) -> Obj:
    """Judge the rollout by the counts of `deployment`, and those that it had `before`."""
    subject = f'ReplicaSet "{name_of(current)}"' if current else f'Deployment "{name_of(deployment)}"'
    if not _has_deadline(deployment):
        return without_condition(deployment, _PROGRESSING)
    if _progress(deployment) == _COMPLETE and not _outdated(deployment):  # Pods lost later start no rollout.
        return deployment
    if is_complete(deployment):
        return _progressing(deployment, "True", _COMPLETE, f"{subject} has successfully progressed.", now)
    gains = (count(deployment, f) > count(before, f) for f in ("updatedReplicas", "readyReplicas", "availableReplicas"))
    if any(gains) or _outdated(deployment) < _outdated(before):
        return _with_updated_condition(
            deployment, _PROGRESSING, "True", "ReplicaSetUpdated", f"{subject} is progressing.", now
        )
    if deadline(deployment) <= now:
        return _progressing(deployment, "False", _TIMED_OUT, f"{subject} has timed out progressing.", now)
    return deployment


def with_failure(deployment: Obj, replica_sets: list[Obj], now: float) -> Obj:
    """Show the failure of the first ReplicaSet that has one."""
    for failure in filter(None, (condition_of(each, FAILURE) for each in replica_sets)):
        return _with_condition(
            deployment, FAILURE, failure["status"], failure.get("reason", ""), failure.get("message", ""), now
        )
    return without_condition(deployment, FAILURE)


def deadline(deployment: Obj) -> float:
    """When the rollout times out unless it gets further."""
    last = dig(condition_of(deployment, _PROGRESSING), "lastUpdateTime")
    if not last or _progress(deployment) in (_COMPLETE, _TIMED_OUT, _PAUSED):
        return math.inf
    return parse_timestamp(last) + int(deployment["spec"]["progressDeadlineSeconds"])


def _has_deadline(deployment: Obj) -> bool:
    return bool(deployment["spec"]["progressDeadlineSeconds"] != _NO_DEADLINE)


def _outdated(deployment: Obj) -> int:
    return count(deployment, "replicas") - count(deployment, "updatedReplicas")


def _progress(deployment: Obj) -> str:
    return dig(condition_of(deployment, _PROGRESSING), "reason") or ""


def _progressing(deployment: Obj, status: str, reason: str, message: str, now: float) -> Obj:
    return (
        _with_condition(deployment, _PROGRESSING, status, reason, message, now)
        if _has_deadline(deployment)
        else deployment
    )


def _with_condition(deployment: Obj, kind: str, status: str, reason: str, message: str, now: float) -> Obj:
    """As upstream, the condition is left as it is if only its message would change."""
    old = condition_of(deployment, kind) or {}
    has_changed = (old.get("status"), old.get("reason")) != (status, reason)
    return _with_updated_condition(deployment, kind, status, reason, message, now) if has_changed else deployment


def _with_updated_condition(deployment: Obj, kind: str, status: str, reason: str, message: str, now: float) -> Obj:
    """The condition that was last written comes last."""
    old = condition_of(deployment, kind) or {}
    condition = {
        "type": kind,
        "status": status,
        "lastUpdateTime": timestamp(now),
        "lastTransitionTime": old.get("lastTransitionTime") if old.get("status") == status else timestamp(now),
        "reason": reason,
        "message": message,
    }
    others = without_condition(deployment, kind)["status"].get("conditions", [])
    return with_fields(deployment, "status", conditions=[*others, condition])
