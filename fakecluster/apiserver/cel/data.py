"""How a rule sees a custom object: the type that a schema gives, and the value that its JSON gives.

As `k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model`.
"""

import re
from base64 import b64decode
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from fakecluster.apiserver.cel.errors import EvalError
from fakecluster.apiserver.cel.functions.times import parse_timestamp
from fakecluster.apiserver.cel.types import DYN, KEYWORDS, STRING, Type
from fakecluster.apiserver.cel.values import DURATION, TIMESTAMP, Struct, Tagged, Unordered
from fakecluster.schema import tables
from fakecluster.schema.formats import parse_duration
from fakecluster.schema.structure import EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS
from schedcore.model.objects import Obj

MAX_REQUEST_BYTES = 3 * 2**20
"""What bounds the size of a value whose schema does not."""

_TEXT = {"type": "string"}
_METADATA = {"type": "object", "properties": {"name": _TEXT, "generateName": _TEXT}}
_SCALARS = {"boolean": "bool", "integer": "int", "number": "double"}
_FORMATS: dict[str, tuple[str, int, int, Callable[[str], Any]]] = {
    "duration": (DURATION, 3, 32, parse_duration),
    "date": (TIMESTAMP, 12, 12, lambda text: parse_timestamp(f"{text}T00:00:00Z")),
    "date-time": (TIMESTAMP, 21, 32, parse_timestamp),
}
"""The type of a text of this format, its shortest and longest JSON, and its reader."""
_ESCAPES = {"underscores": "__", "dot": ".", "dash": "-", "slash": "/"}


@lru_cache(maxsize=4096)
def unescape(name: str) -> str:
    """The property that a rule means by a field's name."""
    if name[2:-2] in KEYWORDS and name == f"__{name[2:-2]}__":
        return name[2:-2]
    return re.sub("__(underscores|dot|dash|slash)__", lambda match: _ESCAPES[match[1]], name)


def type_of(schema: Obj, name: str = "selfType") -> Type | None:
    """None for what a rule cannot see, because it has no type."""
    if schema.get("$ref") in (tables.INT_OR_STRING, tables.QUANTITY):  # The schema of a quantity has no one type.
        return DYN if schema["$ref"] == tables.INT_OR_STRING else None
    schema = tables.resolve(schema)
    kind, room = schema.get("type", ""), MAX_REQUEST_BYTES - 2
    if INT_OR_STRING in schema:
        return DYN._replace(size=4 * schema["maxLength"] if "maxLength" in schema else room)
    if kind == "array":
        item = type_of(items := schema.get("items", {}), f"{name}.@idx")
        return item and Type("list", (item,), schema.get("maxItems", room // (shortest_json(items) + 1)))
    if kind == "object" and type(entries := schema.get("additionalProperties")) is dict:
        entry = type_of(entries, f"{name}.@elem")
        return entry and Type("map", (STRING, entry), schema.get("maxProperties", room // (shortest_json(entries) + 6)))
    if kind == "object":
        return Type(name, field=partial(_field_type, _fields(schema), name))
    if kind == "string":
        return _text_type(schema, room)
    return Type(_SCALARS[kind]) if kind in _SCALARS else None


def shortest_json(schema: Obj) -> int:
    kind = schema.get("type", "")
    if kind == "object":
        required = ((name, schema.get("properties", {}).get(name, {})) for name in set(schema.get("required", ())))
        return 2 + sum(
            len(name) + shortest_json(field) + 4
            for name, field in required
            if "default" not in field and ("type" in field or INT_OR_STRING in field)
        )
    if kind == "string" and schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]][1]
    return {"boolean": 4, "string": 2, "array": 2}.get(kind, 1)


def value_of(value: Any, schema: Obj) -> Any:
    """Raises EvalError for text that is not of its format."""
    if type(value) is dict:
        if type(entries := schema.get("additionalProperties")) is dict:
            return {key: value_of(item, entries) for key, item in value.items()}
        fields = _fields(schema)
        return Struct({name: value_of(item, fields.get(name, {})) for name, item in value.items() if item is not None})
    if type(value) is list:
        items = [value_of(item, schema.get("items", {})) for item in value]
        if schema.get(LIST_TYPE, "atomic") == "atomic":
            return items
        unordered = Unordered(items)
        unordered.keys = schema.get(MAP_KEYS, ())
        return unordered
    if type(value) is str and "format" in schema and schema.get("type") == "string":
        return _formatted(value, schema["format"])
    return float(value) if type(value) is int and schema.get("type") == "number" else value


def _fields(schema: Obj) -> Obj:
    fields: Obj = schema.get("properties", {})
    if EMBEDDED not in schema:
        return fields
    declared = fields.get("metadata", {}).get("properties", {})
    is_complete = {"apiVersion", "kind"} <= fields.keys() and {"name", "generateName"} <= declared.keys()
    return fields if is_complete else fields | {"apiVersion": _TEXT, "kind": _TEXT, "metadata": _METADATA}


def _field_type(fields: Obj, holder: str, name: str) -> Type | None:
    return type_of(fields.get(unescape(name), {}), f"{holder}.{name}")


def _text_type(schema: Obj, room: int) -> Type:
    form = schema.get("format", "")
    if form == "byte":
        return Type("bytes", size=schema.get("maxLength", room))
    if form in _FORMATS:
        return Type(_FORMATS[form][0], size=_FORMATS[form][2])
    if "maxLength" in schema:
        return Type("string", size=4 * schema["maxLength"])
    return Type("string", size=max((len(str(choice)) for choice in schema.get("enum", ())), default=room))


def _formatted(text: str, form: str) -> Any:
    try:
        if form in _FORMATS:
            return Tagged(_FORMATS[form][0], _FORMATS[form][3](text))
        return b64decode(text) if form == "byte" else text
    except ValueError as error:
        raise EvalError(f"Invalid {form} formatted string {text}: {error}") from None
