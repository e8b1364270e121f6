"""Validating admission policies and their bindings. Their expressions are not compiled."""

from fakecluster.apiserver.cel.admission import Environment
from fakecluster.apiserver.cel.types import DYN
from fakecluster.apiserver.kinds.admissionregistration import matching
from fakecluster.apiserver.kinds.shared import SpecGeneration, require_matching
from fakecluster.apiserver.kinds.unmodelled import Unmodelled
from fakecluster.validation import names
from fakecluster.validation.conditions import validate_conditions
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj


class ValidatingAdmissionPolicy(Unmodelled, SpecGeneration):
    requires_resource_version = True

    def default(self, obj: Obj) -> None:
        obj["spec"].setdefault("failurePolicy", "Fail")
        if "matchConstraints" in obj["spec"]:
            matching.default_matching(obj["spec"]["matchConstraints"])

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        spec["failurePolicy"].one_of(matching.FAILURE_POLICIES)
        if spec["matchConstraints"].require():
            spec["matchConstraints"]["resourceRules"].require()
            matching.validate_matching(spec["matchConstraints"])
        matching.validate_match_conditions(
            spec["matchConditions"], Environment(params=DYN if spec["paramKind"] else None)
        )
        for name in ("apiVersion", "kind") if spec["paramKind"].is_set else ():
            spec["paramKind"][name].require()
        if not (spec["validations"] or spec["auditAnnotations"]):
            for name in ("validations", "auditAnnotations"):
                spec[name].missing("validations or auditAnnotations must contain at least one item")
        for each in (*spec["validations"], *spec["variables"]):
            matching.require_expression(each["expression"], "expression is not specified")
            each["reason"].one_of(("Forbidden", "Invalid", "RequestEntityTooLarge"))

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        super().validate_update(obj, old, subresource)
        validate_conditions(obj["status"]["conditions"])


class ValidatingAdmissionPolicyBinding(Unmodelled, SpecGeneration):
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
