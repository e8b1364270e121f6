"""Checks a value against the OpenAPI keywords of a structural schema, with the API server's causes and texts.

As `k8s.io/kube-openapi/pkg/validation/validate`.
"""

import math
from decimal import Decimal
from typing import Any

from fakecluster.errors import Cause
from fakecluster.schema import formats, patterns
from fakecluster.schema.structure import ABSENT, INT_OR_STRING, fingerprint, is_same, parts
from fakecluster.validation.field import Field, show
from schedcore.model.objects import Obj

NO_FIELD = "<nil>"
"""The field that the API server names in an error about the whole object."""

_TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}
_GO_FORMATS = {int: "int64", float: "float64"}
_COMBINERS = frozenset(("allOf", "anyOf", "oneOf", "not"))


def violations(value: Any, schema: Obj, old: Any = ABSENT, path: str = "") -> list[Cause]:
    """The errors of a value. A part that is unchanged from `old` passes, which is validation ratcheting."""
    check = _Check(path)
    check.visit(value, schema, "", old)
    return check.causes


def go_number(number: float) -> str:
    """As Go prints it by default."""
    if type(number) is int:
        return str(number)
    exact = Decimal(repr(number)).normalize()
    if -4 <= exact.adjusted() < 6:
        return f"{exact:f}"
    return f"{exact.scaleb(-exact.adjusted()):f}e{exact.adjusted():+03}"


class _Check:
    """A `name` is a path from where the check began. Messages repeat it."""

    def __init__(self, path: str) -> None:
        self.causes: list[Cause] = []
        self._path = path
        self._visits = 0

    def visit(self, value: Any, schema: Obj, name: str, old: Any = ABSENT) -> None:
        if old is not ABSENT and is_same(value, old):
            return
        self._visits += 1
        kind = type(value)
        if _TYPE_NAMES.get(kind) != schema.get("type"):
            self._type(value, schema, name)
        if "enum" in schema and not any(_is_choice(value, choice) for choice in schema["enum"]):
            choices = (each if type(each) is str else show(each) for each in schema["enum"])
            self._at(name, value).unsupported(choices)
        if value is not None and not _COMBINERS.isdisjoint(schema):
            self._combinations(value, schema, name)
        if kind is str:
            self._text(value, schema, name)
        elif kind is int or kind is float:
            self._number(value, schema, name)
        elif kind is list or kind is dict:
            self._collection(value, schema, name)
            for step, item, inner, former in parts(value, schema, old):
                self.visit(item, inner, f"{name}[{step}]" if kind is list else _join(name, str(step)), former)

    def _type(self, value: Any, schema: Obj, name: str) -> None:
        wanted = "integer,string" if schema.get(INT_OR_STRING) else schema.get("type")
        found, form = _TYPE_NAMES.get(type(value), "null"), _format_of(schema)
        if not wanted or found in wanted or (found, wanted) == ("integer", "number"):
            return
        if value is None:
            if not schema.get("nullable"):
                self._wrong_type(name, wanted, found)
        elif form and found not in ("string", "array"):
            self._wrong_type(name, form, _GO_FORMATS.get(type(value), ""))
        elif not form or wanted != "string":  # Oddly, a list passes for text that has a format.
            self._wrong_type(name, wanted, found)

    def _text(self, text: str, schema: Obj, name: str) -> None:
        if len(text) > schema.get("maxLength", math.inf):
            self._at(name, text).too_long(schema["maxLength"])
        elif len(text) < schema.get("minLength", 0):
            self._should(name, text, f"be at least {schema['minLength']} chars long")
        elif "pattern" in schema and not patterns.occurs(schema["pattern"], text):
            self._should(name, text, f"match '{schema['pattern']}'")
        if "format" in schema and not formats.has_format(text, _format_of(schema)):
            self._wrong_type(name, schema["format"], text)

    def _number(self, number: float, schema: Obj, name: str) -> None:
        """The server compares a whole number with the whole part of a bound, even where fractions are allowed."""
        like = type(number)
        if "multipleOf" in schema:
            factor = like(schema["multipleOf"])
            if factor <= 0:
                detail = f"factor MultipleOf declared for {name} must be positive: {go_number(factor)}"
                self._at(name, factor).invalid(detail)
            elif not _is_multiple(number, factor):
                self._should(name, number, f"be a multiple of {go_number(factor)}")
        for keyword, sign, side in (("minimum", -1, "greater"), ("maximum", 1, "less")):
            if keyword in schema:
                bound = like(schema[keyword])
                is_open = schema.get(f"exclusive{keyword.title()}")
                if sign * number > sign * bound or (is_open and number == bound):
                    self._should(name, number, f"be {side} than {'' if is_open else 'or equal to '}{go_number(bound)}")

    def _collection(self, value: list[Any] | Obj, schema: Obj, name: str) -> None:
        is_list = type(value) is list
        fewest, most = ("minItems", "maxItems") if is_list else ("minProperties", "maxProperties")
        if len(value) < schema.get(fewest, 0):
            self._should(name, len(value), f"have at least {schema[fewest]} {fewest[3:].lower()}")
        if len(value) > schema.get(most, math.inf):
            self._at(name, value).too_many(schema[most])
        if is_list:
            return
        for field in schema.get("required", ()):
            if field not in value:
                self._at(_join(name, field), None).missing()
        if schema.get("additionalProperties") is False:
            for field in value:
                self._at(name, field).invalid(f"{name}.{field} in body is a forbidden property")

    def _combinations(self, value: Any, schema: Obj, name: str) -> None:
        for keyword in _COMBINERS.intersection(schema):
            trials = []
            for branch in [schema["not"]] if keyword == "not" else schema[keyword]:
                trials.append(_Check(self._path))
                trials[-1].visit(value, branch, name)
            failed = [trial for trial in trials if trial.causes]
            if complaint := _complaint(keyword, len(trials) - len(failed), len(failed)):
                self._at("", "").invalid(f"{show(name)} must {complaint}")
                if keyword == "allOf":
                    self.causes += (cause for trial in failed for cause in trial.causes)
                elif len(failed) == len(trials):  # Only the branch that came closest is explained.
                    self.causes += max(failed, key=lambda trial: trial._visits).causes

    def _at(self, name: str, value: Any) -> Field:
        return Field(value, ".".join(filter(None, (self._path, name))) or NO_FIELD, _causes=self.causes)

    def _should(self, name: str, value: Any, demand: str) -> None:
        shown = go_number(value) if type(value) is float else show(value)
        self._at(name, value).report("FieldValueInvalid", "Invalid value", shown, f"{name} in body should {demand}")

    def _wrong_type(self, name: str, wanted: str, found: str) -> None:
        detail = f"{name} in body must be of type {wanted}"
        self._at(name, found).report("FieldValueTypeInvalid", "Invalid value", show(found), detail, show(found))


def _complaint(keyword: str, passed: int, failed: int) -> str:
    if keyword == "allOf" and failed:
        return f"validate all the schemas (allOf){'' if passed else '. None validated'}"
    if keyword == "anyOf" and not passed:
        return "validate at least one schema (anyOf)"
    if keyword == "oneOf" and passed != 1:
        found = f"{passed} valid alternatives" if passed else "none valid"
        return f"validate one and only one schema (oneOf). Found {found}"
    return "not validate the schema (not)" if keyword == "not" and passed else ""


def _format_of(schema: Obj) -> str:
    name: str = schema.get("format", "")
    return name if schema.get("type", "string") == "string" and formats.is_known(name, "string") else ""


def _is_choice(value: Any, choice: Any) -> bool:
    return value is not None and value == choice and fingerprint(value) == fingerprint(choice)


def _is_multiple(number: float, factor: float) -> bool:
    if type(factor) is int:
        return number % factor == 0
    times = number / factor
    return abs(times) < 2**53 and math.isclose(times, round(times), rel_tol=1e-9)


def _join(name: str, field: str) -> str:
    return f"{name}.{field}" if name else field
