"""Small rules that many parts of a pod spec share."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from fakecluster.validation import names
from fakecluster.validation.field import Field, Grammar

Rules: TypeAlias = Mapping[str, Callable[[Field], object]]

MAX_INT32 = 2**31 - 1


def check_present(holder: Field, rules: Rules) -> None:
    """Apply each rule to the field of its name, if that is set."""
    for name, rule in rules.items():
        if holder.value.get(name) is not None:
            rule(holder[name])


def check_one_of(holder: Field, rules: Rules, complaint: str) -> bool:
    """For a union: the first member that is set is checked, and the others are refused. False if none is set."""
    present = [name for name in rules if name in holder.value]
    for name in present[:1]:
        rules[name](holder[name])
    for name in present[1:]:
        holder[name].forbidden(complaint)
    return bool(present)


def matching(grammar: Grammar) -> Callable[[Field], object]:
    return lambda field: field.matches(grammar)


def choice(*allowed: str) -> Callable[[Field], object]:
    return lambda field: field.one_of(allowed)


def each(rule: Callable[[Field], object]) -> Callable[[Field], object]:
    return lambda items: [rule(item) for item in items]


def require_all(holder: Field, *fields: str) -> None:
    for name in fields:
        holder[name].require()


def require_choice(field: Field, allowed: tuple[str, ...]) -> None:
    if field.require():
        field.one_of(allowed)


def require_label(field: Field) -> bool:
    return field.require() and field.matches(names.label)


def validate_id(field: Field) -> None:
    """Check a user ID or a group ID."""
    field.between(0, MAX_INT32)


def no_backsteps(path: str) -> Iterable[str]:
    if ".." in path.split("/"):
        yield "must not contain '..'"


def descending_path(path: str) -> Iterable[str]:
    if path.startswith("/"):
        yield "must be a relative path"
    yield from no_backsteps(path)
