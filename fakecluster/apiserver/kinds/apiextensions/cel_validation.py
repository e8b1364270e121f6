"""Validates a custom object against the CEL rules of its schema.

As `k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel`.
"""

from contextlib import suppress
from typing import Any, NamedTuple

from fakecluster.apiserver.cel import data, offloading, values
from fakecluster.apiserver.cel.errors import EvalError, TooCostly, Unsupported
from fakecluster.apiserver.cel.program import OUT_OF_BUDGET, OVER_CALL_LIMIT, Budget, Program, as_message
from fakecluster.apiserver.kinds.apiextensions.cel_compilation import compile_rule
from fakecluster.schema.constraints import NO_FIELD
from fakecluster.schema.jsonpath import field_path
from fakecluster.schema.structure import ABSENT, RULES, is_same, parts, step_to, subschemas
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class _Rule(NamedTuple):
    given: Obj
    test: Program
    message: Program | None

    @property
    def title(self) -> str:
        return str(self.given.get("message") or self.given["rule"]).strip()


class RuleSet:
    """The compiled rules of one schema. It is false if there are none."""

    def __init__(self, schema: Obj) -> None:
        self._schema = schema
        self._rules: dict[int, list[_Rule]] = {}
        """By the `id` of each part of the schema that has rules, or has parts that do."""
        self._compile(schema)

    def __bool__(self) -> bool:
        return bool(self._rules)

    def enforce(self, obj: Field, old: Any = ABSENT) -> None:
        with suppress(TooCostly):
            self._visit(obj, self._schema, old, Budget())

    def _compile(self, schema: Obj) -> None:
        rules = []
        for rule in schema.get(RULES, ()):
            with suppress(Unsupported):  # The definition got a Warning for it.
                message = compile_rule(rule, schema, "messageExpression") if "messageExpression" in rule else None
                rules.append(_Rule(rule, compile_rule(rule, schema), message))
        for inner in subschemas(schema):
            self._compile(inner)
        if rules or any(id(inner) in self._rules for inner in subschemas(schema)):
            self._rules[id(schema)] = rules

    def _visit(self, place: Field, schema: Obj, old: Any, budget: Budget) -> None:
        if place.value is None or id(schema) not in self._rules:
            return
        for rule in self._rules[id(schema)]:
            _apply(rule, place, schema, ABSENT if old is None else old, budget)
        for name, item, inner, former in parts(place.value, schema, old):
            self._visit(Field(item, step_to(name, schema), place), inner, former, budget)


def _apply(rule: _Rule, place: Field, schema: Obj, old: Any, budget: Budget) -> None:
    """Raises TooCostly, once that is reported."""
    is_optional, reads_old = rule.given.get("optionalOldSelf"), "oldSelf" in rule.test.reads
    if reads_old and old is ABSENT and not is_optional:
        return
    if not reads_old and old is not ABSENT and is_same(place.value, old):
        return  # Validation ratcheting: a value that has not changed may stay.
    blamed, kind = place if place.path else Field(place.value, NO_FIELD, place), schema.get("type", "")
    try:
        variables = {"self": data.value_of(place.value, schema)}
        offloading.spend(values.weight(place.value))
        former = None if old is ABSENT else data.value_of(old, schema)
        variables["oldSelf"] = former if not is_optional else values.NONE if old is ABSENT else values.some(former)
        if rule.test.run(variables, budget) is not True:
            _report(rule, place, schema, _message(rule, variables, budget))
    except EvalError as error:
        if str(error).startswith("no such overload"):
            detail = "call arguments did not match a supported operator, function or macro signature"
            blamed.invalid(f"'{error}': {detail} for rule: {rule.title}", kind)
        else:
            blamed.invalid(f"{error} evaluating rule: {rule.title}", kind)
    except TooCostly:
        ending = f"no further validation rules will be run due to call cost exceeds limit for rule: {rule.title}"
        blamed.invalid(OUT_OF_BUDGET if budget.left < 0 else f"'{OVER_CALL_LIMIT}': {ending}", kind)
        raise


def _message(rule: _Rule, variables: dict[str, Any], budget: Budget) -> str:
    with suppress(EvalError):
        if rule.message and (text := as_message(rule.message.run(variables, budget))):
            return text
    return rule.title if "message" in rule.given else f"failed rule: {rule.title}"


def _report(rule: _Rule, place: Field, schema: Obj, message: str) -> None:
    steps, _ = field_path(rule.given.get("fieldPath", ""), schema)
    suffix = "".join(f"[{name}]" if is_key else f".{name}" for name, is_key in steps)
    blamed = Field(schema.get("type", ""), suffix or ("" if place.path else NO_FIELD), place)
    match rule.given.get("reason"):
        case "FieldValueForbidden":
            blamed.forbidden(message)
        case "FieldValueRequired":
            blamed.missing(message)
        case "FieldValueDuplicate":
            blamed.duplicate()
        case _:
            blamed.invalid(message)
