"""Dynamic resource allocation: device classes, claims, their templates, and slices. As `pkg/registry/resource`."""

from collections.abc import Iterable, Iterator, Mapping

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.shared import SpecGeneration, require_matching, validate_driver_name, validate_length
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.unmodelled import Unmodelled
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_annotations, validate_labels
from fakecluster.validation.node_selectors import validate_node_selector
from schedcore.model.objects import Obj

_NODE_CHOICES = ("nodeName", "nodeSelector", "allNodes")


class _Allocation(Unmodelled):
    returns_deleted_object = True

    def drop_disabled_fields(self, spec: Field) -> None:
        """Remove the fields of the features that are off by default."""

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        self.drop_disabled_fields(Field(obj["spec"]))

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        self.prepare_for_create(obj, attributes)


class DeviceClass(_Allocation, SpecGeneration):
    def drop_disabled_fields(self, spec: Field) -> None:
        _drop([spec], "extendedResourceName")

    def validate(self, obj: Field) -> None:
        _validate_selectors(obj["spec"]["selectors"])
        _validate_config(obj["spec"]["config"])


class ResourceClaim(_Allocation):
    def claim_of(self, spec: Field) -> Field:
        return spec["devices"]

    def default(self, obj: Obj) -> None:
        for request in _concrete_requests(self.claim_of(Field(obj["spec"]))):
            if fill(request.value, allocationMode="ExactCount")["allocationMode"] == "ExactCount":
                request.value.setdefault("count", 1)

    def drop_disabled_fields(self, spec: Field) -> None:
        _drop(_concrete_requests(self.claim_of(spec)), "capacity")
        _drop(self.claim_of(spec)["constraints"], "distinctAttribute")

    def validate(self, obj: Field) -> None:
        _validate_claim(self.claim_of(obj["spec"]))

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if not obj["spec"].immutable(old["spec"]):
            self.validate(obj)


class ResourceClaimTemplate(ResourceClaim):
    def claim_of(self, spec: Field) -> Field:
        return spec["spec"]["devices"]

    def validate(self, obj: Field) -> None:
        super().validate(obj)
        validate_labels(obj["spec"]["metadata"]["labels"])
        validate_annotations(obj["spec"]["metadata"]["annotations"])


class ResourceSlice(_Allocation, SpecGeneration):
    selectable: Mapping[str, str] = {"spec.nodeName": "", "spec.driver": ""}
    unselectable = "field label not supported for resource.k8s.io/v1, Kind=ResourceSlice: {}"

    def drop_disabled_fields(self, spec: Field) -> None:
        _drop([spec], "sharedCounters", "perDeviceNodeSelection")
        binding = ("bindsToNode", "bindingConditions", "bindingFailureConditions")
        _drop(spec["devices"], *_NODE_CHOICES, *binding, "taints", "consumesCounters", "allowMultipleAllocations")

    def validate(self, obj: Field) -> None:
        spec, pool = obj["spec"], obj["spec"]["pool"]
        validate_driver_name(spec["driver"])
        if pool["name"].require():
            validate_length(pool["name"], 253)
            for part in pool["name"].value.split("/"):
                pool["name"].with_value(part).matches(names.subdomain)
        pool["resourceSliceCount"].at_least(1, "must be greater than zero")
        pool["generation"].at_least(0, "must be greater than or equal to zero")
        _validate_nodes(spec)
        _validate_names(spec["devices"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        obj["spec"]["driver"].immutable(old["spec"]["driver"])
        if obj["spec"]["nodeName"].value != old["spec"].get("nodeName"):
            obj["spec"]["nodeName"].invalid("field is immutable")
        obj["spec"]["pool"]["name"].immutable(old["spec"]["pool"]["name"])


def _drop(holders: Iterable[Field], *fields: str) -> None:
    for holder in holders:
        for name in fields:
            holder.value.pop(name, None)


def _concrete_requests(claim: Field) -> Iterator[Field]:
    for request in claim["requests"]:
        yield from filter(None, (request["exactly"], *request["firstAvailable"]))


def _validate_names(items: Field) -> None:
    seen = set()
    for item in items:
        item["name"].matches(names.label)
        if item["name"].value in seen:
            item["name"].duplicate()
        seen.add(item["name"].value)


def _validate_claim(claim: Field) -> None:
    _validate_names(claim["requests"])
    for request in claim["requests"]:
        _validate_names(request["firstAvailable"])
        if not (request["exactly"] or request["firstAvailable"]):
            request.missing("exactly one of `exactly` or `firstAvailable` is required")
        elif request["exactly"] and request["firstAvailable"]:
            request.invalid(
                "exactly one of `exactly` or `firstAvailable` is required, but multiple fields are set", None
            )
    for request in _concrete_requests(claim):
        require_matching(request["deviceClassName"], names.subdomain)
        _validate_selectors(request["selectors"])
        mode, count = request["allocationMode"], request["count"]
        mode.one_of(("All", "ExactCount"))
        if mode.value == "ExactCount":
            count.at_least(1, "must be greater than zero")
        elif mode.value == "All" and count:
            count.invalid("must not be specified when allocationMode is 'All'")
    _validate_config(claim["config"])


def _validate_selectors(selectors: Field) -> None:
    """The expressions are not compiled."""
    for selector in selectors:
        selector["cel"].require()


def _validate_config(entries: Field) -> None:
    for entry in entries:
        if not entry["opaque"].is_set:
            entry["opaque"].missing()
        else:
            validate_driver_name(entry["opaque"]["driver"])
            if not entry["opaque"]["parameters"].is_set:
                entry["opaque"]["parameters"].missing()


def _validate_nodes(spec: Field) -> None:
    if spec["nodeName"]:
        spec["nodeName"].matches(names.subdomain)
    elif spec["nodeName"].is_set:
        spec["nodeName"].invalid("must be either unset or set to a non-empty string")
    if spec["nodeSelector"].is_set:
        validate_node_selector(spec["nodeSelector"])
    rule = "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required"
    chosen = [f"`{name}`" for name in _NODE_CHOICES if spec[name]]
    if not chosen:
        spec.missing(rule)
    elif len(chosen) > 1:
        spec.invalid(f"{rule}, but multiple fields are set", f"{{{', '.join(chosen)}}}")
