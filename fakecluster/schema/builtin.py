"""Reads a value as the API server's Go types would: checked, pruned, and in canonical form."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, TypeAlias

import msgspec

from fakecluster.schema import replicas, tables
from fakecluster.schema.paths import Mismatch, Path
from schedcore.model import quantity, times
from schedcore.model.objects import Obj

_Reader: TypeAlias = Callable[[Any, list[Path], Path], Any]

_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "bool", int: "number", float: "number"}
_GO_SCALARS = {"string": "string", "boolean": "bool", "number": "float64"}
_ZERO: dict[str, Any] = {"string": "", "integer": 0, "number": 0, "boolean": False, "object": {}, "array": []}
_SPECIAL_ZERO = {tables.QUANTITY: "0", tables.INT_OR_STRING: 0}
_MAY_BE_SECRET = (("data",), ("stringData",))
_POD_SPEC = "io.k8s.api.core.v1.PodSpec"
_ZERO_TIME = "0001-01-01T00:00:00Z"
_QUANTITY_GRAMMAR = "^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$"


class WrongType(Mismatch):
    def __init__(self, path: Path, value: Any, title: str, go_type: str) -> None:
        found = _JSON_TYPES.get(type(value), "null")
        shown = f"a YAML or JSON {found}" if path[:1] in _MAY_BE_SECRET else json.dumps(value, default=repr)[:60]
        super().__init__(path, f"expected {title}, found {shown}")
        self._found = f"{found} {value}" if found == "number" and go_type.startswith("int") else found
        self._go_type = go_type
        self.struct = ""
        """The innermost Go struct around the value."""

    @property
    def go_text(self) -> str:
        fields = ".".join(step for step in self.path if isinstance(step, _Name))
        place = f"struct field {self.struct}.{fields}" if self.struct else "value"
        return f"json: cannot unmarshal {self._found} into Go {place} of type {self._go_type}"


class _Name(str):
    """A step of a path that is a struct's field, and not a map's key."""

    __slots__ = ()


def conform(value: Any, schema: Obj, unknown: list[Path], path: Path = ()) -> Any:
    """A clean copy of `value`. The paths of dropped fields are added to `unknown`. Raises Mismatch."""
    return _reader(schema)(value, unknown, path)


def zero_of(schema: Obj) -> Any:
    """What Go has for a value that nobody set, before it is conformed."""
    name = schema.get("$ref", "")
    if name in _SPECIAL:
        return _SPECIAL_ZERO.get(name)
    return _ZERO.get(tables.resolve(schema).get("type", ""))


def _reader(schema: Obj) -> _Reader:
    if name := schema.get("$ref"):
        return _named_reader(name)
    match schema.get("type"):
        case "object" if "additionalProperties" in schema:
            return _map_reader(schema)
        case "array":
            return _list_reader(schema)
        case "integer":
            return _integer_reader(schema.get("format", "int64"))
        case "string" if schema.get("format") == "byte":
            return _read_bytes
        case "string":
            return _scalar_reader("text", "string", str)
        case "boolean":
            return _scalar_reader("true or false", "bool", bool)
        case "number":
            return _scalar_reader("a number", "float64", int, float)
    return lambda value, unknown, path: value


@cache
def _named_reader(name: str) -> _Reader:
    schema = tables.resolve({"$ref": name})
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name == _POD_SPEC:
        return _once_for_replicas(_Struct(name, schema).read)
    return _Struct(name, schema).read if "properties" in schema else _reader(schema)


def _once_for_replicas(read: _Reader) -> _Reader:
    """A spec that is clean already, as each stored one is, needs only to be copied."""
    unchanged = replicas.Passed()

    def read_spec(value: Any, unknown: list[Path], path: Path) -> Any:
        if type(value) is not dict or "schedulerName" not in value:  # It has no defaults yet, and is seldom clean.
            return read(value, unknown, path)
        text = msgspec.json.encode(value)
        fingerprint = replicas.fingerprint_of_json(text, value.get("nodeName"))
        if fingerprint in unchanged:
            return msgspec.json.decode(text)
        clean = read(value, unknown, path)
        if msgspec.json.encode(clean) == text:
            unchanged.note(fingerprint)
        return clean

    return read_spec


class _Struct:
    def __init__(self, name: str, schema: Obj) -> None:
        self._name = name
        self._schema = schema
        self._fields: dict[str, tuple[_Name, _Reader, bool, type | None]] = {}
        self._fillers: list[tuple[str, Any]] = []

    def read(self, value: Any, unknown: list[Path], path: Path) -> Obj:
        if type(value) is not dict:
            raise WrongType(path, value, "a mapping", _go_type({"$ref": self._name}))
        fields = self._fields or self._plan()
        clean = {}
        try:
            for key, item in value.items():
                if key not in fields:
                    unknown.append((*path, key))
                elif item is not None:
                    name, read, keeps_empty, plain = fields[key]
                    if type(item) is not plain:
                        item = read(item, unknown, (*path, name))
                    if item or (keeps_empty and item is not None):
                        clean[key] = item
        except WrongType as error:
            error.struct = error.struct or self._name.rpartition(".")[2]
            raise
        for key, filler in self._fillers:
            if key not in clean:
                clean[key] = fields[key][1](filler, unknown, path) if isinstance(filler, dict) else filler
        return clean

    def _plan(self) -> dict[str, tuple[_Name, _Reader, bool, type | None]]:
        """Made on first use, because types refer to each other in circles."""
        properties = self._schema["properties"]
        fillers = []
        for name, field in properties.items():
            if field.get("default"):
                fillers.append((name, field["default"]))
            elif field.get("x-absent") == "zero":
                fillers.append((name, zero_of(field)))
            elif "null" in (field.get("x-absent"), field.get("x-empty")):
                fillers.append((name, None))
        self._fillers = fillers
        self._fields = {
            name: (_Name(name), _reader(f), "x-empty" not in f, _plain_type(f)) for name, f in properties.items()
        }
        return self._fields


def _plain_type(schema: Obj) -> type | None:
    """The Python type whose values need no check or conversion under this schema, if there is one."""
    return None if "format" in schema else {"string": str, "boolean": bool}.get(schema.get("type", ""))


def _map_reader(schema: Obj) -> _Reader:
    read, zero = _reader(schema["additionalProperties"]), zero_of(schema["additionalProperties"])
    plain = _plain_type(schema["additionalProperties"])

    def read_map(value: Any, unknown: list[Path], path: Path) -> Obj:
        if type(value) is not dict:
            raise WrongType(path, value, "a mapping", _go_type(schema))
        clean = value.copy()
        for key, item in value.items():
            if type(item) is not plain:
                clean[key] = read(zero if item is None else item, unknown, (*path, key))
        return clean

    return read_map


def _list_reader(schema: Obj) -> _Reader:
    read, zero = _reader(schema["items"]), zero_of(schema["items"])

    def read_list(value: Any, unknown: list[Path], path: Path) -> list[Any]:
        if type(value) is not list:
            raise WrongType(path, value, "a list", _go_type(schema))
        return [read(zero if item is None else item, unknown, (*path, i)) for i, item in enumerate(value)]

    return read_list


def _scalar_reader(title: str, go_type: str, *types: type) -> _Reader:
    def read_scalar(value: Any, unknown: list[Path], path: Path) -> Any:
        if type(value) not in types:
            raise WrongType(path, value, title, go_type)
        return value

    return read_scalar


def _integer_reader(go_type: str) -> _Reader:
    limit = 2**31 if go_type == "int32" else 2**63

    def read_integer(value: Any, unknown: list[Path], path: Path) -> int:
        if type(value) is not int:
            raise WrongType(path, value, "a whole number", go_type)
        if not -limit <= value < limit:
            raise WrongType(path, value, f"a whole number below {limit}", go_type)
        return value

    return read_integer


class NoBase64(Mismatch):
    def __init__(self, path: Path, text: str) -> None:
        stray = re.search(r"[^A-Za-z0-9+/\r\n]", text)
        super().__init__(path, f"illegal base64 data at input byte {stray.start() if stray else len(text) // 4 * 4}")

    @property
    def go_text(self) -> str:
        return self.cause


def _read_bytes(value: Any, unknown: list[Path], path: Path) -> str:
    if type(value) is not str:
        raise WrongType(path, value, "base64 text", "[]uint8")
    try:
        return b64encode(b64decode(value.replace("\n", "").replace("\r", ""), validate=True)).decode()
    except ValueError:
        raise NoBase64(path, value) from None


def _read_int_or_string(value: Any, unknown: list[Path], path: Path) -> int | str:
    if type(value) is str or (type(value) is int and -(2**31) <= value < 2**31):
        return value
    raise WrongType(path, value, "a whole number or text", "int32")


class NoQuantity(Mismatch):
    @property
    def go_text(self) -> str:
        return f"quantities must match the regular expression '{_QUANTITY_GRAMMAR}'"


def _read_quantity(value: Any, unknown: list[Path], path: Path) -> str:
    if type(value) not in (str, int, float):
        raise NoQuantity(path, f"expected a quantity, found {json.dumps(value, default=repr)[:60]}")
    try:
        return quantity.canonical(value)
    except ValueError as error:
        raise NoQuantity(path, str(error)) from None


def _time_reader(spell: Callable[[float], str]) -> _Reader:
    @lru_cache(maxsize=256)
    def respelled(text: str) -> str:
        """Empty if it is no timestamp."""
        if text[10:11] == "T":  # Python reads more forms of ISO 8601 than Go does.
            with suppress(ValueError, OverflowError):
                return spell(times.parse_timestamp(text))
        return ""

    def read_time(value: Any, unknown: list[Path], path: Path) -> str | None:
        if type(value) is not str:
            raise WrongType(path, value, "a timestamp", "string")
        if value == _ZERO_TIME:
            return None
        if text := respelled(value):
            return text
        raise Mismatch(path, f"{value!r} is not a timestamp; write it like 2026-01-31T12:00:00Z")

    return read_time


def _schema_or_else(value: Any, unknown: list[Path], path: Path) -> Any:
    """A definition's `items` and `additionalProperties` are a schema or something simpler."""
    return conform(value, {"$ref": tables.JSON_SCHEMA}, unknown, path) if type(value) is dict else value


_SPECIAL: dict[str, _Reader] = {
    **{f"{tables.JSON_SCHEMA}Or{other}": _schema_or_else for other in ("Array", "Bool", "StringArray")},
    tables.QUANTITY: _read_quantity,
    tables.INT_OR_STRING: _read_int_or_string,
    tables.TIME: _time_reader(times.timestamp),
    tables.MICRO_TIME: _time_reader(times.micro_timestamp),
    tables.RAW_EXTENSION: lambda value, unknown, path: value,
}


def _go_type(schema: Obj) -> str:
    if name := schema.get("$ref"):
        return ".".join(name.split(".")[-2:])
    if schema["type"] == "array":
        return f"[]{_go_type(schema['items'])}"
    if schema["type"] == "object":
        return f"map[string]{_go_type(schema['additionalProperties'])}"
    return _GO_SCALARS.get(schema["type"]) or str(schema.get("format"))
