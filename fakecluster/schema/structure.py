"""Correlates the parts of a custom object with its schema and with their old values."""

from collections.abc import Iterator
from typing import Any

import msgspec

from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
MAP_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
PRESERVE = "x-kubernetes-preserve-unknown-fields"
RULES = "x-kubernetes-validations"
HEAD = ("apiVersion", "kind", "metadata")
"""The fields that a resource has whether or not its schema names them."""

ABSENT: Any = object()
"""Stands for an old value that is not there, where None would be a null."""

fingerprint = msgspec.json.Encoder(order="sorted").encode


def is_same(value: Any, old: Any) -> bool:
    """JSON equality. Python's `==` would take 1 for true."""
    return bool(value == old) and fingerprint(value) == fingerprint(old)


def field_schema(schema: Obj, name: str) -> Obj | None:
    found = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
    return found if type(found) is dict else None


def subschemas(schema: Obj) -> Iterator[Obj]:
    """The schemas of the fields, entries or items."""
    yield from schema.get("properties", {}).values()
    yield from (schema[name] for name in ("items", "additionalProperties") if type(schema.get(name)) is dict)


def inner_fields(schema: Field) -> Iterator[Field]:
    """The same, for a schema under validation."""
    yield from (field for _, field in schema["properties"].entries())
    yield from (schema[name] for name in ("items", "additionalProperties") if type(schema[name].value) is dict)


def item_key(item: Any, schema: Obj) -> Obj:
    """What identifies an item of a list of the type `map`."""
    return {name: item[name] for name in schema[MAP_KEYS] if name in item} if type(item) is dict else {}


def parts(value: Any, schema: Obj, old: Any = ABSENT) -> Iterator[tuple[str | int, Any, Obj, Any]]:
    """Each field or item that has a schema: its name or index, its value, its schema and its old value."""
    if type(value) is dict:
        before = old if type(old) is dict else {}
        for name, item in value.items():
            if (inner := field_schema(schema, name)) is not None:
                yield name, item, inner, before.get(name, ABSENT)
    elif type(value) is list and "items" in schema:
        is_keyed = type(old) is list and schema.get(LIST_TYPE) == "map"
        by_key = {fingerprint(item_key(item, schema)): item for item in reversed(old)} if is_keyed else None
        for i, item in enumerate(value):
            former = by_key.get(fingerprint(item_key(item, schema)), ABSENT) if by_key else ABSENT
            yield i, item, schema["items"], former


def step_to(name: str | int, schema: Obj) -> str:
    """How a path goes on to a part: `.field`, `[key]` or `[0]`."""
    return f".{name}" if name in schema.get("properties", ()) else f"[{name}]"
