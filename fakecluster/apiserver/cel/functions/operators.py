"""Operators, conversions between numbers, and optional values."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from fakecluster.apiserver.cel.values import equal, identity, type_name

ORDERED = ("bool", "int", "uint", "double", "string", "bytes", "duration", "timestamp")

_NUMBERS = ("int", "uint", "double")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARABLE = {(each, each) for each in ORDERED} | {(left, right) for left in _NUMBERS for right in _NUMBERS}
_TRUTHS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True)
_TRUTHS |= dict.fromkeys(("0", "f", "F", "false", "False", "FALSE"), False)


def succeeds(read: Callable[..., Any]) -> Callable[..., bool]:
    """Turn a parser into a predicate, as `isURL` is to `url`."""

    def test(*arguments: Any) -> bool:
        try:
            read(*arguments)
        except ValueError:
            return False
        return True

    return test


def quotient(left: int, right: int) -> int:
    """Rounded towards zero."""
    if not right:
        raise ValueError("division by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _remainder(left: int, right: int) -> int:
    if not right:
        raise ValueError("modulus by zero")
    return left - right * quotient(left, right)


def _ratio(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _whole_part(number: float) -> int:
    if not math.isfinite(number):
        raise ValueError("integer overflow")
    return int(number)


def _reader(target: str, pattern: str, read: Callable[[str], Any]) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"type conversion error from 'string' to '{target}'")
        return read(text)

    return convert


def _content(held: tuple[Any, ...]) -> Any:
    if not held:
        raise ValueError("optional.none() dereference")
    return held[0]


def _unless_zero(value: Any) -> tuple[Any, ...]:
    return (value,) if (value.value if type_name(value) in ("uint", "duration") else value) else ()


def _chosen_by_the_evaluator(*operands: Any) -> Any:
    raise AssertionError("only the signature is used")


TABLE: dict[str, Callable[..., Any]] = {
    "!_(bool) -> bool": operator.not_,
    "-_(int) -> int": operator.neg,
    "-_(double) -> double": operator.neg,
    "_==_(A, A) -> bool": equal,
    "_!=_(A, A) -> bool": lambda left, right: not equal(left, right),
    **{
        f"_{sign}_({left}, {right}) -> bool": code
        for sign, code in _COMPARISONS.items()
        for left, right in sorted(_COMPARABLE)
    },
    **{f"_+_({each}, {each}) -> {each}": operator.add for each in (*_NUMBERS, "string", "bytes")},
    **{f"_-_({each}, {each}) -> {each}": operator.sub for each in _NUMBERS},
    **{f"_*_({each}, {each}) -> {each}": operator.mul for each in _NUMBERS},
    **{f"_/_({each}, {each}) -> {each}": _ratio if each == "double" else quotient for each in _NUMBERS},
    **{f"_%_({each}, {each}) -> {each}": _remainder for each in ("int", "uint")},
    "@in(A, list(A)) -> bool": lambda item, items: identity(item) in map(identity, items),
    "@in(A, map(A, B)) -> bool": lambda key, entries: key in entries,
    **dict.fromkeys(
        (
            "_?_:_(bool, A, A) -> A",
            "_[_](list(A), int) -> A",
            "_[_](map(A, B), A) -> B",
            "_[?_](list(A), int) -> optional(A)",
            "_[?_](map(A, B), A) -> optional(B)",
            *(f"{name}(optional(list(A)), int) -> optional(A)" for name in ("_[_]", "_[?_]")),
            *(f"{name}(optional(map(A, B)), A) -> optional(B)" for name in ("_[_]", "_[?_]")),
        ),
        _chosen_by_the_evaluator,
    ),
    **{f"{target}({source}) -> {target}": _whole_part for target in ("int", "uint") for source in _NUMBERS},
    **{f"double({source}) -> double": float for source in _NUMBERS},
    "int(string) -> int": _reader("int", "[+-]?[0-9]{1,19}", int),
    "uint(string) -> uint": _reader("uint", "[0-9]{1,20}", int),
    "double(string) -> double": _reader(
        "double", r"(?i)[+-]?(([0-9]++\.?[0-9]*+|\.[0-9]++)(e[+-]?[0-9]++)?|inf|infinity|nan)", float
    ),
    "bool(string) -> bool": _reader("bool", "|".join(_TRUTHS), _TRUTHS.get),
    "bool(bool) -> bool": bool,
    "dyn(A) -> dyn": lambda value: value,
    "type(A) -> type": type_name,
    "optional.of(A) -> optional(A)": lambda value: (value,),
    "optional.ofNonZeroValue(A) -> optional(A)": _unless_zero,
    "optional.none() -> optional(A)": tuple,
    "optional(A):hasValue() -> bool": bool,
    "optional(A):value() -> A": _content,
    "optional(A):or(optional(A)) -> optional(A)": lambda held, other: held or other,
    "optional(A):orValue(A) -> A": lambda held, other: held[0] if held else other,
}
