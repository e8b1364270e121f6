"""Ways to walk a pod spec."""

from collections.abc import Iterator

from fakecluster.validation.field import Field
from schedcore.model.affinity import PREFERRED, REQUIRED
from schedcore.model.objects import Obj
from schedcore.model.pods import CONTAINER_GROUPS

MIRROR = "kubernetes.io/config.mirror"
"""The annotation that marks the mirror pod of a static pod."""
PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
STATUS_GROUPS = ("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses")


def containers(spec: Obj) -> list[Obj]:
    """The containers that have resources, which is all but the ephemeral ones."""
    return [*spec.get("initContainers", ()), *(spec["containers"] or ())]


def container_fields(spec: Field) -> Iterator[Field]:
    return (container for group in CONTAINER_GROUPS if spec.value.get(group) for container in spec[group])


def container_statuses(status: Obj) -> list[Obj]:
    return [container for group in STATUS_GROUPS for container in status.get(group, ())]


def is_windows(spec: Obj) -> bool:
    return spec.get("os") == {"name": "windows"}


def affinity_terms(spec: Field) -> Iterator[Field]:
    """Every PodAffinityTerm: for and against, required and preferred."""
    for side in ("podAffinity", "podAntiAffinity") if "affinity" in spec.value else ():
        yield from spec["affinity"][side][REQUIRED]
        yield from (weighted["podAffinityTerm"] for weighted in spec["affinity"][side][PREFERRED])


def put_or_drop(target: Obj, name: str, value: object) -> None:
    """Set a field that is left out when it is empty."""
    if value:
        target[name] = value
    else:
        target.pop(name, None)
