"""What CSI drivers and their sidecars publish."""

from collections.abc import Iterable

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.shared import validate_driver_name
from fakecluster.apiserver.kinds.strategy import Strategy, not_modelled
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from fakecluster.validation.resource_lists import validate_not_negative
from schedcore.model.objects import Obj

_ATTACHING = "the attaching of volumes"
_DRIVER_DEFAULTS = {
    "attachRequired": True,
    "fsGroupPolicy": "ReadWriteOnceWithFSType",
    **dict.fromkeys(("podInfoOnMount", "requiresRepublish", "seLinuxMount", "storageCapacity"), False),
}


class CSIDriver(Strategy):
    returns_deleted_object = True
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        obj["spec"] = _DRIVER_DEFAULTS | {"volumeLifecycleModes": ["Persistent"]} | obj["spec"]

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if obj["spec"]["attachRequired"]:
            yield not_modelled(_ATTACHING, "the driver's volumes get no VolumeAttachments")

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if obj["spec"] != old["spec"]:  # Oddly, a new driver has no generation.
            obj["metadata"]["generation"] = old["metadata"].get("generation", 0) + 1

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        spec["fsGroupPolicy"].one_of(("File", "None", "ReadWriteOnceWithFSType"))
        for mode in spec["volumeLifecycleModes"].value:
            spec["volumeLifecycleModes"].with_value(mode).one_of(("Persistent", "Ephemeral"))
        spec["nodeAllocatableUpdatePeriodSeconds"].at_least(10, "must be greater than or equal to 10 seconds")
        audiences: set[str] = set()
        for request in spec["tokenRequests"]:
            if request["audience"].unique_in(audiences):
                request["expirationSeconds"].at_least(600, "may not specify a duration less than 10 minutes")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        spec, before = obj["spec"], old["spec"]
        spec["attachedRequired"].with_value(spec["attachRequired"].value).immutable(before["attachRequired"])  # Sic.
        spec["volumeLifecycleModes"].immutable(before["volumeLifecycleModes"])


class CSINode(Strategy):
    returns_deleted_object = True
    requires_resource_version = True

    def validate(self, obj: Field) -> None:
        seen = set()
        for driver in obj["spec"]["drivers"]:
            validate_driver_name(driver["name"])
            if driver["name"].value in seen:
                driver["name"].duplicate()
            seen.add(driver["name"].value)
            if driver["nodeID"].require() and len(driver.value["nodeID"].encode()) > 256:
                driver["nodeID"].invalid("must be 256 characters or less")
            driver["allocatable"]["count"].at_least(0)
            keys: set[str] = set()
            for key in driver["topologyKeys"].value or ():
                driver.with_value(key).require()
                driver.with_value(key).unique_in(keys)
                driver.with_value(key).matches(names.qualified_name)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        before = {driver["name"]: driver for driver in old["spec"]["drivers"] or ()}
        for driver in obj["spec"]["drivers"].value or ():
            if before.get(driver["name"], driver) != driver:
                obj["spec"]["drivers"].invalid("field is immutable", driver)


class CSIStorageCapacity(Strategy):
    requires_resource_version = True

    def validate(self, obj: Field) -> None:
        validate_selector(obj["nodeTopology"])
        obj["storageClassName"].matches(names.subdomain)
        validate_not_negative(obj["capacity"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        for name in ("nodeTopology", "storageClassName"):
            obj[name].immutable(old.get(name))


class VolumeAttachment(Strategy):
    returns_deleted_object = True
    requires_resource_version = True
    kept_by_status = ("labels", "annotations", "finalizers", "ownerReferences")

    def validate(self, obj: Field) -> None:
        spec, volume = obj["spec"], obj["spec"]["source"]["persistentVolumeName"]
        _validate_attachment(spec)
        validate_driver_name(spec["attacher"])
        if volume.is_set:
            volume.matches(names.subdomain)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        _validate_attachment(obj["spec"])
        obj["spec"].immutable(old["spec"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        yield not_modelled(_ATTACHING)


def _validate_attachment(spec: Field) -> None:
    source, rule = spec["source"], "must specify exactly one of inlineVolumeSpec and persistentVolumeName"
    spec["attacher"].require()
    spec["nodeName"].matches(names.subdomain)
    if source.require(rule) and len(source.value) > 1:
        source.forbidden(rule)
    elif source["persistentVolumeName"].is_set:
        source["persistentVolumeName"].require("must specify non empty persistentVolumeName")
