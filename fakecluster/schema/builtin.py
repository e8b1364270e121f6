"""Reads a value as the API server's Go types would: checked, pruned, and in canonical form."""

import json
from collections.abc import Callable
from typing import Any

from fakecluster.schema import tables
from fakecluster.schema.paths import Mismatch, Path
from schedcore.model import quantity, times
from schedcore.model.objects import Obj

_SCALARS: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": ("text", (str,)),
    "boolean": ("true or false", (bool,)),
    "integer": ("a whole number", (int,)),
    "number": ("a number", (int, float)),
}
_SPECIAL: dict[str, tuple[str, tuple[type, ...], Callable[[Any], Any]]] = {
    "io.k8s.apimachinery.pkg.api.resource.Quantity": ("a quantity", (str, int, float), quantity.canonical),
    "io.k8s.apimachinery.pkg.util.intstr.IntOrString": (
        "a whole number or text",
        (int, str),
        lambda value: value,
    ),
    f"{tables.META}Time": ("a timestamp", (str,), lambda text: times.timestamp(times.parse_timestamp(text))),
    f"{tables.META}MicroTime": (
        "a timestamp",
        (str,),
        lambda text: times.micro_timestamp(times.parse_timestamp(text)),
    ),
}
_ZERO: dict[str | None, Any] = {"string": "", "integer": 0, "number": 0, "boolean": False, None: "0"}


def conform(value: Any, schema: Obj, unknown: list[Path], path: Path = ()) -> Any:
    """A clean copy of `value`. The paths of dropped fields are added to `unknown`. Raises Mismatch."""
    if special := _SPECIAL.get(schema.get("$ref", "")):
        title, types, clean = special
        _expect(value, title, types, path)
        try:
            return clean(value)
        except (ValueError, OverflowError) as error:
            raise Mismatch(path, str(error)) from None
    schema = tables.resolve(schema)
    match schema.get("type"):
        case "object":
            _expect(value, "a mapping", (dict,), path)
            if "properties" in schema:
                return _struct(value, schema, unknown, path)
            entries = schema.get("additionalProperties")
            return {k: _entry(v, entries, unknown, (*path, k)) for k, v in value.items()} if entries else value
        case "array":
            _expect(value, "a list", (list,), path)
            return [_entry(item, schema["items"], unknown, (*path, i)) for i, item in enumerate(value)]
        case str(kind):
            _expect(value, *_SCALARS[kind], path)
            limit = 2**31 if schema.get("format") == "int32" else 2**63
            if kind == "integer" and not -limit <= value < limit:
                raise Mismatch(path, f"{value} is out of range")
    return value


def _expect(value: Any, title: str, types: tuple[type, ...], path: Path) -> None:
    if type(value) not in types:
        raise Mismatch(path, f"expected {title}, found {json.dumps(value, default=repr)[:60]}")


def _entry(value: Any, schema: Obj, unknown: list[Path], path: Path) -> Any:
    """An entry of a list or a map, where Go turns null into the type's zero."""
    if value is None:
        kind = tables.resolve(schema).get("type")
        value = {"object": {}, "array": [], **_ZERO}[kind]
    return conform(value, schema, unknown, path)


def _struct(value: Obj, schema: Obj, unknown: list[Path], path: Path) -> Obj:
    fields, required = schema["properties"], schema.get("required", ())
    clean = {}
    for name, item in value.items():
        field = fields.get(name)
        if field is None:
            unknown.append((*path, name))
        elif item is not None:
            item = conform(item, field, unknown, (*path, name))
            is_collection = field.get("type") in ("array", "object")
            if item or not is_collection or name in required:
                clean[name] = item
    for name, field in fields.items():
        # A default marks what Go always writes: a struct held by value, a required scalar, or a true default.
        default = field.get("default")
        if default is not None and name not in clean and (default or default == {} or name in required):
            clean[name] = conform(default, field, unknown, (*path, name))
    return clean
