"""A pod's phase and conditions, as they follow from its containers. As `pkg/kubelet/status/generate.go`."""

from fakecluster.kubelet.container import Container
from fakecluster.runtime.edits import with_condition, with_fields
from schedcore.model.objects import Obj, condition_of

STATUS_FIELDS = {
    "initContainers": "initContainerStatuses",
    "containers": "containerStatuses",
    "ephemeralContainers": "ephemeralContainerStatuses",
}
HAS_SANDBOX = "PodReadyToStartContainers"
"""The condition that says that the pod's volumes are mounted and that it has its address."""
_CONDITIONS = (HAS_SANDBOX, "Initialized", "Ready", "ContainersReady", "PodScheduled")
"""The conditions that the kubelet owns. It lists them after all others, in this order."""
_ENDINGS = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}


def phase_of(containers: list[Container]) -> str:
    apps = [each for each in containers if each.group == "containers"]
    if any(each.exit_code for each in containers if each.is_plain_init):
        return "Failed"
    if not all(each.has_run for each in apps):
        return "Pending"
    if any(each.exit_code is None for each in apps):
        return "Running"
    return "Failed" if any(each.exit_code for each in apps) else "Succeeded"


def reported(pod: Obj, containers: list[Container], phase: str, has_sandbox: bool, now: float) -> Obj:
    generation = pod["metadata"].get("generation")
    seen = {"observedGeneration": generation} if generation else {}
    for kind, (status, why) in _conditions(pod, containers, phase, has_sandbox).items():
        pod = with_condition(pod, kind, status, now, **seen, **why)
    conditions = sorted(
        pod["status"]["conditions"],
        key=lambda each: _CONDITIONS.index(each["type"]) if each["type"] in _CONDITIONS else -1,
    )
    statuses = {
        field: [each.status for each in containers if each.group == group] or None
        for group, field in STATUS_FIELDS.items()
    }
    return with_fields(pod, "status", phase=phase, conditions=conditions, **seen, **statuses)


def gates_of(pod: Obj) -> dict[str, str | None]:
    """The status of the condition of each readiness gate."""
    kinds = (gate["conditionType"] for gate in pod["spec"].get("readinessGates", ()))
    return {kind: (condition_of(pod, kind) or {}).get("status") for kind in kinds}


def _conditions(pod: Obj, containers: list[Container], phase: str, has_sandbox: bool) -> dict[str, tuple[bool, Obj]]:
    incomplete = [
        each.name
        for each in containers
        if (each.is_plain_init and each.exit_code != 0) or (each.is_sidecar and not each.has_run)
    ]
    unready = [
        each.name for each in containers if (each.is_sidecar or each.group == "containers") and not each.status["ready"]
    ]
    initialized = _condition(
        "ContainersNotInitialized", incomplete and f"containers with incomplete status: [{' '.join(incomplete)}]"
    )
    running = _condition("ContainersNotReady", unready and f"containers with unready status: [{' '.join(unready)}]")
    if phase in _ENDINGS:
        running = False, {"reason": _ENDINGS[phase]}
    if phase == "Succeeded":
        initialized = True, {"reason": _ENDINGS[phase]}
    unmet_gates = ", ".join(_gate_message(kind, status) for kind, status in gates_of(pod).items() if status != "True")
    ready = _condition("ReadinessGatesNotReady", unmet_gates) if running[0] else running
    sandbox: tuple[bool, Obj] = has_sandbox and phase not in _ENDINGS, {}
    return dict(zip(_CONDITIONS, (sandbox, initialized, ready, running, (True, {})), strict=True))


def _condition(reason: str, message: object) -> tuple[bool, Obj]:
    return (False, {"reason": reason, "message": message}) if message else (True, {})


def _gate_message(kind: str, status: str | None) -> str:
    if status is None:
        return f'corresponding condition of pod readiness gate "{kind}" does not exist'
    return f'the status of pod readiness gate "{kind}" is not "True", but {status}'
