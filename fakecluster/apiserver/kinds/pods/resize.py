"""The `resize` subresource, which changes the CPU and memory of a pod's containers."""

from fakecluster.apiserver.kinds.pods import podspec, qos
from fakecluster.apiserver.kinds.pods.updates import RESIZABLE, refuse_alone
from fakecluster.validation.field import Field
from schedcore.admission import totals
from schedcore.model.objects import Obj, annotations_of
from schedcore.model.pods import is_sidecar

_SIDES = ("requests", "limits")
_TAKEN = ("name", "resources", "resizePolicy")


def resized_spec(asked: Obj, old: Obj) -> Obj:
    """The old spec, with what this endpoint takes from the request. Changed names stay, for validation to refuse."""
    spec = dict(old)
    for group in RESIZABLE:
        new, before = asked.get(group) or [], old.get(group, [])
        if len(new) == len(before):
            new = [
                {name: value for name, value in kept.items() if name not in _TAKEN}
                | {name: given[name] for name in _TAKEN if name in given}
                for given, kept in zip(new, before, strict=True)
            ]
        spec[group] = new
    podspec.put_or_drop(spec, "initContainers", spec["initContainers"])
    return spec


def validate_resize(pod: Field, old: Obj) -> None:
    spec = pod["spec"]
    if why := _why_not_resizable(old):
        refuse_alone(pod, why)
        return
    if qos.qos_class(spec.value) != old["status"]["qosClass"]:
        spec.invalid("Pod QOS Class may not change as a result of resizing", old["status"]["qosClass"])
    running = [each for each in old["status"].get("containerStatuses", ()) if "running" in each["state"]]
    if running and "resources" not in running[0]:
        spec.forbidden("Pod running on node without support for resize")
    in_order = [_validate_order(spec[group], old["spec"].get(group, []), group) for group in RESIZABLE]
    if not all(in_order):
        return
    for group in RESIZABLE:
        for container, before in zip(spec[group], old["spec"].get(group, ()), strict=True):
            _validate_container(container, before, spec, is_init=group == "initContainers")


def _why_not_resizable(pod: Obj) -> str:
    if "resources" in pod["spec"]:
        return "pods with pod-level resources cannot be resized"
    if podspec.MIRROR in annotations_of(pod):
        return "static pods cannot be resized"
    return "windows pods cannot be resized" if podspec.is_windows(pod["spec"]) else ""


def _validate_order(containers: Field, old: list[Obj], group: str) -> bool:
    if len(containers.value or ()) != len(old):
        containers.forbidden(f"{group} may not be added or removed on resize")
        return False
    moved = [new for new, before in zip(containers, old, strict=True) if new.value["name"] != before["name"]]
    for container in moved:
        container["name"].forbidden(f"{group} may not be renamed or reordered on resize")
    return not moved


def _validate_container(container: Field, old: Obj, spec: Field, is_init: bool) -> None:
    resources, before = container["resources"], old["resources"]
    if is_init and not is_sidecar(old):
        if _fixed(resources.value, ()) != _fixed(before, ()) or container["resizePolicy"].value != old.get(
            "resizePolicy"
        ):
            spec.forbidden("resources for non-sidecar init containers are immutable")
        return
    for side in _SIDES:
        if before.get(side, {}).keys() - resources.value.get(side, {}).keys():
            resources[side].forbidden(f"resource {side} cannot be removed")
    if _fixed(resources.value, totals.COMPUTE) != _fixed(before, totals.COMPUTE):
        spec.forbidden(f"only cpu and memory resources{' for sidecar containers' * is_init} are mutable")


def _fixed(resources: Obj, mutable: tuple[str, ...]) -> Obj:
    return resources | {side: totals.values(resources.get(side, {})) | dict.fromkeys(mutable) for side in _SIDES}
