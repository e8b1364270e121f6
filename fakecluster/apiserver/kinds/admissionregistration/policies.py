"""Validating admission policies and their bindings. As `pkg/apis/admissionregistration/validation`."""

import re

from fakecluster.apiserver.cel.admission import Environment
from fakecluster.apiserver.cel.types import DYN, KEYWORDS
from fakecluster.apiserver.kinds.admissionregistration import matching
from fakecluster.apiserver.kinds.shared import SpecGeneration, require_matching
from fakecluster.validation import names
from fakecluster.validation.conditions import validate_conditions
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj, name_of

_MOST_ANNOTATIONS = 20
_LONGEST_VALUE_EXPRESSION = 5 * 1024
_NOT_SPECIFIED = "expression is not specified"


class ValidatingAdmissionPolicy(SpecGeneration):
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        obj["spec"].setdefault("failurePolicy", "Fail")
        if "matchConstraints" in obj["spec"]:
            matching.default_matching(obj["spec"]["matchConstraints"])

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        spec["failurePolicy"].one_of(matching.FAILURE_POLICIES)
        if spec["paramKind"].is_set:
            _validate_parameter_kind(spec["paramKind"])
        if spec["matchConstraints"].require():
            spec["matchConstraints"]["resourceRules"].require()
            matching.validate_matching(spec["matchConstraints"])
        params = DYN if spec["paramKind"].is_set else None
        matching.validate_match_conditions(spec["matchConditions"], Environment(params=params))
        environment = Environment(params=params, has_variables=bool(spec["variables"]))
        for variable in spec["variables"]:
            _validate_variable(variable, environment)
        if not (spec["validations"] or spec["auditAnnotations"]):
            for name in ("validations", "auditAnnotations"):
                spec[name].missing("validations or auditAnnotations must contain at least one item")
        for validation in spec["validations"]:
            _validate_validation(validation, environment)
        _validate_annotations(spec["auditAnnotations"], name_of(obj.value), environment)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if obj["spec"].value != old["spec"]:  # A policy from a later Kubernetes may not compile, and can stay.
            super().validate_update(obj, old, subresource)
        validate_conditions(obj["status"]["conditions"])


def _validate_parameter_kind(kind: Field) -> None:
    api_version = kind["apiVersion"]
    if api_version.require():
        group, _, version = api_version.value.rpartition("/")
        if "/" in group:
            api_version.invalid(f"unexpected GroupVersion string: {api_version.value}")
        elif group:
            api_version.with_value(group).matches_as_one(names.subdomain)
        if not version and "/" not in group:
            api_version.invalid("version must be specified")
        elif "/" not in group:
            api_version.with_value(version).matches_as_one(names.letter_label)
    if kind["kind"].require() and (problems := ",".join(names.letter_label(kind["kind"].value.lower()))):
        kind["kind"].invalid(f"may have mixed case, but should otherwise match: {problems}")


def _validate_variable(variable: Field, environment: Environment) -> None:
    name, expression = variable["name"], variable["expression"]
    is_identifier = re.fullmatch("[_a-zA-Z][_a-zA-Z0-9]*", name.value) and name.value not in KEYWORDS
    if matching.require_text(name, "name is not specified") and not is_identifier:
        name.invalid("must be a valid CEL identifier")
    if matching.require_text(expression, _NOT_SPECIFIED):
        matching.validate_compiled(expression, environment.declare(name.value, expression.value))


def _validate_validation(validation: Field, environment: Environment) -> None:
    expression, message, computed = (validation[name] for name in ("expression", "message", "messageExpression"))
    if matching.require_text(expression, _NOT_SPECIFIED):
        matching.validate_compiled(expression, environment.compile(expression.value, "bool"))
    for text in (computed, message):
        if text and not text.value.strip():
            text.invalid("must be non-empty if specified")
    if computed and computed.value.strip():
        matching.validate_compiled(computed, environment.compile(computed.value, "string", has_authorizer=False))
    if message and re.search("[\n\r]", message.value.strip()):
        message.invalid("must not contain line breaks")
    validation["reason"].one_of(("Forbidden", "Invalid", "RequestEntityTooLarge"))


def _validate_annotations(annotations: Field, policy: str, environment: Environment) -> None:
    if len(annotations.value or ()) > _MOST_ANNOTATIONS:
        annotations.invalid(f"must not have more than {_MOST_ANNOTATIONS} auditAnnotations")
    seen: set[str] = set()
    for annotation in annotations:
        key, expression = annotation["key"], annotation["valueExpression"]
        if policy:
            key.with_value(f"{policy}/{key.value}").matches(names.qualified_name)
        else:
            key.invalid("requires metadata.name be non-empty")
        key.unique_in(seen)
        source = expression.value.strip()
        if len(source.encode()) > _LONGEST_VALUE_EXPRESSION:
            expression.missing(f"must not exceed {_LONGEST_VALUE_EXPRESSION} bytes in length")
        elif matching.require_text(expression, "valueExpression is not specified"):
            compiled = environment.compile(source, "string", "null_type")
            matching.validate_compiled(expression, compiled._replace(source=expression.value))


class ValidatingAdmissionPolicyBinding(SpecGeneration):
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        if "matchResources" in obj["spec"]:
            matching.default_matching(obj["spec"]["matchResources"])

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        require_matching(spec["policyName"], names.subdomain)
        matching.validate_matching(spec["matchResources"])
        if spec["paramRef"].is_set:
            _validate_parameters(spec["paramRef"])
        actions = spec["validationActions"]
        seen: set[str] = set()
        actions.require("at least one validation action is required")
        for action in actions:
            action.one_of(("Audit", "Deny", "Warn"))
            action.unique_in(seen)
        if {"Deny", "Warn"} <= seen:
            why = "repeating the same validation failure information in the API response and headers serves no purpose"
            actions.invalid(f"must not contain both Deny and Warn ({why})")


def _validate_parameters(reference: Field) -> None:
    if reference["name"] and reference["selector"].is_set:
        for name in ("name", "selector"):
            reference[name].forbidden("name and selector are mutually exclusive")
    elif not (reference["name"] or reference["selector"].is_set):
        reference.missing("one of name or selector must be specified")
    reference["name"].matches(names.path_segment)
    validate_selector(reference["selector"])
    if reference["parameterNotFoundAction"].require():
        reference["parameterNotFoundAction"].one_of(("Deny", "Allow"))
