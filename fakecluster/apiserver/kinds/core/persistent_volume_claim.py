"""Persistent volume claims. As `pkg/registry/core/persistentvolumeclaim`."""

from collections.abc import Iterable

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.core.claim_spec import default_claim_spec, validate_claim_spec
from fakecluster.apiserver.kinds.pods.volume_warnings import of_bytes
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation.field import Field
from fakecluster.validation.resource_lists import round_up
from schedcore.model import quantity, volumes
from schedcore.model.objects import Obj, annotations_of, dig
from schedcore.model.volumes import BETA_CLASS

_CLASSIC_SOURCES = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
_RESIZE_STATES = (
    *("ControllerResizeInProgress", "ControllerResizeInfeasible"),
    *("NodeResizeInProgress", "NodeResizeInfeasible", "NodeResizePending"),
)


class PersistentVolumeClaim(Strategy):
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        default_claim_spec(obj["spec"])
        fill(obj["status"], phase="Pending")
        round_up(obj["status"].get("capacity"), obj["status"].get("allocatedResources"))

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        _mirror_sources(obj["spec"], {})

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if not attributes.subresource:
            _mirror_sources(obj["spec"], old["spec"])

    def validate(self, obj: Field) -> None:
        validate_claim_spec(obj["spec"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource:
            _validate_status(obj["status"])
            return
        self.validate(obj)
        _validate_immutable_fields(obj, old)
        size = volumes.requested_bytes(obj.value)
        if size < volumes.requested_bytes(old) and size <= quantity.units(
            dig(old, "status", "capacity", "storage") or 0
        ):
            obj["spec"]["resources"]["requests"]["storage"].forbidden("field can not be less than status.capacity")
        attributes = obj["spec"]["volumeAttributesClassName"]
        is_removed = not attributes and attributes.value != old["spec"].get("volumeAttributesClassName")
        if is_removed and "currentVolumeAttributesClassName" in old["status"]:
            what = "empty string" if attributes.is_set else "nil"
            attributes.forbidden(
                f"update to {what} is forbidden when status.currentVolumeAttributesClassName is not nil"
            )

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        yield from class_warnings(obj)
        for name in ("requests", "limits"):
            yield from of_bytes(Field(obj)["spec"]["resources"][name].key("storage"))


def class_warnings(obj: Obj) -> Iterable[str]:
    if BETA_CLASS in annotations_of(obj):
        yield f'metadata.annotations[{BETA_CLASS}]: deprecated since v1.8; use "storageClassName" attribute instead'


def _mirror_sources(spec: Obj, before: Obj) -> None:
    """`dataSource` and `dataSourceRef` are kept equal. As in Kubernetes, what neither may hold is dropped silently."""
    if dig(spec, "dataSourceRef", "namespace") and "dataSourceRef" not in before:
        del spec["dataSourceRef"]
    source, reference = spec.get("dataSource"), spec.get("dataSourceRef")
    if source and not reference:
        if "dataSource" in before or (source["apiGroup"] or "", source["kind"]) in _CLASSIC_SOURCES:
            spec["dataSourceRef"] = dict(source)
        else:
            del spec["dataSource"]
    elif reference and not source and not reference.get("namespace"):
        spec["dataSource"] = {name: reference[name] for name in ("apiGroup", "kind", "name")}


def _validate_immutable_fields(claim: Field, old: Obj) -> None:
    spec, before = claim["spec"].value, old["spec"]
    annotated, was_annotated = annotations_of(claim.value).get(BETA_CLASS), annotations_of(old).get(BETA_CLASS)
    gains_class = "storageClassName" not in before and was_annotated in (None, spec.get("storageClassName"))
    if (annotated or "") != (was_annotated or "") and not (gains_class and annotated is None):
        claim["metadata"]["annotations"][BETA_CLASS].invalid("field is immutable", annotated or "")
    settable = {"volumeName"} - before.keys() | ({"storageClassName"} if gains_class else set())
    is_bound = old["status"]["phase"] == "Bound"
    if _immutable_part(spec, settable, is_bound) != _immutable_part(before, settable, is_bound):
        exception = "except resources.requests and volumeAttributesClassName for bound claims"
        claim["spec"].forbidden(f"spec is immutable after creation {exception}")
    claim["volumeMode"].with_value(spec["volumeMode"]).immutable(before["volumeMode"])


def _immutable_part(spec: Obj, settable: set[str], is_bound: bool) -> Obj:
    fixed = {name: value for name, value in spec.items() if name not in settable}
    fixed["resources"] = {
        (section, name): quantity.parse(amount)
        for section, amounts in spec["resources"].items()
        for name, amount in amounts.items()
    }
    if is_bound:
        fixed.pop("volumeAttributesClassName", None)
        if "requests" in spec["resources"]:
            fixed["resources"]["requests", "storage"] = None
    return fixed


def _validate_status(status: Field) -> None:
    for amounts in (status["capacity"], status["allocatedResources"]):
        for _, amount in amounts.entries():
            if amount.value.startswith("-"):
                amount.invalid("must be a valid resource quantity", quantity.units(amount.value))
    states = status["allocatedResourceStatuses"]
    for name, state in (states.value or {}).items():
        if state not in _RESIZE_STATES:
            states.unsupported(_RESIZE_STATES, name)
