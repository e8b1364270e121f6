"""Prunes a custom object to its schema, and applies the schema's defaults.

As `pruning` and `defaulting` of `k8s.io/apiextensions-apiserver/pkg/apiserver/schema`.
"""

from typing import Any

from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch, Path, spell
from fakecluster.schema.structure import EMBEDDED, HEAD, PRESERVE, field_schema
from fakecluster.validation.field import show
from schedcore.model.objects import Obj

_METADATA = {"$ref": f"{tables.META}ObjectMeta"}
_ANYTHING = {PRESERVE: True}


class _BadHead(Mismatch):
    """The apiVersion, kind or metadata of an embedded resource."""

    def __init__(self, path: Path, value: Any, cause: str) -> None:
        super().__init__(path, cause)
        self._value = value

    @property
    def go_text(self) -> str:
        return f"{spell(self.path)}: Invalid value: {show(self._value)}: {self.cause}"


def conform(obj: Obj, schema: Obj, unknown: list[Path]) -> Obj:
    """A pruned copy of a whole object. Dropped fields are added to `unknown`. Raises Mismatch."""
    head: Obj = {name: obj[name] for name in ("apiVersion", "kind") if name in obj}
    metadata = obj.get("metadata")
    head["metadata"] = builtin.conform({} if metadata is None else metadata, _METADATA, unknown, ("metadata",))
    body = {name: value for name, value in obj.items() if name not in HEAD}
    return head | _prune_fields(body, schema, unknown, (), bool(schema.get(PRESERVE)))


def prune(value: Any, schema: Obj, unknown: list[Path], path: Path = (), preserves: bool = False) -> Any:
    """The same for any part of an object. The items of a list that preserves unknown fields do so too."""
    kind = type(value)
    if kind is dict:
        return _prune_fields(value, schema, unknown, path, preserves or PRESERVE in schema)
    if kind is list:
        items, preserves = schema.get("items", {}), preserves or PRESERVE in schema
        return [prune(item, items, unknown, (*path, i), preserves) for i, item in enumerate(value)]
    if kind is float and value.is_integer() and abs(value) < 2**63:  # Go writes 1.0 as 1.
        return int(value)
    if kind is int and not -(2**63) <= value < 2**63:
        return _as_double(value, path)
    return value


def apply_defaults(value: Any, schema: Obj) -> None:
    """In place. A null that the schema does not allow counts as absent."""
    if type(value) is dict:
        for name, field in schema.get("properties", {}).items():
            if "default" in field and name not in value:
                value[name] = _default_of(field)
        steps: Any = ((name, field_schema(schema, name)) for name in value)
    elif type(value) is list:
        steps = ((i, schema.get("items")) for i in range(len(value)))
    else:
        return
    for step, inner in steps:
        if inner:
            if value[step] is None and "default" in inner and not inner.get("nullable"):
                value[step] = _default_of(inner)
            apply_defaults(value[step], inner)


def _default_of(schema: Obj) -> Any:
    return prune(schema["default"], schema, [])


def _prune_fields(value: Obj, schema: Obj, unknown: list[Path], path: Path, preserves: bool) -> Obj:
    clean = {}
    is_resource = EMBEDDED in schema
    for name, item in value.items():
        field = field_schema(schema, name)
        if item is None and field is not None and not field.get("nullable") and "default" not in field:
            continue
        if is_resource and name in HEAD:
            clean[name] = _embedded_head(item, unknown, (*path, name))
        elif field is not None:
            clean[name] = item if type(item) is str else prune(item, field, unknown, (*path, name))
        elif preserves or "additionalProperties" in schema:
            clean[name] = prune(item, _ANYTHING if preserves else {}, unknown, (*path, name))
        else:
            unknown.append((*path, name))
    return clean


def _embedded_head(value: Any, unknown: list[Path], path: Path) -> Any:
    if path[-1] != "metadata":
        if type(value) is not str:
            raise _BadHead(path, value, "must be a string")
        return value
    try:
        return builtin.conform({} if value is None else value, _METADATA, unknown, path)
    except Mismatch as error:
        raise _BadHead(path, value, error.go_text) from None


def _as_double(number: int, path: Path) -> float:
    try:
        return float(number)
    except OverflowError:
        raise Mismatch(path, "the number is too large") from None
