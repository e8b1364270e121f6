"""The events that a kubelet records of a container. As `pkg/kubelet/events` and `pkg/kubelet/images`."""

from typing import NamedTuple

from fakecluster.kubelet.references import full_name
from schedcore.model.objects import Obj


class PendingEvent(NamedTuple):
    """An event that is yet to be recorded."""

    type: str
    reason: str
    message: str
    skipped: int = 0
    """If not 0, the event is not written: it stands for this many in restarts that were skipped."""


def normal(reason: str, message: str) -> PendingEvent:
    return PendingEvent("Normal", reason, message)


def warning(reason: str, message: str) -> PendingEvent:
    return PendingEvent("Warning", reason, message)


def pulling(container: Obj) -> PendingEvent:
    return normal("Pulling", f'Pulling image "{container["image"]}"')


def pulled(container: Obj) -> list[PendingEvent]:
    """Every node has every image, so only the policy `Always` pulls one."""
    image = container["image"]
    if container.get("imagePullPolicy") != "Always":
        return [normal("Pulled", f'Container image "{image}" already present on machine')]
    success = f'Successfully pulled image "{image}" in 0s (0s including waiting). Image size: 0 bytes.'
    return [pulling(container), normal("Pulled", success)]


def started(container: Obj) -> list[PendingEvent]:
    name = container["name"]
    return [
        *pulled(container),
        normal("Created", f"Created container: {name}"),
        normal("Started", f"Started container {name}"),
    ]


def backing_off(pod: Obj, container: Obj) -> PendingEvent:
    return warning("BackOff", f"Back-off restarting failed container {container['name']} in pod {full_name(pod)}")


def failed(cause: str) -> PendingEvent:
    return warning("Failed", f"Error: {cause}")
