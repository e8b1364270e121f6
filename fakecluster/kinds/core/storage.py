"""Claims, volumes and storage classes."""

from collections.abc import Iterable

from fakecluster.kinds.kind import Call, add_finalizer, fill
from fakecluster.kinds.legacy import LegacyKind, immutable
from fakecluster.refusals import Cause, forbidden_field, invalid_value, required
from schedcore.model import volumes, workloads
from schedcore.model.objects import Obj, annotations_of, dig, name_of
from schedcore.model.resources import STORAGE_CLASSES

CLAIM_PROTECTION = "kubernetes.io/pvc-protection"
VOLUME_PROTECTION = "kubernetes.io/pv-protection"
_IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"


class Claim(LegacyKind):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        fill(obj["spec"], volumeMode="Filesystem")
        fill(obj["status"], phase="Pending")

    def admit(self, obj: Obj, call: Call) -> None:
        add_finalizer(obj, CLAIM_PROTECTION)
        if volumes.class_of(obj) is None:
            defaults = [
                each for each in call.cluster.all(STORAGE_CLASSES) if annotations_of(each).get(_IS_DEFAULT) == "true"
            ]
            if defaults:
                obj["spec"]["storageClassName"] = name_of(workloads.oldest_first(defaults)[-1])

    def causes(self, obj: Obj) -> Iterable[Cause]:
        if not obj["spec"].get("accessModes"):
            yield required("spec.accessModes", "at least 1 access mode is required")
        size = dig(obj, "spec", "resources", "requests", "storage")
        if size is None:
            yield required("spec.resources[storage]")
        elif volumes.requested_bytes(obj) <= 0:
            yield invalid_value("spec.resources[storage]", size, "must be greater than zero")

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        before = old["spec"]
        settable = {"volumeName"} if not before.get("volumeName") else set()
        settable |= {"storageClassName"} - before.keys()
        if old["status"]["phase"] == "Bound":
            settable |= {"resources", "volumeAttributesClassName"}
        if any(obj["spec"].get(field) != before.get(field) for field in (obj["spec"] | before).keys() - settable):
            exception = "except resources.requests and volumeAttributesClassName for bound claims"
            yield forbidden_field("spec", f"spec is immutable after creation {exception}")


class Volume(LegacyKind):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        fill(obj["spec"], volumeMode="Filesystem", persistentVolumeReclaimPolicy="Retain")
        fill(obj["status"], phase="Pending")
        if obj["spec"].get("storageClassName") == "":  # Unlike a claim's, this is no pointer in Go.
            del obj["spec"]["storageClassName"]

    def admit(self, obj: Obj, call: Call) -> None:
        add_finalizer(obj, VOLUME_PROTECTION)

    def causes(self, obj: Obj) -> Iterable[Cause]:
        for field in ("accessModes", "capacity"):
            if not obj["spec"].get(field):
                yield required(f"spec.{field}")


class StorageClass(LegacyKind):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        fill(obj, reclaimPolicy="Delete", volumeBindingMode="Immediate")

    def causes(self, obj: Obj) -> Iterable[Cause]:
        if not obj["provisioner"]:
            yield required("provisioner")

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        return immutable(obj, old, "volumeBindingMode")
