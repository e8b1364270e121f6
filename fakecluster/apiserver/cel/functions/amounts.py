"""Kubernetes' quantities and semantic versions. As `k8s.io/apiserver/pkg/cel/library`."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from fakecluster.apiserver.cel.functions.operators import succeeds
from schedcore.model import quantity

_QUANTITY, _VERSION = "kubernetes.Quantity", "kubernetes.Semver"
_NUMBER = "0|[1-9][0-9]{0,18}"
_WORDS = r"[0-9A-Za-z-]++(?:\.[0-9A-Za-z-]++)*+"
_SEMVER = re.compile(rf"({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_WORDS}))?(?:\+{_WORDS})?")


class _Version(NamedTuple):
    """Sorts by precedence."""

    major: int
    minor: int
    patch: int
    is_release: bool
    prerelease: tuple[tuple[bool, int | str], ...]


def _quantity(text: str) -> Fraction:
    if text != text.strip() or not succeeds(quantity.parse)(text):
        raise ValueError("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'")
    return quantity.parse(text)


def _as_integer(amount: Fraction) -> int:
    if amount.denominator != 1 or abs(amount) >= 2**63:
        raise ValueError("cannot convert value to integer")
    return int(amount)


def _version(text: str, normalizes: bool = False) -> _Version:
    if normalizes:
        numbers = [re.sub("^0+(?=[0-9])", "", part) for part in text.removeprefix("v").split(".", 2)]
        text = ".".join([*numbers, "0", "0"][:3])
    parts = _SEMVER.fullmatch(text)
    words = parts[4].split(".") if parts and parts[4] else []
    if parts is None or any(word.isdigit() and not re.fullmatch(_NUMBER, word) for word in words):
        raise ValueError("No Major.Minor.Patch elements found")
    prerelease = tuple((False, int(word)) if word.isdigit() else (True, word) for word in words)
    return _Version(int(parts[1]), int(parts[2]), int(parts[3]), not words, prerelease)


def _compare(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


TABLE: dict[str, Callable[..., Any]] = {
    f"quantity(string) -> {_QUANTITY}": _quantity,
    "isQuantity(string) -> bool": succeeds(_quantity),
    f"sign({_QUANTITY}) -> int": lambda amount: _compare(amount, 0),
    f"{_QUANTITY}:isInteger() -> bool": succeeds(_as_integer),
    f"{_QUANTITY}:asInteger() -> int": _as_integer,
    f"{_QUANTITY}:asApproximateFloat() -> double": float,
    **{f"{_QUANTITY}:add({other}) -> {_QUANTITY}": operator.add for other in (_QUANTITY, "int")},
    **{f"{_QUANTITY}:sub({other}) -> {_QUANTITY}": operator.sub for other in (_QUANTITY, "int")},
    **{f"semver({params}) -> {_VERSION}": _version for params in ("string", "string, bool")},
    **{f"isSemver({params}) -> bool": succeeds(_version) for params in ("string", "string, bool")},
    **{f"{_VERSION}:{part}() -> int": operator.attrgetter(part) for part in ("major", "minor", "patch")},
    **{f"{each}:isGreaterThan({each}) -> bool": operator.gt for each in (_QUANTITY, _VERSION)},
    **{f"{each}:isLessThan({each}) -> bool": operator.lt for each in (_QUANTITY, _VERSION)},
    **{f"{each}:compareTo({each}) -> int": _compare for each in (_QUANTITY, _VERSION)},
}
