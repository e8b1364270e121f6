"""The query syntax of label and field selectors. Problems are ValueErrors, in the API server's words.

As `k8s.io/apimachinery/pkg/labels` and `k8s.io/apimachinery/pkg/fields`.
"""

import re
from collections import deque

from fakecluster import errors
from fakecluster.validation import names
from fakecluster.validation.field import Field, show
from schedcore.model.selectors import Requirement

_TOKEN = re.compile(r"!=|==|[!=<>(),]|[^!=<>(), \t\r\n]+")
_SYMBOLS = ("", "!=", "==", *"!=<>(),")
"""The end of the text is the empty token."""
_OPERATORS = {"in": "In", "notin": "NotIn", "=": "In", "==": "In", "!=": "NotIn", ">": "Gt", "<": "Lt"}
_FIELD_TERM = re.compile(r"(?:[^\\,]|\\.?)++", re.DOTALL)
_FIELD_OPERATOR = re.compile("!=|==|=")


def parse_labels(text: str) -> list[Requirement]:
    tokens = deque([*_TOKEN.findall(text), ""])
    requirements = []
    while tokens[0]:
        if tokens[0] != "!" and tokens[0] in _SYMBOLS:
            raise ValueError(f"found '{tokens[0]}', expected: !, identifier, or 'end of string'")
        try:
            requirements.append(_requirement(tokens))
        except ValueError as error:
            raise ValueError(f"unable to parse requirement: {error}") from None
        if tokens[0] and (separator := tokens.popleft()):
            if separator != ",":
                raise ValueError(f"found '{separator}', expected: ',' or 'end of string'")
            if tokens[0] != "!" and tokens[0] in _SYMBOLS:
                raise ValueError(f"found '{tokens[0]}', expected: identifier after ','")
    return requirements


def _requirement(tokens: deque[str]) -> Requirement:
    is_negated = tokens[0] == "!" and bool(tokens.popleft())
    key = _identifier(tokens)
    if problems := "; ".join(names.qualified_name(key)):
        raise ValueError(f"<nil>: Invalid value: {show(key)}: {problems}")
    if is_negated or tokens[0] in ("", ","):
        return Requirement(key, "DoesNotExist" if is_negated else "Exists")
    symbol = tokens.popleft()
    if symbol not in _OPERATORS:
        raise ValueError(f"found '{symbol}', expected: in, notin, =, ==, !=, gt, lt")
    if symbol in ("in", "notin"):
        values = sorted(_value_set(tokens))
    else:
        values = ["" if tokens[0] in ("", ",") else _identifier(tokens)]
    listed = Field(values, "values")
    for value in listed:
        if symbol in ("<", ">") and not re.fullmatch("[-+]?[0-9]{1,18}", value.value):
            value.invalid("for 'Gt', 'Lt' operators, the value must be an integer")
        if problems := "; ".join(names.label_value(value.value)):
            Field(value.value, f"[{key}]", value).invalid(problems)
    if listed.causes:
        raise ValueError(errors.join(listed.causes))
    return Requirement(key, _OPERATORS[symbol], tuple(values))


def _identifier(tokens: deque[str]) -> str:
    if tokens[0] in _SYMBOLS:
        raise ValueError(f"found '{tokens[0]}', expected: identifier")
    return tokens.popleft()


def _value_set(tokens: deque[str]) -> set[str]:
    """`(a,b)`. A value that is left out, as in `()` or `(a,)`, is the empty one."""
    if tokens[0] != "(":
        raise ValueError(f"found '{tokens[0]}' expected: '('")
    values = set()
    while (previous := tokens.popleft()) != ")":
        if tokens[0] in (",", ")"):
            values.add("")
            continue
        if tokens[0] in _SYMBOLS:
            expected = "',', ')' or identifier" if previous == "(" else "',', or identifier"
            raise ValueError(f"found '{tokens[0]}', expected: {expected}")
        values.add(tokens.popleft())
        if tokens[0] not in (",", ")"):
            raise ValueError(f"found '{tokens[0]}', expected: ',' or ')'")
    return values


def parse_fields(text: str) -> list[Requirement]:
    requirements = []
    for term in sorted(_FIELD_TERM.findall(text)):
        operator = _FIELD_OPERATOR.search(term)
        if operator is None:
            raise ValueError(f"invalid selector: '{text}'; can't understand '{term}'")
        value = re.sub(r"\\.?|=", _unescape, term[operator.end() :], flags=re.DOTALL)
        if operator.start() or value:  # A lone `=` says nothing.
            requirements.append(Requirement(term[: operator.start()], _OPERATORS[operator[0]], (value,)))
    return requirements


def _unescape(found: re.Match[str]) -> str:
    if found[0] == "=":
        raise ValueError(f"invalid field selector: unescaped character in value: {ord('=')}")
    if found[0][1:] not in ("\\", ",", "="):
        raise ValueError(f"invalid field selector: invalid escape sequence: {found[0]}")
    return found[0][1:]
