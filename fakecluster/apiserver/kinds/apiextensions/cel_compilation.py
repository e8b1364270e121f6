"""Compiles the CEL rules of a schema and estimates their cost, when its CRD is validated."""

from collections.abc import Iterator
from typing import NamedTuple

from fakecluster.apiserver.cel import data
from fakecluster.apiserver.cel.errors import CompileError, Unsupported
from fakecluster.apiserver.cel.program import Program, compile_program
from fakecluster.apiserver.cel.types import optional
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.schema.jsonpath import field_path
from fakecluster.schema.structure import EMBEDDED, LIST_TYPE, RULES, inner_fields
from fakecluster.validation.field import Field, show
from schedcore.model.objects import Obj

_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")
_RULE_BUDGET, _SCHEMA_BUDGET = 10**7, 10**8
_ADVICE = (
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength "
    "where arrays, maps, and strings are declared"
)


class _RuleLocation(NamedTuple):
    """A part of the schema that has rules."""

    schema: Field
    values: int
    """How many values of one object it can describe."""
    unkeyed_list: str
    """The path of the outermost list around it whose items cannot be correlated with their old values."""


def as_root(schema: Obj) -> Obj:
    """Rules at the root see apiVersion, kind and the name, as those of an embedded resource do."""
    return schema | {EMBEDDED: True}


def compile_rule(rule: Obj, schema: Obj, expression: str = "rule") -> Program:
    """Raises CompileError or Unsupported."""
    self_type = data.type_of(schema)
    if self_type is None:
        raise Unsupported("CEL rules on a value that has no type")
    old_type = optional(self_type) if rule.get("optionalOldSelf") else self_type
    return compile_program(rule[expression], {"self": self_type, "oldSelf": old_type})


def rule_warnings(schema: Obj) -> Iterator[str]:
    """Where a real server may treat the rules of an accepted schema differently."""
    for site in _rule_locations(Field(as_root(schema))):
        for rule in site.schema.value[RULES]:
            for expression in sorted(rule.keys() & {"rule", "messageExpression"}):
                try:
                    program = compile_rule(rule, site.schema.value, expression)
                except Unsupported as error:
                    yield not_modelled(str(error), "the rules that need it are not evaluated")
                else:
                    if program.highest_cost > _RULE_BUDGET:
                        doubt = f"a real server may find {show(rule[expression][:100])} too costly"
                        yield not_modelled("the cost of CEL on computed values", doubt)


def validate_rule_fields(schema: Field) -> None:
    for rule in schema[RULES]:
        source, message = rule.value["rule"].strip(), rule.value.get("message", "").strip()
        if not source:
            rule["rule"].missing("rule is not specified")
        elif rule["message"] and not message:
            rule["message"].invalid("must be non-empty if specified")
        elif "\n" in message:
            rule["message"].invalid("must not contain line breaks")
        elif "\n" in source and not message and not rule["messageExpression"]:
            rule["message"].missing("message must be specified if rule contains line breaks")
        rule["reason"].one_of(_REASONS)
        try:
            field_path(rule.value.get("fieldPath", ""), schema.value)
        except ValueError:
            rule["fieldPath"].invalid("must be a valid path")


def validate_programs(root: Field) -> None:
    costs: list[tuple[int, Field]] = []
    for site in _rule_locations(root.with_value(as_root(root.value))):
        for rule in site.schema[RULES]:
            if program := _compiled(rule, "rule", site):
                costs.append((program.cost * site.values, rule["rule"]))
            if program and rule["messageExpression"] and (message := _compiled(rule, "messageExpression", site)):
                costs.append((message.cost, rule["messageExpression"]))
    for cost, field in costs:
        if cost > _RULE_BUDGET:
            field.forbidden(_excess(f"estimated {field.path.rpartition('.')[2]} cost", cost / _RULE_BUDGET))
    if (total := sum(cost for cost, _ in costs)) > _SCHEMA_BUDGET:
        for cost, field in sorted(costs, key=lambda pair: -pair[0])[:4]:
            if cost >= _SCHEMA_BUDGET / 100:
                field.forbidden(
                    "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema"
                )
        root.forbidden(
            _excess(f"{RULES} estimated rule cost total for entire OpenAPIv3 schema", total / _SCHEMA_BUDGET)
        )


def _rule_locations(schema: Field, values: int | None = 1, unkeyed_list: str = "") -> Iterator[_RuleLocation]:
    """`values` is None where no limit in the schema bounds it."""
    if schema[RULES]:
        most = data.MAX_REQUEST_BYTES // (data.shortest_json(schema.value) + 1)
        yield _RuleLocation(schema, most if values is None else values, unkeyed_list)
    is_list = schema["type"].value == "array"
    if is_list or schema["additionalProperties"].is_set:
        limit = schema["maxItems" if is_list else "maxProperties"].value
        values = None if values is None or limit is None else values * max(limit, 0)
    if is_list and schema[LIST_TYPE].value != "map":
        unkeyed_list = unkeyed_list or schema.path
    for inner in inner_fields(schema):
        yield from _rule_locations(inner, values, unkeyed_list)


def _compiled(rule: Field, expression: str, site: _RuleLocation) -> Program | None:
    is_rule = expression == "rule"
    try:
        program = compile_rule(rule.value, site.schema.value, expression)
    except Unsupported:
        return None
    except CompileError as error:
        problem = f"{'' if is_rule else 'messageExpression '}compilation failed: {error.within(rule.value[expression])}"
    else:
        if program.result.name == ("bool" if is_rule else "string"):
            if is_rule:
                _validate_old_self(rule, "oldSelf" in program.reads, site)
            return program
        problem = "cel expression must evaluate to a bool" if is_rule else "messageExpression must evaluate to a string"
    rule[expression].invalid(problem, rule.value)
    if is_rule:
        _validate_old_self(rule, False, site)
    return None


def _validate_old_self(rule: Field, reads_old: bool, site: _RuleLocation) -> None:
    if reads_old and site.unkeyed_list:
        rule["rule"].invalid(
            f"oldSelf cannot be used on the uncorrelatable portion of the schema within {site.unkeyed_list}"
        )
    if not reads_old and rule["optionalOldSelf"].is_set:
        rule["optionalOldSelf"].invalid("may not be set if oldSelf is not used in rule")


def _excess(subject: str, factor: float) -> str:
    amount = "more than 100x" if factor > 100 else f"{factor:.{6 if factor < 1.5 else 1}f}x"
    return f"{subject} exceeds budget by factor of {amount} ({_ADVICE})"
