"""How each part of an object divides among owners, as its OpenAPI schema says."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from fakecluster.apiserver.fieldmanager import fieldsets
from fakecluster.schema import tables
from schedcore.model.objects import Obj

_TEXT = {"type": "string"}
_HEAD = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"$ref": f"{tables.META}ObjectMeta"}}
_SCALARS = {"string": (str,), "boolean": (bool,), "integer": (int, float), "number": (int, float)}
_GO_NAMES = {str: "string", bool: "bool", list: "[]interface {}", dict: "map[string]interface {}"}


class Shape:
    """A mapping divides by key and a list by item, unless it is atomic. Without a schema, only mappings do."""

    def __init__(self, schema: Obj, keeps_unknown: bool = False) -> None:
        self._schema = schema
        self._type = schema.get("type")
        self._keeps_unknown = keeps_unknown or bool(schema.get("x-kubernetes-preserve-unknown-fields"))
        self._children: dict[str, Shape] = {}
        self.named = schema.get("properties") or {}
        """The fields of a struct. They count as owned as soon as something within them is."""
        if schema.get("x-kubernetes-embedded-resource"):
            self.named = self.named | _HEAD
        merges = "merge" in schema.get("x-kubernetes-patch-strategy", "")
        list_type = schema.get("x-kubernetes-list-type") or ("merged" if merges else "atomic")
        merge_key = schema.get("x-kubernetes-patch-merge-key") if list_type == "merged" else None
        self._keys = schema.get("x-kubernetes-list-map-keys") or ([merge_key] if merge_key else [])
        self.divides_lists = self._type == "array" and list_type != "atomic"
        self.divides_mappings = self._type in ("object", None) and schema.get("x-kubernetes-map-type") != "atomic"

    @classmethod
    def of_resource(cls, schema: Obj) -> "Shape":
        return _shape(schema, False) if "$ref" in schema else cls(schema | {"x-kubernetes-embedded-resource": True})

    def child(self, name: str) -> "Shape":
        if name not in self.named:
            return self._others or ANYTHING
        if name not in self._children:
            self._children[name] = _shape(self.named[name], self._keeps_unknown)
        return self._children[name]

    @cached_property
    def item(self) -> "Shape":
        return _shape(self._schema.get("items") or {}, self._keeps_unknown)

    def step_of(self, item: Any) -> str:
        """What identifies an item of a list that divides."""
        if not self._keys or type(item) is not dict:
            return fieldsets.value_step(item)
        key = {name: item.get(name, self.item.named.get(name, {}).get("default")) for name in self._keys}
        return fieldsets.key_step({name: value for name, value in key.items() if value is not None})

    def parts(self, value: Any) -> dict[str, tuple["Shape", Any]] | None:
        """The parts of a value by their steps, or None if it does not divide. Items that share a key are one part."""
        if type(value) is dict and self.divides_mappings:
            return {f"f:{name}": (self.child(name), item) for name, item in value.items()}
        if type(value) is not list or not self.divides_lists:
            return None
        groups: dict[str, list[Any]] = {}
        for item in value:
            groups.setdefault(self.step_of(item), []).append(item)
        return {step: (self.item, group[0]) if len(group) == 1 else (ANYTHING, group) for step, group in groups.items()}

    def faults(self, value: Any, path: str = "") -> Iterator[str]:
        """Why an applied configuration does not fit."""
        if value is None:
            return
        if self._type == "object":
            yield from self._mapping_faults(value, path)
        elif self._type == "array":
            yield from self._list_faults(value, path)
        elif self._type in _SCALARS and type(value) not in _SCALARS[self._type]:
            if self._type in ("integer", "number"):
                yield f"{path}: expected numeric (int or float), got {_GO_NAMES[type(value)]}"
            else:
                yield f"{path}: expected {self._type}, got {_quoted(value)}"

    @cached_property
    def _others(self) -> "Shape | None":
        others = self._schema.get("additionalProperties")
        if isinstance(others, dict):
            return _shape(others, self._keeps_unknown)
        return ANYTHING if others or self._keeps_unknown or not self.named else None

    def _mapping_faults(self, value: Any, path: str) -> Iterator[str]:
        if type(value) is not dict:
            yield f"{path}: expected map, got {_quoted(value)}"
            return
        for name, item in value.items():
            if name in self.named or self._others:
                yield from self.child(name).faults(item, f"{path}.{name}")
            else:
                yield f"{path}.{name}: field not declared in schema"

    def _list_faults(self, value: Any, path: str) -> Iterator[str]:
        if type(value) is not list:
            yield f"{path}: expected list, got {_quoted(value)}"
            return
        seen = set()
        for i, item in enumerate(value):
            step = self.step_of(item) if self.divides_lists else f"i:{i}"
            if self._keys and (type(item) is not dict or step == "k:{}"):
                keys = " ".join(f'"{name}"' for name in self._keys)
                fault = f"associative list with keys has an element that omits all key fields [{keys}]"
                yield f"{path}: element {i}: {fault}"
                return
            if step in seen:
                yield f"{path}: duplicate entries for key {fieldsets.spell(step)}"
            seen.add(step)
            yield from self.item.faults(item, path + fieldsets.spell(step))


ANYTHING = Shape({})


def _shape(schema: Obj, keeps_unknown: bool) -> Shape:
    if "$ref" not in schema:
        return Shape(schema, keeps_unknown)
    return _built_in(schema["$ref"], schema.get("x-kubernetes-map-type"))


@cache
def _built_in(name: str, map_type: str | None) -> Shape:
    map_type = "atomic" if name == tables.RAW_EXTENSION else map_type
    return Shape(tables.resolve({"$ref": name}) | ({"x-kubernetes-map-type": map_type} if map_type else {}))


def _quoted(value: Any) -> str:
    return f"&value.valueUnstructured{{Value:{fieldsets.value_step(value)[2:]}}}"
