"""Reads Kubernetes' protobuf encoding into what the same object would be as JSON.

As `k8s.io/apimachinery/pkg/runtime/serializer/protobuf`.
"""

import struct
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import msgspec

from fakecluster.schema import tables
from schedcore.model.objects import Obj
from schedcore.model.times import micro_timestamp, timestamp

MAGIC = b"k8s\0"
_VARINT, _FIXED_64, _LENGTH, _FIXED_32 = 0, 1, 2, 5
_MAX_DEPTH = 100
_NOTHING = memoryview(b"")
_SCHEMA = {"$ref": tables.JSON_SCHEMA}

_Raw: TypeAlias = int | memoryview


class _Message:
    """The fields of one message, split but not yet interpreted. Every method raises ValueError."""

    def __init__(self, data: _Raw, depth: int) -> None:
        if depth > _MAX_DEPTH:
            raise ValueError(f"it is nested more than {_MAX_DEPTH} levels deep")
        self.depth = depth
        self.fields: defaultdict[int, list[_Raw]] = defaultdict(list)
        data, position = _bytes(data), 0
        while position < len(data):
            tag, position = _varint(data, position)
            number, wire_type = divmod(tag, 8)
            if wire_type == _VARINT:
                value, position = _varint(data, position)
                self.fields[number].append(value)
                continue
            if wire_type == _LENGTH:
                length, position = _varint(data, position)
            elif wire_type in (_FIXED_64, _FIXED_32):
                length = 8 if wire_type == _FIXED_64 else 4
            else:
                raise ValueError(f"field {number} has the unknown wire type {wire_type}")
            if position + length > len(data):
                raise ValueError("it ends too soon")
            self.fields[number].append(data[position : position + length])
            position += length

    def last(self, number: int, absent: _Raw = _NOTHING) -> _Raw:
        return (self.fields.get(number) or [absent])[-1]

    def inner(self, number: int) -> "_Message":
        return _Message(self.last(number), self.depth + 1)


def decode(body: bytes) -> Obj:
    """The object in an envelope, with its apiVersion and kind. Raises ValueError."""
    if not body.startswith(MAGIC):
        raise ValueError(f"it does not begin with {MAGIC!r}")
    envelope = _Message(memoryview(body)[len(MAGIC) :], 0)
    api_version, kind = (_text(envelope.inner(1).last(number)) for number in (1, 2))
    schema = tables.schema_of("v1" if kind == "DeleteOptions" else api_version, kind)
    if schema is None:
        raise ValueError(f'no kind "{kind}" is registered for version "{api_version}"')
    return {"apiVersion": api_version, "kind": kind, **_value(envelope.last(2), schema, 0)}


def _varint(data: memoryview, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[position : position + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value & (2**64 - 1), position + count + 1
    raise ValueError("it ends too soon")


def _bytes(raw: _Raw) -> memoryview:
    if isinstance(raw, int):
        raise ValueError("a number stands where a text or a message belongs")
    return raw


def _text(raw: _Raw) -> str:
    return str(_bytes(raw), "utf-8", "replace")


def _integer(raw: _Raw) -> int:
    if not isinstance(raw, int):
        raise ValueError("a text or a message stands where a number belongs")
    return raw - 2**64 if raw >= 2**63 else raw


def _value(raw: _Raw, schema: Obj, depth: int) -> Any:
    if name := schema.get("$ref"):
        message = _Message(raw, depth + 1)
        return _SPECIAL[name](message) if name in _SPECIAL else _struct(message, _layout(name))
    match schema["type"]:
        case "string":
            return b64encode(_bytes(raw)).decode() if schema.get("format") == "byte" else _text(raw)
        case "integer":
            return _integer(raw)
        case "boolean":
            return bool(_integer(raw))
        case "number":
            return struct.unpack("<d", bytes(_bytes(raw)).ljust(8, b"\0")[:8])[0]
    # A list as the value of a map, which protobuf can only hold in a wrapper.
    return [_value(item, schema["items"], depth) for item in _Message(raw, depth + 1).fields[1]]


@cache
def _layout(type_name: str) -> dict[int, Any]:
    """By field number: a property's name and schema, or the layout of an embedded struct."""
    layout: dict[int, Any] = {}
    for name, field in tables.resolve({"$ref": type_name}).get("properties", {}).items():
        if "x-protobuf" in field:
            *embedded, number = field["x-protobuf"]
            level = layout
            for step in embedded:
                level = level.setdefault(step, {})
            level[number] = name, field
    return layout


def _struct(message: _Message, layout: dict[int, Any]) -> Obj:
    obj: Obj = {}
    for number, raws in message.fields.items():
        match layout.get(number):
            case dict(embedded):
                obj |= _struct(message.inner(number), embedded)
            case name, {"type": "array", "items": items}:
                obj[name] = [_value(raw, items, message.depth) for raw in raws]
            case name, {"type": "object", "additionalProperties": values}:
                entries = [_Message(raw, message.depth + 1) for raw in raws]
                obj[name] = {_text(e.last(1)): _value(e.last(2), values, e.depth) for e in entries}
            case name, field:
                obj[name] = _value(raws[-1], field, message.depth)
    return obj


def _time(spell: Callable[[float], str]) -> Callable[[_Message], str | None]:
    def read(message: _Message) -> str | None:
        if not message.fields:
            return None
        try:
            return spell(_integer(message.last(1, 0)) + _integer(message.last(2, 0)) / 1e9)
        except (OverflowError, OSError):
            raise ValueError("a time is out of range") from None

    return read


def _json(message: _Message) -> Any:
    try:
        return msgspec.json.decode(data) if (data := _bytes(message.last(1))) else None
    except RecursionError:
        raise ValueError("the JSON within it is nested too deeply") from None


def _schema_or(number: int, otherwise: Callable[[_Message], Any]) -> Callable[[_Message], Any]:
    return lambda m: _value(m.last(number), _SCHEMA, m.depth) if number in m.fields else otherwise(m)


_SPECIAL: dict[str, Callable[[_Message], Any]] = {
    tables.TIME: _time(timestamp),
    tables.MICRO_TIME: _time(micro_timestamp),
    tables.QUANTITY: lambda m: _text(m.last(1)) or "0",
    tables.INT_OR_STRING: lambda m: _text(m.last(3)) if m.last(1, 0) else _integer(m.last(2, 0)),
    tables.RAW_EXTENSION: _json,
    f"{tables.META}FieldsV1": _json,
    tables.ANY_JSON: _json,
    f"{tables.JSON_SCHEMA}OrArray": _schema_or(1, lambda m: [_value(r, _SCHEMA, m.depth) for r in m.fields[2]]),
    f"{tables.JSON_SCHEMA}OrBool": _schema_or(2, lambda m: bool(m.last(1, 0))),
    f"{tables.JSON_SCHEMA}OrStringArray": _schema_or(1, lambda m: list(map(_text, m.fields[2]))),
}
