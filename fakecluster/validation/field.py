"""A field of an object under validation. It knows its path, and collects the errors reported on it.

As `Path` and `ErrorList` of `k8s.io/apimachinery/pkg/util/validation/field`.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeAlias

import msgspec

from fakecluster.errors import Cause

Grammar: TypeAlias = Callable[[str], Iterable[str]]
"""Takes a string and returns a message for each rule that it breaks. As `ValidateNameFunc`."""

_OWN: Any = object()
_LONGEST_KEPT = 256


class Field(msgspec.Struct, eq=False, gc=False):
    """`field["a"]["b"]` never fails: an absent field has the value None, and so has all below it.

    A field is true when its value is, and iterates over the items of its list. The checks return whether they passed.
    """

    # A pod takes hundreds of these, and a Struct is made without running any Python.
    value: Any
    _step: str = ""
    _parent: "Field | None" = None
    _is_named: bool = False
    _causes: list[Cause] | None = None

    def __getitem__(self, name: str) -> "Field":
        return Field(self.value.get(name) if type(self.value) is dict else None, name, self, True)

    def __iter__(self) -> Iterator["Field"]:
        return iter([Field(item, f"[{i}]", self) for i, item in enumerate(self.value)] if self.value else ())

    @property
    def causes(self) -> list[Cause]:
        """What was reported anywhere in the object."""
        if self._parent is not None:
            return self._parent.causes
        if self._causes is None:
            self._causes = []
        return self._causes

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def is_set(self) -> bool:
        """Whether the field is present, even as `{}`, 0 or false. That is a non-nil pointer in Go."""
        return self.value is not None

    @property
    def path(self) -> str:
        step = f".{self._step}" if self._is_named else self._step
        return (step if self._parent is None else self._parent.path + step).removeprefix(".")

    def key(self, key: str) -> "Field":
        """The entry of a map, at the path `map[key]`."""
        return Field((self.value or {}).get(key), f"[{key}]", self)

    def entries(self) -> Iterator[tuple[str, "Field"]]:
        return ((key, self.key(key)) for key in self.value or ())

    def with_value(self, value: Any) -> "Field":
        """This path with another value. Kubernetes reports some errors at a path that is not the value's own."""
        return Field(value, "", self)

    # Reports

    def report(self, reason: str, *parts: str) -> None:
        self.causes.append(Cause(self.path, reason, ": ".join(part for part in parts if part)))

    def missing(self, detail: str = "") -> None:
        self.report("FieldValueRequired", "Required value", detail)

    def invalid(self, detail: str, value: Any = _OWN) -> None:
        self.report("FieldValueInvalid", "Invalid value", self._show(value), detail)

    def invalid_unquoted(self, detail: str) -> None:
        self.report("FieldValueInvalid", "Invalid value", detail)

    def forbidden(self, detail: str) -> None:
        self.report("FieldValueForbidden", "Forbidden", detail)

    def internal(self, detail: str) -> None:
        self.report("InternalError", "Internal error", detail)

    def duplicate(self, value: Any = _OWN) -> None:
        self.report("FieldValueDuplicate", "Duplicate value", self._show(value))

    def not_found(self, value: Any = _OWN) -> None:
        self.report("FieldValueNotFound", "Not found", self._show(value))

    def unsupported(self, allowed: Iterable[str], value: Any = _OWN) -> None:
        choices = ", ".join(map(show, allowed))
        self.report("FieldValueNotSupported", "Unsupported value", self._show(value), f"supported values: {choices}")

    def too_long(self, limit: int) -> None:
        self.report("FieldValueTooLong", "Too long", f"may not be more than {limit} byte{'s' * (limit != 1)}")

    def too_many(self, limit: int) -> None:
        detail = f"must have at most {limit} item{'s' * (limit != 1)}"
        self.report("FieldValueTooMany", "Too many", str(len(self.value)), detail)

    # Checks

    def require(self, detail: str = "") -> bool:
        if not self.value:
            self.missing(detail)
        return bool(self.value)

    def one_of(self, allowed: Collection[str]) -> bool:
        """An absent field passes."""
        passed = self.value is None or self.value in allowed
        if not passed:
            self.unsupported(allowed)
        return passed

    def matches(self, grammar: Grammar) -> bool:
        """An absent field is taken for empty text."""
        text = self.value or ""
        problems = problems_of(grammar, text)
        for problem in problems:
            self.invalid(problem, text)
        return not problems

    def matches_as_one(self, grammar: Grammar) -> bool:
        """Reports all the problems in one cause, as the rules for a CustomResourceDefinition do."""
        if problems := ",".join(grammar(self.value)):
            self.invalid(problems)
        return not problems

    def at_least(self, minimum: int, detail: str = "") -> bool:
        """An absent field passes."""
        passed = self.value is None or self.value >= minimum
        if not passed:
            self.invalid(detail or f"must be greater than or equal to {minimum}")
        return passed

    def at_most(self, maximum: int, when: str = "") -> bool:
        """An absent field passes."""
        passed = self.value is None or self.value <= maximum
        if not passed:
            self.invalid(f"must be less than or equal to {maximum}{when}")
        return passed

    def between(self, minimum: int, maximum: int) -> bool:
        """An absent field passes."""
        passed = self.value is None or minimum <= self.value <= maximum
        if not passed:
            self.invalid(f"must be between {minimum} and {maximum}, inclusive")
        return passed

    def unique_in(self, seen: set[Any]) -> bool:
        """Adds the value to `seen`."""
        passed = self.value not in seen
        if not passed:
            self.duplicate()
        seen.add(self.value)
        return passed

    def immutable(self, old_value: Any) -> bool:
        passed = bool(self.value == old_value)
        if not passed:
            self.invalid("field is immutable", "" if self.value is None and type(old_value) is str else self.value)
        return passed

    def _show(self, value: Any) -> str:
        return show(self.value if value is _OWN else value)


def problems_of(grammar: Grammar, text: str) -> tuple[str, ...]:
    return _problems(grammar, text) if type(text) is str and len(text) <= _LONGEST_KEPT else tuple(grammar(text))


@lru_cache(maxsize=4096)
def _problems(grammar: Grammar, text: str) -> tuple[str, ...]:
    """Cached, because the same label keys and resource names are checked again and again."""
    return tuple(grammar(text))


def show(value: Any) -> str:
    """A value as error messages quote it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def show_all(texts: Iterable[str]) -> str:
    """As Go's `%q` prints a list."""
    return f"[{' '.join(map(show, texts))}]"
