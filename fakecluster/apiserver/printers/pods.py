"""Pods, whose Ready, Status and Restarts cells each sum up all their containers."""

from typing import NamedTuple

from fakecluster.apiserver.printers.cells import NONE, at, computed, containers, field, formatted, items, labels, wide
from fakecluster.apiserver.printers.column import AGE, NAME, Column, Columns, since
from schedcore.model.objects import Obj, condition_of, has_condition, is_deleting

_ENDINGS = {"Succeeded": "The pod has completed successfully.", "Failed": "The pod failed."}


class _Progress(NamedTuple):
    """How far a pod has come through its init containers."""

    passed: list[Obj]
    """The statuses of the init containers that no longer block the pod."""
    blocker: Obj | None
    is_past_init: bool
    """Also true of a pod that was initialized once, and whose sidecar has failed since."""


def row_conditions(pod: Obj) -> list[Obj]:
    """The row conditions of a finished pod."""
    phase = at(pod, "status.phase")
    if phase not in _ENDINGS:
        return []
    return [{"type": "Completed", "status": "True", "reason": phase, "message": _ENDINGS[phase]}]


def _sidecars(pod: Obj) -> set[str]:
    return {each["name"] for each in items(pod, "spec.initContainers") if each.get("restartPolicy") == "Always"}


def _progress(pod: Obj) -> _Progress:
    sidecars, statuses = _sidecars(pod), items(pod, "status.initContainerStatuses")
    for position, status in enumerate(statuses):
        if _exit_code(status) != 0 and not (status["name"] in sidecars and status.get("started")):
            return _Progress(statuses[:position], status, has_condition(pod, "Initialized"))
    return _Progress(statuses, None, True)


def _exit_code(status: Obj) -> int | None:
    code: int | None = at(status, "state.terminated.exitCode")
    return code


def _reason_not_running(status: Obj) -> str:
    """Why a container is not running, if it says."""
    if waiting := at(status, "state.waiting.reason"):
        return str(waiting)
    return _ending(status)


def _ending(status: Obj) -> str:
    ended = at(status, "state.terminated")
    if ended is None:
        return ""
    return ended.get("reason") or (
        f"Signal:{ended['signal']}" if "signal" in ended else f"ExitCode:{ended['exitCode']}"
    )


def _serving(pod: Obj) -> int:
    statuses = items(pod, "status.containerStatuses")
    return sum(
        each["ready"] and at(each, "state.running") is not None and not _reason_not_running(each) for each in statuses
    )


def _ready(pod: Obj) -> str:
    progress = _progress(pod)
    sidecars = sum(each["ready"] and _exit_code(each) != 0 for each in progress.passed)
    total = len(items(pod, "spec.containers")) + len(_sidecars(pod))
    return f"{sidecars + (_serving(pod) if progress.is_past_init else 0)}/{total}"


def _status(pod: Obj) -> str:
    phase, reason = at(pod, "status.phase") or "", at(pod, "status.reason")
    if is_deleting(pod) and reason == "NodeLost":
        return "Unknown"
    if is_deleting(pod) and phase not in _ENDINGS:
        return "Terminating"
    is_gated = at(condition_of(pod, "PodScheduled"), "reason") == "SchedulingGated"
    progress = _progress(pod)
    troubles = map(_reason_not_running, items(pod, "status.containerStatuses") if progress.is_past_init else ())
    status = next(filter(None, troubles), "") or _init_status(pod, progress) or ("SchedulingGated" if is_gated else "")
    status = status or reason or phase
    return _status_with_completed(pod) if status == "Completed" and progress.is_past_init else status


def _init_status(pod: Obj, progress: _Progress) -> str:
    if progress.blocker is None:
        return ""
    waiting = at(progress.blocker, "state.waiting.reason")
    count = f"{len(progress.passed)}/{len(items(pod, 'spec.initContainers'))}"
    return f"Init:{_ending(progress.blocker) or (count if waiting in (None, 'PodInitializing') else waiting)}"


def _status_with_completed(pod: Obj) -> str:
    """The status of a pod with a completed container, which depends on whether another runs or has failed."""
    if _serving(pod) and has_condition(pod, "Ready"):
        return "Running"
    statuses = items(pod, "status.containerStatuses")
    failures = (_ending(each) for each in statuses if _exit_code(each) and not at(each, "state.waiting.reason"))
    return next(failures, "NotReady" if _serving(pod) else "Completed")


def _restarts(pod: Obj, now: float) -> str:
    progress, sidecars = _progress(pod), _sidecars(pod)
    statuses = progress.passed + ([progress.blocker] if progress.blocker else [])
    if progress.is_past_init:
        statuses = [each for each in statuses if each["name"] in sidecars] + items(pod, "status.containerStatuses")
    count = sum(each["restartCount"] for each in statuses)
    last = max((at(each, "lastState.terminated.finishedAt") or "" for each in statuses), default="")
    return f"{count} ({since(last, now)} ago)" if count and last else str(count)


def _readiness_gates(pod: Obj) -> str:
    gates = items(pod, "spec.readinessGates")
    return f"{sum(has_condition(pod, gate['conditionType']) for gate in gates)}/{len(gates)}" if gates else NONE


COLUMNS: Columns = {
    "pods": (
        NAME,
        computed("Ready", _ready),
        computed("Status", _status),
        Column("Restarts", _restarts),
        AGE,
        *wide(
            field("IP", "status.podIP", NONE),
            field("Node", "spec.nodeName", NONE),
            field("Nominated Node", "status.nominatedNodeName", NONE),
            computed("Readiness Gates", _readiness_gates),
        ),
    ),
    "podtemplates": (NAME, *containers("template.spec"), formatted("Pod Labels", "template.metadata.labels", labels)),
}
