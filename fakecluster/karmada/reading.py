"""Reads parts of Karmada's objects into typed structures. Their CRDs check nothing, so a part may hold anything."""

from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec

_Read = TypeVar("_Read")

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
Moment = Annotated[datetime, msgspec.Meta(tz=True)]
Name = Annotated[str, msgspec.Meta(min_length=1)]


class Loose(msgspec.Struct, rename="camel", frozen=True):
    """Other fields are passed over."""


class Strict(msgspec.Struct, rename="camel", forbid_unknown_fields=True, frozen=True):
    """A field that the hub would ignore is refused, so that no test relies on it."""


class Condition(Loose, frozen=True):
    type: str
    status: str


def read(value: object, shape: type[_Read], path: str) -> _Read:
    """Raises ValueError, which names the field. `path` is where `value` lies in its object."""
    try:
        return msgspec.convert(without_nulls(value or {}), shape)
    except (msgspec.ValidationError, RecursionError) as error:
        text = str(error).replace("`$", f"`{path}").replace("`.", "`")
        raise ValueError(text if " - at `" in text or not path else f"{text} - at `{path}`") from None


def without_nulls(value: Any) -> Any:
    """A copy as an API server would store it under Karmada's own schemas."""
    if isinstance(value, dict):
        return {name: without_nulls(each) for name, each in value.items() if each is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
