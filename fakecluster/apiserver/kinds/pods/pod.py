"""The Pod kind. As `pkg/registry/core/pod`."""

from collections.abc import Iterable, Mapping
from typing import Any

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.pods import defaults, feature_gates, podspec, profiles, qos, resize, status, updates
from fakecluster.apiserver.kinds.pods.validation.annotations import (
    validate_annotation_changes,
    validate_pod_annotations,
)
from fakecluster.apiserver.kinds.pods.validation.spec import validate_new_pod, validate_pod
from fakecluster.apiserver.kinds.pods.warnings import template_warnings
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.admission.defaults import default_pod_resources
from schedcore.model import pods
from schedcore.model.objects import Obj, annotations_of, name_of

_GATED = {
    "type": "PodScheduled",
    "status": "False",
    "lastProbeTime": None,
    "reason": "SchedulingGated",
    "message": "Scheduling is blocked due to non-empty scheduling gates",
}
_RESET_BY_SPEC_SUBRESOURCES = ("labels", "annotations", "finalizers", "ownerReferences", "deletionTimestamp")


class Pod(Strategy):
    selectable: Mapping[str, str] = {
        "spec.nodeName": "",
        "spec.host": "",
        "spec.restartPolicy": "",
        "spec.schedulerName": "",
        "spec.serviceAccountName": "",
        "spec.hostNetwork": "false",
        "status.phase": "",
        "status.podIP": "",
        "status.podIPs": "",
        "status.nominatedNodeName": "",
    }
    returns_deleted_object = True
    kept_by_status = ("ownerReferences", "deletionTimestamp")

    def default(self, obj: Obj) -> None:
        defaults.default_pod(obj)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        spec = obj["spec"]
        obj["status"] = {"phase": "Pending", "qosClass": qos.qos_class(spec)}
        if "schedulingGates" in spec:
            obj["status"]["conditions"] = [_GATED | {"lastTransitionTime": attributes.now}]
        feature_gates.drop_from_spec(spec)
        _merge_label_keys(obj)
        profiles.adopt_apparmor_annotations(obj)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        match attributes.subresource:
            case "status":
                status.prepare_status(obj["status"], old["status"])
                return
            case "resize":
                obj["spec"] = resize.resized_spec(obj["spec"], old["spec"])
                podspec.put_or_drop(obj["metadata"], "annotations", annotations_of(old))
            case "ephemeralcontainers":
                asked, obj["spec"] = obj["spec"], dict(old["spec"])
                podspec.put_or_drop(obj["spec"], "ephemeralContainers", asked.get("ephemeralContainers"))
        feature_gates.drop_from_spec(obj["spec"])

    def validate(self, obj: Field) -> None:
        validate_new_pod(obj)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        validate_annotation_changes(obj["metadata"]["annotations"], annotations_of(old))
        if subresource == "status":
            if obj["metadata"]["annotations"]:
                validate_pod_annotations(obj["metadata"]["annotations"], old["spec"])
            status.validate_status(obj["status"], old)
            return
        validate_pod(obj)
        if subresource == "resize":
            resize.validate_resize(obj, old)
        elif subresource == "ephemeralcontainers":
            updates.validate_ephemeral_change(obj, old)
        else:
            updates.validate_spec_change(obj["spec"], old["spec"])

    def default_on_read(self, obj: Obj, old: Obj | None) -> None:
        if old is None:  # Admission may have added resources.
            default_pod_resources(obj["spec"])

    def status_warnings(self, obj: Obj) -> Iterable[str]:
        return status.status_warnings(Field(obj)["status"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if old is not None:
            return
        if problems := " ".join(names.label(name_of(obj))):
            risk = "this is used in the Pod's hostname, which can result in surprising behavior"
            yield f"metadata.name: {risk}; a DNS label is recommended: [{problems}]"
        yield from template_warnings(Field(obj))

    def generation_basis(self, obj: Obj) -> Any:
        return updates.SpecByValue(obj["spec"])

    def begin_deletion(self, obj: Obj, grace: int | None, attributes: Attributes) -> int | None:
        if not pods.is_placed(obj):
            return 0
        seconds: int = obj["spec"]["terminationGracePeriodSeconds"] if grace is None else grace
        return seconds

    def reset_fields(self, subresource: str, has_status: bool, sections: Iterable[str]) -> list[tuple[str, ...]]:
        if subresource in ("resize", "ephemeralcontainers"):
            return [("status",), *(("metadata", name) for name in _RESET_BY_SPEC_SUBRESOURCES)]
        return super().reset_fields(subresource, has_status, sections)

    def field_value(self, obj: Obj, field: str) -> Any:
        if field == "status.podIPs":  # A selector may name it, but a real server gives it no value.
            return None
        return super().field_value(obj, "spec.nodeName" if field == "spec.host" else field)


def _merge_label_keys(pod: Obj) -> None:
    """Turn `matchLabelKeys` and `mismatchLabelKeys` into requirements on the values that the pod has now."""
    if "affinity" not in pod["spec"] and "topologySpreadConstraints" not in pod["spec"]:
        return
    spec, labels = Field(pod["spec"]), pod["metadata"].get("labels", {})
    for term in (each.value for each in (*podspec.affinity_terms(spec), *spec["topologySpreadConstraints"])):
        for listed, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")):
            for key in term.get(listed, ()) if "labelSelector" in term else ():
                if key in labels:
                    requirement = {"key": key, "operator": operator, "values": [labels[key]]}
                    term["labelSelector"].setdefault("matchExpressions", []).append(requirement)
