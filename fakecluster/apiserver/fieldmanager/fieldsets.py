"""Sets of fields, held in the form that `managedFields` shows them, so that no write has to convert one.

A set is a tree of steps: `f:name` into a mapping, `k:{"name":"web"}` or `v:"x"` into a list. A step without children
is a member, and one with children is a member if it has the child `.`. Sets share parts, so never change one.

As `sigs.k8s.io/structured-merge-diff/fieldpath`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

FieldSet: TypeAlias = dict[str, "FieldSet"]

SELF = "."
_SORTING = msgspec.json.Encoder(order="sorted")


def node(children: FieldSet, is_member: bool) -> FieldSet | None:
    """The value to store under a step, or None if the step is to be left out."""
    if not children:
        return {} if is_member else None
    return {SELF: {}, **children} if is_member else children


def is_member(below: FieldSet | None) -> bool:
    return below is not None and (not below or SELF in below)


def of_path(path: Iterable[str]) -> FieldSet:
    """The set of one field, given by the names that lead to it."""
    fields: FieldSet = {}
    for name in reversed(list(path)):
        fields = {f"f:{name}": fields}
    return fields


def union(a: FieldSet, b: FieldSet) -> FieldSet:
    if not (a and b):
        return a or b
    return b | a | _on_common_steps(a, b, union, lambda in_a, in_b: in_a or in_b)


def intersection(a: FieldSet, b: FieldSet) -> FieldSet:
    return _on_common_steps(a, b, intersection, lambda in_a, in_b: in_a and in_b)


def difference(a: FieldSet, b: FieldSet) -> FieldSet:
    if a.keys().isdisjoint(b):
        return a
    apart = {step: below for step, below in a.items() if step not in b}
    return apart | _on_common_steps(a, b, difference, lambda in_a, in_b: in_a and not in_b)


def _on_common_steps(
    a: FieldSet, b: FieldSet, combine: Callable[[FieldSet, FieldSet], FieldSet], keeps: Callable[[bool, bool], bool]
) -> FieldSet:
    met = {}
    for step in a:
        if step != SELF and step in b:
            children = {each: below for each, below in combine(a[step], b[step]).items() if each != SELF}
            if (below := node(children, keeps(is_member(a[step]), is_member(b[step])))) is not None:
                met[step] = below
    return met


def without_subtrees(fields: FieldSet, roots: FieldSet) -> FieldSet:
    """`fields` without the leaves of `roots`, and all below those."""
    kept = dict(fields)
    for step in roots.keys() & fields.keys():
        if roots[step] and not fields[step]:
            continue
        children = without_subtrees(fields[step], roots[step]) if roots[step] else {}
        if children:
            kept[step] = {} if children.keys() == {SELF} else children
        else:
            del kept[step]
    return kept


def paths(fields: FieldSet) -> Iterator[str]:
    """The members as conflicts name them: `.spec.containers[name="web"].image`."""
    steps = sorted(step for step in fields if step != SELF)
    yield from (spell(step) for step in steps if is_member(fields[step]))
    yield from (spell(step) + rest for step in steps for rest in paths(fields[step]))


def spell(step: str) -> str:
    kind, _, rest = step.partition(":")
    if kind == "f":
        return f".{rest}"
    if kind == "k":
        return f"[{','.join(f'{name}={_json(value)}' for name, value in msgspec.json.decode(rest).items())}]"
    return f"[={rest}]" if kind == "v" else f"[{rest}]"


def key_step(key: dict[str, Any]) -> str:
    return f"k:{_json(key)}"


def value_step(value: Any) -> str:
    return f"v:{_json(value)}"


def read(given: Any) -> FieldSet:
    """Parse a FieldsV1 that a client sent, and put its keys in canonical form. Raises ValueError."""
    if not isinstance(given, dict):
        raise ValueError("a set of fields is a mapping")
    return {_read_step(step): read(below) for step, below in given.items()}


def _read_step(step: str) -> str:
    kind, colon, rest = step.partition(":")
    if step == SELF or (colon and kind in ("f", "i")):
        return step
    if kind == "k":
        return key_step(msgspec.json.decode(rest, type=dict[str, str | int | float | bool | None]))
    if kind == "v":
        return value_step(msgspec.json.decode(rest))
    raise ValueError(f"{step!r} is no step")


def _json(value: Any) -> str:
    return _SORTING.encode(value).decode()
