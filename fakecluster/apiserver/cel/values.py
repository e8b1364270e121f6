"""Values at run time. They are Python's own where it has them, and `Tagged` otherwise."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.errors import EvalError
from schedcore.model.times import SECOND

UINT, OPTIONAL, TYPE, DURATION, TIMESTAMP = "uint", "optional_type", "type", "duration", "timestamp"


class Tagged(NamedTuple):
    """Times are in nanoseconds, and an optional holds a tuple of one value or of none."""

    type: str
    value: Any


class Struct(dict[str, Any]):
    """An object with named fields, which a rule spells in escaped form."""


class Unordered(list[Any]):
    """A list of the type `set`, or with `keys`, of the type `map`."""

    keys: Sequence[str] = ()


class Computed(NamedTuple):
    """The content of a `Tagged` object whose fields are computed when they are read. `field` raises EvalError."""

    field: Callable[[str], Any]


NONE = Tagged(OPTIONAL, ())
NATIVE = {
    type(None): "null_type",
    bool: "bool",
    int: "int",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    Unordered: "list",
    dict: "map",
    Struct: "map",
}
_RANGES = {
    "int": (-(2**63), 2**63, "integer overflow"),
    UINT: (0, 2**64, "unsigned integer overflow"),
    DURATION: (-(2**63), 2**63, "integer overflow"),
    TIMESTAMP: (-62135596800 * SECOND, 253402300800 * SECOND, "timestamp overflow"),
}


def some(value: Any) -> Tagged:
    return Tagged(OPTIONAL, (value,))


def type_name(value: Any) -> str:
    return value.type if type(value) is Tagged else NATIVE[type(value)]


def in_range(name: str, value: Any) -> Any:
    if name in _RANGES and not _RANGES[name][0] <= value < _RANGES[name][1]:
        raise EvalError(_RANGES[name][2])
    return value


def identity(value: Any) -> Hashable:
    """Equal for equal values: numbers of all types are comparable, and a truth value is no number."""
    if type(value) is bool:
        return Tagged("bool", value)
    if type(value) is Tagged:
        if value.type == OPTIONAL:
            return Tagged(OPTIONAL, tuple(map(identity, value.value)))
        return int(value.value) if value.type == UINT else value
    if type(value) is Unordered:
        return Tagged("set", frozenset(map(identity, value)))
    if isinstance(value, list):
        return Tagged("list", tuple(map(identity, value)))
    if isinstance(value, dict):
        return frozenset((identity(key), identity(item)) for key, item in value.items())
    scalar: Hashable = value
    return scalar


def equal(left: Any, right: Any) -> bool:
    """The left side alone decides whether order counts, as in Kubernetes."""
    if left is None or right is None:
        return left is right
    if isinstance(left, list) and isinstance(right, list):
        if type(left) is Unordered:
            return Counter(map(identity, left)) == Counter(map(identity, right))
        return len(left) == len(right) and all(map(equal, left, right))
    return identity(left) == identity(right)


def weight(value: Any) -> int:
    """The cost of going through all of a value."""
    if type(value) in (str, bytes):
        return len(value) // 10
    if isinstance(value, dict):
        return weight(list(value)) + sum(map(weight, value.values()))
    if isinstance(value, list):
        return len(value) + sum(map(weight, value))
    return weight(list(value.value)) if type(value) is Tagged and value.type == OPTIONAL else 0
