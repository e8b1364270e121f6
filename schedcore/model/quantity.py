"""Kubernetes quantities such as `500m` and `1.5Gi`, read exactly. As apimachinery's `pkg/api/resource`."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

Quantity: TypeAlias = str | int | float

MIB = 2**20

_BINARY = {"Ki": 1, "Mi": 2, "Gi": 3, "Ti": 4, "Pi": 5, "Ei": 6}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
# The digit counts are bounded so that a text like `1e999999999` cannot exhaust memory.
_FORM = re.compile(r"([+-]?(?:[0-9]{1,64}\.?[0-9]{0,64}|\.[0-9]{1,64}))([KMGTPE]i|[numkMGTPE]?|[eE][+-]?[0-9]{1,3})")


def _split(quantity: Quantity) -> tuple[str, str]:
    match = _FORM.fullmatch(str(quantity).strip())
    if not match:
        raise ValueError(f"{quantity!r} is not a quantity; write it like 500m, 2, 1G or 1Gi")
    return match[1], match[2]


@lru_cache(maxsize=4096, typed=True)
def parse(quantity: Quantity) -> Fraction:
    """The exact value. Raises ValueError for anything that is not a quantity."""
    number, suffix = _split(quantity)
    if suffix in _BINARY:
        return Fraction(number) * (1 << 10 * _BINARY[suffix])
    exponent = _DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])
    return Fraction(number) * Fraction(10) ** exponent


@lru_cache(maxsize=4096, typed=True)
def units(quantity: Quantity) -> int:
    """The value in whole units, rounded up as Kubernetes does."""
    return math.ceil(parse(quantity))


@lru_cache(maxsize=4096, typed=True)
def millis(quantity: Quantity) -> int:
    """The value in thousandths, rounded up as Kubernetes does."""
    return math.ceil(parse(quantity) * 1000)


@lru_cache(maxsize=4096, typed=True)
def canonical(quantity: Quantity) -> str:
    """The spelling that an API server stores: no fraction, and the largest suffix of the same family."""
    suffix = _split(quantity)[1]
    value = parse(quantity)
    if value == 0:
        return "0"
    sign, value = "-" if value < 0 else "", abs(value)
    if suffix in _BINARY and value.denominator == 1 and value >= 1024:
        whole = min(int(value), 2**63 - 1)
        for name, power in reversed(_BINARY.items()):
            if whole % 1024**power == 0:
                return f"{sign}{whole // 1024**power}{name}"
        return f"{sign}{whole}"
    digits, exponent = math.ceil(value * 10**9), -9
    while digits % 1000 == 0:
        digits, exponent = digits // 1000, exponent + 3
    if (suffix in _BINARY or suffix in _DECIMAL or exponent == 0) and exponent in _DECIMAL_SUFFIX:
        return f"{sign}{digits}{_DECIMAL_SUFFIX[exponent]}"
    return f"{sign}{digits}e{exponent}"


def spell(value: Fraction, like: str) -> str:
    """The canonical text of a computed value, with a suffix of the same family as the quantity `like`."""
    if like.endswith("i") and value % 1024 == 0:
        return _spell_digits(value // 1024, "Ki")
    if like.endswith("i") and value.denominator == 1 and abs(value) > 1024:
        return str(value)
    return _spell_digits(int(value * 10**9), "e-9" if "e" in like else "n")


def _spell_digits(digits: int, suffix: str) -> str:
    try:
        return canonical(f"{digits}{suffix}")
    except ValueError:  # More digits than a quantity may be written with.
        return f"{digits}{suffix}"
