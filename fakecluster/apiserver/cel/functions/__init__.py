"""The functions. Each module has a table from signatures to code, which the checker and the evaluator share.

A signature is `name(int, A) -> A`, or for a method `string:name(int) -> bool`. The code gets and gives plain values:
where the signature names a type that is `Tagged`, the tag is taken off and put on for it.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.errors import EvalError
from fakecluster.apiserver.cel.functions import amounts, authorization, containers, networks, operators, text, times
from fakecluster.apiserver.cel.types import Type, parse_types
from fakecluster.apiserver.cel.values import NATIVE, OPTIONAL, TYPE, UINT, Tagged, in_range, type_name, weight
from fakecluster.schema import patterns
from schedcore.model.times import parse_go_duration

TYPE_NAMES = frozenset((*NATIVE.values(), UINT, TYPE, OPTIONAL))
LITERAL_CHECKS: dict[str, Callable[[str], object]] = {
    "duration": parse_go_duration,
    "timestamp": times.parse_timestamp,
    "matches": patterns.compiled,
}
"""A constant that these functions cannot read fails the compilation."""

_SIGNATURE = re.compile(r"(?:(\S+(?: \w+\))?):(?=[a-z]))?([^(]+)\((.*)\) -> (.+)")
_PLAIN = frozenset((*NATIVE.values(), "dyn", "A", "B"))
_FREE = frozenset(("size", "type", "dyn", "hasValue", "value", "or", "orValue", "first", "last"))


class Overload(NamedTuple):
    is_method: bool
    params: tuple[Type, ...]
    result: Type
    code: Callable[..., Any]


def _functions() -> dict[str, list[Overload]]:
    functions: dict[str, list[Overload]] = {}
    for module in (operators, text, containers, times, amounts, networks, authorization):
        for signature, code in module.TABLE.items():
            parts = _SIGNATURE.fullmatch(signature)
            assert parts, signature
            target, name, params, result = parts.groups("")
            overload = Overload(bool(target), parse_types(f"{target} {params}"), parse_types(result)[0], code)
            functions.setdefault(name, []).append(overload)
    return functions


FUNCTIONS = _functions()


def invoke(name: str, is_method: bool, arguments: list[Any]) -> Any:
    """Raises EvalError."""
    overload = _choose(name, is_method, *map(type_name, arguments))
    pairs = zip(overload.params, arguments, strict=True)
    try:
        result = overload.code(*(value if param.name in _PLAIN else value.value for param, value in pairs))
    except (ValueError, ArithmeticError) as error:
        raise EvalError(str(error)) from None
    except TypeError:  # A list of dyn may hold anything.
        raise EvalError("no such overload") from None
    kind = overload.result.name
    return in_range(kind, result) if kind in _PLAIN else Tagged(kind, in_range(kind, result))


def call_cost(name: str, arguments: list[Any]) -> int:
    """No less than the work that a call does, and than the size of its result."""
    if name in _FREE or (name == "@in" and isinstance(arguments[1], dict)):
        return 0
    if name in ("_==_", "_!=_") and None in arguments:
        return 0
    weights = list(map(weight, arguments))
    if name in ("matches", "find", "findAll"):
        return (weights[0] + 1) * (2 * weights[1] + 1) * (weights[0] // 100 + 1 if name == "findAll" else 1)
    if name in ("replace", "join") and isinstance(arguments[0], str | list) and len(arguments) > 1:
        addition = arguments[1 if name == "join" else 2]
        count = len(arguments[0]) if name == "join" else str(arguments[0]).count(str(arguments[1]))
        return sum(weights) + count * len(str(addition)) // 10
    return sum(weights)


@cache
def _choose(name: str, is_method: bool, *given: str) -> Overload:
    for overload in FUNCTIONS[name]:
        wanted = [param.name for param in overload.params]
        fits = (one in (other, "A", "B", "dyn") for one, other in zip(wanted, given, strict=True))
        if overload.is_method == is_method and len(wanted) == len(given) and all(fits):
            return overload
    raise EvalError("no such overload: size" if name == "size" else "no such overload")
