"""The strategy of one version of a custom resource.

As `k8s.io/apiextensions-apiserver/pkg/registry/customresource`.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes, FollowUp
from fakecluster.apiserver.kinds.apiextensions import lifecycle
from fakecluster.apiserver.kinds.apiextensions.cel_compilation import as_root
from fakecluster.apiserver.kinds.apiextensions.cel_validation import RuleSet
from fakecluster.apiserver.kinds.apiextensions.versions import schema_of
from fakecluster.apiserver.kinds.strategy import ScalePaths, Strategy
from fakecluster.schema import custom
from fakecluster.schema.constraints import NO_FIELD, violations
from fakecluster.schema.structure import ABSENT, EMBEDDED, LIST_TYPE, fingerprint, is_same, item_key, parts, step_to
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_annotations, validate_labels
from schedcore.model.objects import Obj, dig, is_deleting, name_of

_BLOCKING = (
    "FieldValueNotSupported",
    "FieldValueRequired",
    "FieldValueTooLong",
    "FieldValueTooMany",
    "FieldValueTypeInvalid",
)
"""After an error of one of these types, CEL rules are skipped: they could not rely on types and size limits."""
_SCALE_PATHS = ("specReplicasPath", "statusReplicasPath", "labelSelectorPath")


class CustomResource(Strategy):
    requires_resource_version = True
    kept_by_status = ("labels", "annotations", "finalizers", "ownerReferences")

    def __init__(self, definition: Obj, version: Obj) -> None:
        versions = definition["spec"]["versions"]
        self._resource, self._is_terminating = lifecycle.stored_resource(definition), is_deleting(definition)
        self._schema = schema_of(version)
        self._storage_schema = next(schema_of(each) for each in versions if each["storage"])
        self._uncounted = ("metadata", "status") if "status" in version.get("subresources", ()) else ("metadata",)
        self.selectable = {field["jsonPath"][1:]: "" for field in version.get("selectableFields", ())}
        scale = dig(version, "subresources", "scale") or {}
        self.scale_paths = ScalePaths(*(tuple(scale.get(name, "").split(".")[1:]) for name in _SCALE_PATHS))
        # If the CRD has only ever had one schema, objects are served as they are stored.
        may_differ = definition["metadata"]["generation"] > 1 or any(
            schema_of(each) != self._schema for each in versions
        )
        if may_differ and not dig(definition, "spec", "conversion", "webhook"):  # With a webhook, the Converter prunes.
            self.stored_as = self._resource

    def default(self, obj: Obj) -> None:
        custom.apply_defaults(obj, self._schema)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        if self._is_terminating:
            why = "create not allowed while custom resource definition is terminating"
            raise errors.forbidden(self._resource, name_of(obj), why)

    def validate(self, obj: Field) -> None:
        self._check(obj, ABSENT)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self._check(obj, {name: obj.value[name] for name in ("apiVersion", "kind")} | old, subresource)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        for finalizer in obj["metadata"].get("finalizers", ()):
            is_new = finalizer not in (dig(old, "metadata", "finalizers") or ())
            if is_new and "/" not in finalizer and finalizer not in ("orphan", "foregroundDeletion"):
                advice = "prefer a domain-qualified finalizer name"
                aim = "to avoid accidental conflicts with other finalizer writers"
                yield f'metadata.finalizers: "{finalizer}": {advice} {aim}'

    def follow_ups(self, obj: Obj | None, old: Obj | None, attributes: Attributes) -> Iterable[FollowUp]:
        if obj is None and self._is_terminating:
            yield from lifecycle.release_if_empty(self._resource.name, attributes.cluster, attributes.now)

    def generation_basis(self, obj: Obj) -> Any:
        return {field: value for field, value in obj.items() if field not in self._uncounted}

    def to_storage(self, obj: Obj) -> Obj:
        return custom.conform(obj, self._storage_schema, []) if self.stored_as else obj

    def from_storage(self, obj: Obj) -> Obj:
        if not self.stored_as:
            return obj
        custom.apply_defaults(obj, self._storage_schema)
        return custom.conform(obj, self._schema, [])

    @cached_property
    def _rules(self) -> RuleSet:
        return RuleSet(as_root(self._schema))

    def _check(self, obj: Field, old: Any, subresource: str = "") -> None:
        if subresource != "status":
            obj.causes.extend(violations(obj.value, self._schema, old))
        elif obj["status"].is_set and (schema := dig(self._schema, "properties", "status")):
            obj.causes.extend(violations(obj.value["status"], schema, old.get("status", ABSENT), "status"))
        _check_structure(obj, self._schema, old)
        for path in filter(None, self.scale_paths[:2]):
            replicas = Field(dig(obj.value, *path), f"..{'.'.join(path)}", obj)
            if type(replicas.value) is int:
                replicas.at_least(0, "should be a non-negative integer")
                if replicas.value >= 2**31:
                    replicas.invalid(f"should be less than or equal to {2**31 - 1}")
        if self._rules and any(cause.reason in _BLOCKING for cause in obj.causes):
            why = "some validation rules were not checked because the object was invalid"
            Field(None, NO_FIELD, obj).invalid(f"{why}; correct the existing errors to complete validation")
        else:
            self._rules.enforce(obj, old)


def _check_structure(place: Field, schema: Obj, old: Any) -> None:
    """Check the `x-kubernetes-*` extensions: unique items in sets and map lists, and embedded resources."""
    if old is not ABSENT and is_same(place.value, old):
        return
    if type(place.value) is list and schema.get(LIST_TYPE) in ("set", "map"):
        seen: set[bytes] = set()
        for item in place:
            key = item_key(item.value, schema) if schema[LIST_TYPE] == "map" else item.value
            if fingerprint(key) in seen:
                item.duplicate(key)
            seen.add(fingerprint(key))
    if type(place.value) is dict and schema.get(EMBEDDED):
        for name in ("apiVersion", "kind"):
            place[name].require()
        if name_of(place.value):
            place["metadata"]["name"].matches(names.path_segment)
        validate_labels(place["metadata"]["labels"])
        validate_annotations(place["metadata"]["annotations"])
    for step, part, inner, former in parts(place.value, schema, old):
        if type(part) in (dict, list):
            _check_structure(Field(part, step_to(step, schema), place), inner, former)
