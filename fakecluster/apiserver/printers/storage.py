"""Volumes, claims, and the objects of CSI."""

from fakecluster.apiserver.printers.cells import UNSET, at, computed, counted, field, formatted, joined, wide
from fakecluster.apiserver.printers.column import AGE, NAME, Column, Columns
from schedcore.model.objects import Obj, annotations_of, is_deleting, name_of
from schedcore.model.volumes import DEFAULT_CLASS_MARKS

_MODES = {"ReadWriteOnce": "RWO", "ReadOnlyMany": "ROX", "ReadWriteMany": "RWX", "ReadWriteOncePod": "RWOP"}


def _modes(modes: list[str] | None) -> str:
    return ",".join(short for mode, short in _MODES.items() if mode in (modes or ()))


def _phase(obj: Obj) -> str:
    return "Terminating" if is_deleting(obj) else at(obj, "status.phase") or ""


def _class(obj: Obj) -> str:
    return annotations_of(obj).get("volume.beta.kubernetes.io/storage-class", at(obj, "spec.storageClassName") or "")


def _claim(reference: Obj | None) -> str:
    return "" if reference is None else f"{reference.get('namespace', '')}/{reference.get('name', '')}"


def _once_bound(column: Column) -> Column:
    return column._replace(cell=lambda claim, now: column.cell(claim, now) if at(claim, "spec.volumeName") else "")


def _class_name(storage_class: Obj, now: float) -> str:
    is_default = "true" in map(annotations_of(storage_class).get, DEFAULT_CLASS_MARKS)
    return f"{name_of(storage_class)} (default)" if is_default else name_of(storage_class)


def _audiences(requests: list[Obj] | None) -> str:
    return ",".join(each["audience"] for each in requests) if requests else UNSET


def _flag(name: str, path: str) -> Column:
    return field(name, path, False, "boolean")


_STATUS = computed("Status", _phase)
_CLASSES = computed("StorageClass", _class), field("VolumeAttributesClass", "spec.volumeAttributesClassName", UNSET)
_VOLUME_MODE = wide(field("VolumeMode", "spec.volumeMode", UNSET))

COLUMNS: Columns = {
    "persistentvolumes": (
        NAME,
        field("Capacity", "spec.capacity.storage", "0"),
        formatted("Access Modes", "spec.accessModes", _modes),
        field("Reclaim Policy", "spec.persistentVolumeReclaimPolicy"),
        _STATUS,
        formatted("Claim", "spec.claimRef", _claim),
        *_CLASSES,
        field("Reason", "status.reason"),
        AGE,
        *_VOLUME_MODE,
    ),
    "persistentvolumeclaims": (
        NAME,
        _STATUS,
        field("Volume", "spec.volumeName"),
        _once_bound(field("Capacity", "status.capacity.storage", "0")),
        _once_bound(formatted("Access Modes", "status.accessModes", _modes)),
        *_CLASSES,
        AGE,
        *_VOLUME_MODE,
    ),
    "storageclasses.storage.k8s.io": (
        NAME._replace(cell=_class_name),
        field("Provisioner", "provisioner"),
        field("ReclaimPolicy", "reclaimPolicy"),
        field("VolumeBindingMode", "volumeBindingMode"),
        field("AllowVolumeExpansion", "allowVolumeExpansion", False),
        AGE,
    ),
    "volumeattributesclasses.storage.k8s.io": (NAME, field("DriverName", "driverName"), AGE),
    "volumeattachments.storage.k8s.io": (
        NAME,
        field("Attacher", "spec.attacher")._replace(format="name"),
        field("PV", "spec.source.persistentVolumeName"),
        field("Node", "spec.nodeName"),
        _flag("Attached", "status.attached"),
        AGE,
    ),
    "csinodes.storage.k8s.io": (NAME, counted("Drivers", "spec.drivers", type="integer"), AGE),
    "csidrivers.storage.k8s.io": (
        NAME,
        formatted("AttachRequired", "spec.attachRequired", lambda required: required is not False, "boolean"),
        _flag("PodInfoOnMount", "spec.podInfoOnMount"),
        _flag("StorageCapacity", "spec.storageCapacity"),
        formatted("TokenRequests", "spec.tokenRequests", _audiences),
        _flag("RequiresRepublish", "spec.requiresRepublish"),
        formatted("Modes", "spec.volumeLifecycleModes", joined),
        AGE,
    ),
}
