"""Functions of lists, sets and maps."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import Any

from fakecluster.apiserver.cel.functions.operators import ORDERED
from fakecluster.apiserver.cel.values import OPTIONAL, Tagged, Unordered, identity, in_range, type_name

_SIZED = ("string", "bytes", "list(A)", "map(A, B)")


def _concatenate(left: list[Any], right: list[Any]) -> list[Any]:
    """A set takes only what is new, and in a map list an item replaces the one with its keys."""
    if type(left) is not Unordered:
        return left + right
    by_key = {
        identity([item.get(key) for key in left.keys] if left.keys and isinstance(item, dict) else item): item
        for item in left + right
    }
    merged = Unordered(by_key.values())
    merged.keys = left.keys
    return merged


def _members(items: list[Any]) -> set[Hashable]:
    return set(map(identity, items))


def _positions(items: list[Any], wanted: Any) -> list[int]:
    key = identity(wanted)
    return [i for i, item in enumerate(items) if identity(item) == key] or [-1]


def _plain(value: Any) -> Any:
    return value.value if type(value) is Tagged else value


def _extreme(choose: Callable[..., Any]) -> Callable[[list[Any]], Any]:
    def find(items: list[Any]) -> Any:
        if not items:
            raise ValueError(f"{choose.__name__} called on empty list")
        return choose(items, key=_plain)

    return find


def _sum(items: list[Any]) -> Any:
    kind = type_name(items[0]) if items else "int"
    total = in_range(kind, sum(map(_plain, items)))
    return Tagged(kind, total) if kind in ("uint", "duration") else total


def _unwrap(items: list[Any]) -> list[Any]:
    if any(type_name(item) != OPTIONAL for item in items):
        raise TypeError
    return [value for item in items for value in item.value]


TABLE: dict[str, Callable[..., Any]] = {
    **{f"size({each}) -> int": len for each in _SIZED},
    **{f"{each}:size() -> int": len for each in _SIZED},
    "_+_(list(A), list(A)) -> list(A)": _concatenate,
    "list(A):indexOf(A) -> int": lambda items, item: _positions(items, item)[0],
    "list(A):lastIndexOf(A) -> int": lambda items, item: _positions(items, item)[-1],
    "list(A):first() -> optional(A)": lambda items: tuple(items[:1]),
    "list(A):last() -> optional(A)": lambda items: tuple(items[-1:]),
    **{
        f"list({each}):isSorted() -> bool": lambda items: all(a <= b for a, b in pairwise(map(_plain, items)))
        for each in ORDERED
    },
    "optional.unwrap(list(optional(A))) -> list(A)": _unwrap,
    "list(optional(A)):unwrapOpt() -> list(A)": _unwrap,
    "list(A):min() -> A": _extreme(min),
    "list(A):max() -> A": _extreme(max),
    "list(A):sum() -> A": _sum,
    "sets.contains(list(A), list(A)) -> bool": lambda left, right: _members(left) >= _members(right),
    "sets.equivalent(list(A), list(A)) -> bool": lambda left, right: _members(left) == _members(right),
    "sets.intersects(list(A), list(A)) -> bool": lambda left, right: bool(_members(left) & _members(right)),
}
