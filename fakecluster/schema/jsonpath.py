r"""The JSONPath of printer columns, and the plain field paths of rules and selectable fields.

As `client-go/util/jsonpath`. The python-jsonpath package does not serve: it fails on kubectl's `app\.kubernetes\.io`.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

from fakecluster.schema.structure import field_schema
from schedcore.model.objects import Obj

_Step: TypeAlias = Callable[[Any], Iterable[Any]]

_MAX_MATCHES = 10_000
_STEP = re.compile(
    r"""(?P<descent>\.\.(?=[^.]))(?P<below>\w*+)
      | \.(?P<field>(?:\\.|[^\s.,\[\]$@{}\\])*+)
      | \[\?\((?P<filter>(?:"[^"]*+"|'[^']*+'|[^)"'])*+)\)\]
      | \[(?P<members>[^\]]*+)\]
      | [\s@$]""",
    re.VERBOSE,
)
_COMPARISON = re.compile(r"([^!<>=]++)([!<>=]++)(.+)")
_SLICE = re.compile(r"(-?[0-9]{1,9})?(?:(:)(-?[0-9]{1,9})?(?::([1-9][0-9]{0,8})?)?)?")
_OPERATORS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_PLAIN_STEP = re.compile(r"\.([^.\[\]]+)|\['((?:\\.|[^'\\])*+)'\]")


class JsonPath:
    """As kubectl reads what is between braces. Raises ValueError."""

    def __init__(self, text: str) -> None:
        self._steps: list[_Step] = []
        position = 0
        while position < len(text):
            match = _STEP.match(text, position)
            if match is None:
                raise ValueError(f"cannot read the JSONPath from {text[position:]!r} on")
            self._steps += _steps_of(match)
            position = match.end()

    def find(self, value: Any) -> list[Any]:
        """Nothing, where the path does not fit the value."""
        found = [value]
        try:
            for step in self._steps:
                found = list(islice((item for each in found for item in step(each)), _MAX_MATCHES))
        except TypeError:
            return []
        return found


def field_path(text: str, schema: Obj, allows_brackets: bool = True) -> tuple[list[tuple[str, bool]], Obj]:
    """The steps of `.a.b['c']`, each with whether it is a map's key, and the schema at the end. Raises ValueError."""
    steps, position = [], 0
    while position < len(text):
        match = _PLAIN_STEP.match(text, position)
        if text[position] == "[" and not allows_brackets:
            raise ValueError("array notation is not allowed")
        if match is None:
            rest = text[position:]
            raise ValueError("unexpected end of JSON path" if rest == "." else _unexpected(rest))
        name = match[1] or re.sub(r"\\(.)", r"\1", match[2])
        inner = field_schema(schema, name)
        if inner is None:
            raise ValueError("does not refer to a valid field")
        steps.append((name, "properties" not in schema))
        schema, position = inner, match.end()
    return steps, schema


def _unexpected(rest: str) -> str:
    if rest.startswith("."):
        return "does not refer to a valid field"
    return f"expected [ or . but got: {re.split(r'[.[]', rest)[0]}"


def _steps_of(match: re.Match[str]) -> list[_Step]:
    if match["descent"]:
        return [_descendants, _field(match["below"])] if match["below"] else [_descendants]
    if match["field"] is not None:
        return [_children if match["field"] == "*" else _field(match["field"].replace("\\", ""))]
    if match["filter"] is not None:
        return [_filter(match["filter"])]
    if match["members"] is not None:
        members = [_member(text.strip()) for text in match["members"].split(",")]
        return [lambda value: (item for member in members for item in member(value))]
    return []


def _field(name: str) -> _Step:
    return lambda value: [value[name]] if type(value) is dict and name in value else []


def _children(value: Any) -> Iterable[Any]:
    return value.values() if type(value) is dict else value if type(value) is list else ()


def _descendants(value: Any) -> Iterator[Any]:
    if type(value) in (dict, list):
        yield value
        for child in _children(value):
            yield from _descendants(child)


def _items(value: Any) -> list[Any]:
    if type(value) is not list and value is not None:
        raise TypeError("not a list")
    return value or []


def _member(text: str) -> _Step:
    if len(text) > 1 and text[0] == text[-1] == "'" and "[" not in text:
        return JsonPath(f".{text[1:-1]}").find  # So a dot between the quotes still needs its backslash.
    bounds = _SLICE.fullmatch(":" if text == "*" else text)
    if bounds is None:
        raise ValueError(f"invalid array index {text}")
    start, stop, stride = (int(each) if each else None for each in bounds.group(1, 3, 4))
    if not bounds[2]:
        stop = (start or 0) + 1 or None
    needed = max(abs(start or 0), abs(stop or 0))

    def cut(value: Any) -> list[Any]:
        if needed > len(_items(value)):
            raise TypeError("out of bounds")
        return _items(value)[start:stop:stride]

    return cut


def _filter(text: str) -> _Step:
    comparison = _COMPARISON.fullmatch(text)
    if comparison is None:
        probe = _operand(text)
        return lambda value: (item for item in _items(value) if probe(item))
    left, right, name = _operand(comparison[1]), _operand(comparison[3]), _OPERATORS.get(comparison[2])

    def holds(item: Any) -> bool:
        ours, theirs = list(left(item)), list(right(item))
        if not ours or not theirs:
            return False
        if name is None or len(ours + theirs) > 2 or type(ours[0]) is not type(theirs[0]):
            raise TypeError("cannot be compared")
        return bool(getattr(operator, name)(ours[0], theirs[0]))

    return lambda value: filter(holds, _items(value))


def _operand(text: str) -> _Step:
    text = text.strip()
    constant: Any
    if text.startswith(("@", "$", ".")):
        return JsonPath(text).find
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        constant = text[1:-1]
    elif text in ("true", "false"):
        constant = text == "true"
    else:
        constant = float(text) if "." in text else int(text)
    return lambda value: [constant]
