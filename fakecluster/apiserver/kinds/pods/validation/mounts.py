"""How a container takes volumes: as mounts, or as block devices."""

from collections.abc import Mapping

from fakecluster.apiserver.kinds.pods.validation.common import descending_path
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig


def validate_mounts(container: Field, volumes: Mapping[str, Obj]) -> None:
    mounts, paths = container["volumeMounts"], set()
    devices = {device["name"]: device["devicePath"] for device in container.value.get("volumeDevices", ())}
    device_paths = set(devices.values())
    for mount in mounts:
        name, path = mount["name"], mount["mountPath"]
        name.require()
        if name.value not in volumes:
            name.not_found()
        path.require()
        if path.value in paths:
            path.invalid("must be unique")
        paths.add(path.value)
        if name.value in devices:
            name.invalid("must not already exist in volumeDevices")
        if path.value in device_paths:
            path.invalid("must not already exist as a path in volumeDevices")
        if "subPath" in mount.value and "subPathExpr" in mount.value:
            mount["subPathExpr"].invalid("subPathExpr and subPath are mutually exclusive")
        # Kubernetes leaves the index out of the paths of these.
        _validate_options(mounts.with_value(mount.value), bool(dig(container.value, "securityContext", "privileged")))


def validate_devices(container: Field, volumes: Mapping[str, Obj]) -> None:
    mounts = {mount["name"]: mount["mountPath"] for mount in container.value.get("volumeMounts", ())}
    mount_paths = set(mounts.values())
    taken_names, taken_paths = set(), set()
    for device in container["volumeDevices"]:
        name, path = device["name"], device["devicePath"]
        name.require()
        if name.value in taken_names:
            name.invalid("must be unique")
        if name.value not in volumes:
            name.not_found()
        elif not volumes[name.value].keys() & {"persistentVolumeClaim", "ephemeral"}:
            name.invalid("can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode")
        path.require()
        if path.value in taken_paths:
            path.invalid("must be unique")
        if ".." in path.value.split("/"):
            path.invalid("can not contain backsteps ('..')")
        else:
            taken_paths.add(path.value)
        if name.value in mounts:
            name.invalid("must not already exist in volumeMounts")
        if path.value in mount_paths:
            path.invalid("must not already exist as a path in volumeMounts")
        if name:
            taken_names.add(name.value)


def _validate_options(mount: Field, is_privileged: bool) -> None:
    for name in ("subPath", "subPathExpr"):
        if name in mount.value:
            mount[name].matches(descending_path)
    propagation, recursion = mount["mountPropagation"], mount["recursiveReadOnly"]
    propagation.one_of(("Bidirectional", "HostToContainer", "None"))
    if propagation.value == "Bidirectional" and not is_privileged:
        propagation.forbidden("Bidirectional mount propagation is available only to privileged containers")
    recursion.one_of(("Disabled", "Enabled", "IfPossible"))
    if recursion.value in ("Enabled", "IfPossible"):
        if not mount["readOnly"]:
            recursion.forbidden("may only be specified when readOnly is true")
        if propagation.value not in (None, "None"):
            recursion.forbidden("may only be specified when mountPropagation is None or not specified")
