"""Rules for a NodeSelector, as pods and volumes carry it."""

from fakecluster.validation import names
from fakecluster.validation.field import Field


def validate_node_selector(selector: Field) -> None:
    terms = selector["nodeSelectorTerms"]
    terms.require("must have at least one node selector term")
    for term in terms:
        validate_node_term(term)


def validate_node_term(term: Field, any_value: bool = False) -> None:
    """With `any_value`, the values need not be label values."""
    for expression in term["matchExpressions"]:
        _validate_label_operator(expression["operator"], expression["values"])
        expression["key"].matches(names.qualified_name)
        for value in () if any_value else expression["values"]:
            value.matches(names.label_value)
    for expression in term["matchFields"]:
        _validate_field_expression(expression)


def _validate_label_operator(operator: Field, values: Field) -> None:
    match operator.value:
        case "In" | "NotIn":
            values.require("must be specified when `operator` is 'In' or 'NotIn'")
        case "Exists" | "DoesNotExist":
            if values:
                values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
        case "Gt" | "Lt":
            if len(values.value or ()) != 1:
                values.missing("must be specified single value when `operator` is 'Lt' or 'Gt'")
        case _:
            operator.invalid("not a valid selector operator")


def _validate_field_expression(expression: Field) -> None:
    values = expression["values"]
    if expression["operator"].value not in ("In", "NotIn"):
        expression["operator"].invalid("not a valid selector operator")
    elif len(values.value or ()) != 1:
        values.missing("must be only one value when `operator` is 'In' or 'NotIn' for node field selector")
    if expression["key"].value != "metadata.name":
        expression["key"].invalid("not a valid field selector key")
        return
    for value in values:
        value.matches(names.subdomain)
