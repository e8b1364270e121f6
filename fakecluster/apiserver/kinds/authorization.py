"""What an access review must be. As `pkg/apis/authorization/validation`."""

from collections.abc import Callable

from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_label_terms, validate_operands
from schedcore.model.objects import key_of


def validate_access_review(review: Field, kind: str) -> None:
    spec, metadata, is_local = review["spec"], review["metadata"], kind == "LocalSubjectAccessReview"
    resource, other = spec["resourceAttributes"], spec["nonResourceAttributes"]
    if resource.is_set and other.is_set:
        other.invalid("cannot be specified in combination with resourceAttributes")
    if not (resource.is_set or other.is_set):
        resource.invalid("exactly one of nonResourceAttributes or resourceAttributes must be specified")
    if kind != "SelfSubjectAccessReview" and not (spec["user"] or spec["groups"]):
        spec["user"].invalid("at least one of user or group must be specified", "")
    _validate_selector(resource["fieldSelector"], _validate_field_requirement)
    _validate_selector(resource["labelSelector"], _validate_label_requirement)
    if metadata.value.keys() - {"managedFields", "namespace"}:
        shown = {name: value for name, value in metadata.value.items() if name != "managedFields"}
        metadata.invalid("must be empty except for namespace" if is_local else "must be empty", shown)
    if is_local and resource.is_set and resource["namespace"].value != key_of(review.value).namespace:
        resource["namespace"].invalid("must match metadata.namespace", resource["namespace"].value or "")
    if is_local and other.is_set:
        other.invalid("disallowed on this kind of request")


def _validate_selector(selector: Field, validate: Callable[[Field], None]) -> None:
    raw, requirements = selector["rawSelector"], selector["requirements"]
    if raw and requirements:
        raw.invalid("may not specified at the same time as requirements")
    if selector.is_set and not raw:
        requirements.require(f"when {selector.path} is specified, requirements or rawSelector is required")
    for requirement in requirements:
        validate(requirement)


def _validate_field_requirement(requirement: Field) -> None:
    requirement["key"].require("must be specified")
    validate_operands(requirement)


def _validate_label_requirement(requirement: Field) -> None:
    validate_operands(requirement)
    validate_label_terms(requirement)
