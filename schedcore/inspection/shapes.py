"""Checks a value against a shape, and names the place of each fault.

msgspec passes a clean value at C speed. Only a value that it refuses is walked in Python, which has the last word.
"""

import difflib
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from schedcore.files.documents import Located, Step

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parsed:
    """A scalar that `parse` takes without a ValueError."""

    parse: Callable[[Any], object]
    usual: Any
    """A type for msgspec that takes the usual spellings, and nothing that `parse` refuses."""


@dataclass(frozen=True)
class Map:
    values: "Shape"


@dataclass(frozen=True, eq=False)
class Fields:
    read: Mapping[str, "Shape"] = field(default_factory=dict)
    required: str = ""
    unread: str | None = ""
    """The other fields that it may have, apart by spaces, or None for any."""
    is_ours: bool = False
    """Whether no later Kubernetes can add to it."""


Shape: TypeAlias = type | tuple[str, ...] | list["Shape"] | Parsed | Map | Fields
"""A tuple holds the values of an enumeration, and a list the one shape of its entries."""
_Path: TypeAlias = tuple[Step, ...]

_TITLES = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}
_TYPE_OF_SHAPE: dict[type, type] = {tuple: str, list: list}
_INTEGERS = range(-(2**63), 2**63)
_INTEGER = Annotated[int, msgspec.Meta(ge=_INTEGERS[0], le=_INTEGERS[-1])]
_USUAL_TYPES: dict[Fields, Any] = {}
"""The types for msgspec, which all checkers share until they tolerate something."""
_LIKENESS = 0.8
_MOST_TOLERATED = 32
"""Each has the types built anew."""


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one is a slip for."""
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1, cutoff=_LIKENESS)
    return by_lower_case[close[0]] if close else None


class Checker:
    """An unknown field or value is named once, at its first place, and passes quickly from then on."""

    def __init__(self) -> None:
        self._types = _USUAL_TYPES
        self._named: set[tuple[object, str]] = set()
        self._tolerated: dict[object, list[str]] = {}

    def check(self, manifest: Located, shape: Fields) -> None:
        """Raises InputError. Fields that are null are deleted, as an API server does."""
        try:
            msgspec.convert(manifest.value, self._types.get(shape) or self._type(shape))
        except ValueError:
            self._walk(manifest, (), manifest.value, shape)

    def _type(self, shape: Shape) -> Any:
        match shape:
            case Fields():
                if shape not in self._types:
                    self._types[shape] = self._struct(shape)
                return self._types[shape]
            case Map():
                return dict[str, self._type(shape.values)]  # type: ignore[misc]
            case list():
                return list[self._type(shape[0])]  # type: ignore[misc]
            case tuple():
                return Literal[(*shape, *self._tolerated.get(shape, ()))]
            case Parsed():
                return shape.usual
        return _INTEGER if shape is int else shape

    def _struct(self, shape: Fields) -> Any:
        types = dict.fromkeys([*(shape.unread or "").split(), *self._tolerated.get(shape, ())], Any)
        types |= {name: self._type(inner) for name, inner in shape.read.items()}
        required = shape.required.split()
        fields: list[Any] = [
            (f"_{i}", kind, msgspec.field(name=name) if name in required else msgspec.field(name=name, default=None))
            for i, (name, kind) in enumerate(types.items())
            if name.isidentifier()
        ]
        return msgspec.defstruct(
            "Shape", fields, kw_only=True, gc=False, forbid_unknown_fields=shape.unread is not None
        )

    def _walk(self, manifest: Located, path: _Path, value: Any, shape: Shape) -> None:
        if isinstance(shape, Parsed):
            try:
                shape.parse(value)
            except ValueError as error:
                raise _fault(manifest, path, str(error)) from None
            return
        _check_type(manifest, path, value, shape)
        match shape:
            case Fields():
                self._walk_fields(manifest, path, value, shape)
            case Map():
                for key, entry in value.items():
                    self._walk(manifest, (*path, key), entry, shape.values)
            case list():
                for index, entry in enumerate(value):
                    self._walk(manifest, (*path, index), entry, shape[0])
            case tuple() if value not in shape:
                known = [each for each in shape if each]
                self._unknown(manifest, path, shape, value, known, f'"{value}" is not one of {", ".join(known)}')

    def _walk_fields(self, manifest: Located, path: _Path, value: dict[str, Any], shape: Fields) -> None:
        for name, entry in list(value.items()):
            if entry is None:
                del value[name]
            elif name in shape.read:
                self._walk(manifest, (*path, name), entry, shape.read[name])
            elif shape.unread is not None and name not in (unread := shape.unread.split()):
                self._unknown(manifest, (*path, name), shape, name, [*shape.read, *unread], "there is no such field")
        for name in shape.required.split():
            if name not in value:
                raise _fault(manifest, path, f"{name} is missing")

    def _unknown(self, manifest: Located, path: _Path, shape: Shape, word: str, known: list[str], cause: str) -> None:
        """A slip in a hand-written object is an error. All else may come from a later release, and gets a warning."""
        meant = closest(word, known)
        cause += f'; did you mean "{meant}"?' if meant else ""
        is_ours = isinstance(shape, Fields) and shape.is_ours
        if (meant or is_ours) and not manifest.value["metadata"].get("uid"):
            raise _fault(manifest, path, cause)
        if (shape, word) not in self._named:
            # A slip stays out of the quick types, so that it is still an error in another object.
            if not (meant or is_ours) and len(self._named) < _MOST_TOLERATED:
                self._tolerated.setdefault(shape, []).append(word)
                self._types = {}
            self._named.add((shape, word))
            log.warning("%s", _fault(manifest, path, cause if meant or is_ours else f"{cause} in Kubernetes 1.34"))


def _check_type(manifest: Located, path: _Path, value: Any, shape: Shape) -> None:
    wanted = shape if isinstance(shape, type) else _TYPE_OF_SHAPE.get(type(shape), dict)
    if type(value) is int and wanted in (int, float):
        if value not in _INTEGERS:
            raise _fault(manifest, path, "the number is too large")
    elif type(value) is not wanted:
        hint = "; put it in quotes" if wanted is str and isinstance(value, int | float) else ""
        raise _fault(manifest, path, f"expected {_TITLES[wanted]}, found {_described(value)}{hint}")


def _described(value: Any) -> str:
    return _TITLES[type(value)] if isinstance(value, dict | list) else f"{msgspec.json.encode(value).decode():.60}"


def _fault(manifest: Located, path: _Path, cause: str) -> Exception:
    spelt = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return manifest.nearest(*path).error(f"{manifest.value['kind']}{spelt}: {cause}")
