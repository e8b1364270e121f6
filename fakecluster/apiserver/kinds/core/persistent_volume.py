"""Persistent volumes. As `pkg/registry/core/persistentvolume`."""

from collections.abc import Iterable

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.core.claim_spec import VOLUME_MODES, validate_access_modes, validate_size
from fakecluster.apiserver.kinds.core.persistent_volume_claim import class_warnings
from fakecluster.apiserver.kinds.pods.defaults import default_source
from fakecluster.apiserver.kinds.pods.validation.common import Rules, no_backsteps
from fakecluster.apiserver.kinds.pods.validation.volumes import validate_one_source
from fakecluster.apiserver.kinds.pods.volume_warnings import of_deprecated_sources
from fakecluster.apiserver.kinds.shared import require_matching, validate_driver_name
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.node_selectors import validate_node_selector
from fakecluster.validation.resource_lists import round_up
from schedcore.model import quantity
from schedcore.model.objects import Obj

_SOURCES = (
    *("hostPath", "gcePersistentDisk", "awsElasticBlockStore", "glusterfs", "flocker", "nfs", "rbd", "quobyte"),
    *("cephfs", "iscsi", "cinder", "fc", "flexVolume", "azureFile", "vsphereVolume", "photonPersistentDisk"),
    *("portworxVolume", "azureDisk", "scaleIO", "local", "storageos", "csi"),
)
"""Where a volume has several, the first in this order counts."""
_SECRETS = ("controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef")


class PersistentVolume(Strategy):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        default_source(fill(obj["spec"], persistentVolumeReclaimPolicy="Retain"))
        obj["spec"].setdefault("volumeMode", "Filesystem")
        fill(obj["status"], phase="Pending")
        round_up(obj["spec"].get("capacity"))

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        obj["status"]["lastPhaseTransitionTime"] = attributes.now

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if attributes.subresource:
            status, since = obj["status"], old["status"].get("lastPhaseTransitionTime")
            if status["phase"] == old["status"]["phase"]:
                fill(status, lastPhaseTransitionTime=since)
            elif status.get("lastPhaseTransitionTime") in (None, since):
                status["lastPhaseTransitionTime"] = attributes.now

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        spec["accessModes"].require()
        validate_access_modes(spec["accessModes"])
        _validate_capacity(spec["capacity"])
        policy = spec["persistentVolumeReclaimPolicy"]
        policy.one_of(("Delete", "Recycle", "Retain"))
        spec["volumeMode"].one_of(VOLUME_MODES)
        if spec["storageClassName"]:
            spec["storageClassName"].matches(names.subdomain)
        if (attributes := spec["volumeAttributesClassName"]).is_set:
            require_matching(attributes, names.subdomain, "an empty string is disallowed")
            spec["csi"].require("has to be specified when using volumeAttributesClassName")
        if spec["nodeAffinity"].is_set and spec["nodeAffinity"]["required"].require(
            "must specify required node constraints"
        ):
            validate_node_selector(spec["nodeAffinity"]["required"])
        if not validate_one_source(spec, _SOURCES, _OWN_RULES):
            spec.missing("must specify a volume type")
        if spec["local"].is_set and not spec["nodeAffinity"].is_set:
            spec["nodeAffinity"].missing("Local volume requires node affinity")
        if spec["hostPath"]["path"].value == "/" and policy.value == "Recycle":
            policy.forbidden("may not be 'recycle' for a hostPath mount of '/'")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource:
            return
        self.validate(obj)
        spec, before = obj["spec"], old["spec"]
        if _source_of(spec.value, before) != _source_of(before, before):
            spec["persistentvolumesource"].forbidden("spec.persistentvolumesource is immutable after creation")
        obj["volumeMode"].with_value(spec.value["volumeMode"]).immutable(before["volumeMode"])
        if "nodeAffinity" in before and spec["nodeAffinity"].value != before["nodeAffinity"]:
            obj["nodeAffinity"].invalid(
                "field is immutable, except for updating from beta label to GA", spec["nodeAffinity"].value
            )
        if "volumeAttributesClassName" in before and not spec["volumeAttributesClassName"].is_set:
            spec["volumeAttributesClassName"].forbidden("update from non-nil value to nil is forbidden")

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        spec = Field(obj)["spec"]
        yield from class_warnings(obj)
        if spec["persistentVolumeReclaimPolicy"].value == "Recycle":
            advice = "Instead, the recommended approach is to use dynamic provisioning."
            yield f"spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. {advice}"
        yield from of_deprecated_sources(spec)


def _source_of(spec: Obj, before: Obj) -> Obj:
    """The one change allowed is that a CSI volume gains its secret for expansion."""
    source = {name: spec[name] for name in _SOURCES if name in spec}
    if "csi" in source and "controllerExpandSecretRef" not in before.get("csi", ()):
        source["csi"] = source["csi"] | {"controllerExpandSecretRef": None}
    return source


def _validate_capacity(capacity: Field) -> None:
    capacity.require()
    if set(capacity.value or ()) != {"storage"}:
        capacity.unsupported(["storage"])
    for _, size in capacity.entries():
        if size.value.startswith("-"):
            size.invalid("must be a valid resource quantity", quantity.units(size.value))
        validate_size(size)


def _validate_local(source: Field) -> None:
    if source["path"].require():
        source["path"].matches(no_backsteps)


def _validate_csi(source: Field) -> None:
    validate_driver_name(source["driver"])
    source["volumeHandle"].require()
    for secret in (source[name] for name in _SECRETS if source[name].is_set):
        for name, grammar in (("name", names.subdomain), ("namespace", names.label)):
            if secret[name].require():
                secret[name].matches(grammar)


_OWN_RULES: Rules = {"local": _validate_local, "csi": _validate_csi}
