"""Which parts of an object are atomic and which are granular, as its OpenAPI schema says.

As `sigs.k8s.io/structured-merge-diff/schema`.
"""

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


class MergeSchema:
    """Each key of a granular map, and each item of a granular list, can have its own owner.

    An atomic value is owned as a whole. Where there is no schema, maps are granular and lists are atomic.
    """

    def __init__(self, schema: Obj, keeps_unknown: bool = False) -> None:
        self._schema = schema
        self._type = schema.get("type")
        self._keeps_unknown = keeps_unknown or bool(schema.get("x-kubernetes-preserve-unknown-fields"))
        self._children: dict[str, MergeSchema] = {}
        self.properties = schema.get("properties") or {}
        """The fields of a struct. They count as owned as soon as something within them is."""
        if schema.get("x-kubernetes-embedded-resource"):
            self.properties = self.properties | _HEAD
        merges = "merge" in schema.get("x-kubernetes-patch-strategy", "")
        list_type = schema.get("x-kubernetes-list-type") or ("merged" if merges else "atomic")
        merge_key = schema.get("x-kubernetes-patch-merge-key") if list_type == "merged" else None
        self._keys = schema.get("x-kubernetes-list-map-keys") or ([merge_key] if merge_key else [])
        self.is_granular_list = self._type == "array" and list_type != "atomic"
        self.is_granular_map = self._type in ("object", None) and schema.get("x-kubernetes-map-type") != "atomic"

    @classmethod
    def of_resource(cls, schema: Obj) -> "MergeSchema":
        return (
            _merge_schema(schema, False) if "$ref" in schema else cls(schema | {"x-kubernetes-embedded-resource": True})
        )

    def child(self, name: str) -> "MergeSchema":
        if name not in self.properties:
            return self._additional or ANYTHING
        if name not in self._children:
            self._children[name] = _merge_schema(self.properties[name], self._keeps_unknown)
        return self._children[name]

    @cached_property
    def item(self) -> "MergeSchema":
        return _merge_schema(self._schema.get("items") or {}, self._keeps_unknown)

    def step_of(self, item: Any) -> str:
        """The step that identifies an item of a granular list."""
        if not self._keys or type(item) is not dict:
            return fieldsets.value_step(item)
        key = {name: item.get(name, self.item.properties.get(name, {}).get("default")) for name in self._keys}
        return fieldsets.key_step({name: value for name, value in key.items() if value is not None})

    def parts(self, value: Any) -> dict[str, tuple["MergeSchema", Any]] | None:
        """The parts of a value by their steps, or None if it is atomic. Items that share a key are one part."""
        if type(value) is dict and self.is_granular_map:
            return {f"f:{name}": (self.child(name), item) for name, item in value.items()}
        if type(value) is not list or not self.is_granular_list:
            return None
        groups: dict[str, list[Any]] = {}
        for item in value:
            groups.setdefault(self.step_of(item), []).append(item)
        return {step: (self.item, group[0]) if len(group) == 1 else (ANYTHING, group) for step, group in groups.items()}

    def problems(self, value: Any, path: str = "") -> Iterator[str]:
        """The ways in which an applied configuration breaks the schema."""
        if value is None:
            return
        if self._type == "object":
            yield from self._mapping_problems(value, path)
        elif self._type == "array":
            yield from self._list_problems(value, path)
        elif self._type in _SCALARS and type(value) not in _SCALARS[self._type]:
            if self._type in ("integer", "number"):
                yield f"{path}: expected numeric (int or float), got {_GO_NAMES[type(value)]}"
            else:
                yield f"{path}: expected {self._type}, got {_quoted(value)}"

    @cached_property
    def _additional(self) -> "MergeSchema | None":
        others = self._schema.get("additionalProperties")
        if isinstance(others, dict):
            return _merge_schema(others, self._keeps_unknown)
        return ANYTHING if others or self._keeps_unknown or not self.properties else None

    def _mapping_problems(self, value: Any, path: str) -> Iterator[str]:
        if type(value) is not dict:
            yield f"{path}: expected map, got {_quoted(value)}"
            return
        for name, item in sorted(value.items()):
            if not (name in self.properties or self._additional):
                yield f"{path}.{name}: field not declared in schema"
                return  # A real server looks no further in this mapping. Its order is mostly the alphabet's.
            yield from self.child(name).problems(item, f"{path}.{name}")

    def _list_problems(self, value: Any, path: str) -> Iterator[str]:
        if type(value) is not list:
            yield f"{path}: expected list, got {_quoted(value)}"
            return
        seen = set()
        for i, item in enumerate(value):
            step = self.step_of(item) if self.is_granular_list else f"i:{i}"
            if self._keys and (type(item) is not dict or step == "k:{}"):
                keys = " ".join(f'"{name}"' for name in self._keys)
                problem = f"associative list with keys has an element that omits all key fields [{keys}]"
                yield f"{path}: element {i}: {problem}"
                return
            if step in seen:
                yield f"{path}: duplicate entries for key {fieldsets.spell(step)}"
            seen.add(step)
            yield from self.item.problems(item, path + fieldsets.spell(step))


ANYTHING = MergeSchema({})


def _merge_schema(schema: Obj, keeps_unknown: bool) -> MergeSchema:
    if "$ref" not in schema:
        return MergeSchema(schema, keeps_unknown)
    return _built_in(schema["$ref"], schema.get("x-kubernetes-map-type"))


@cache
def _built_in(name: str, map_type: str | None) -> MergeSchema:
    map_type = "atomic" if name == tables.RAW_EXTENSION else map_type
    return MergeSchema(tables.resolve({"$ref": name}) | ({"x-kubernetes-map-type": map_type} if map_type else {}))


def _quoted(value: Any) -> str:
    return f"&value.valueUnstructured{{Value:{fieldsets.value_step(value)[2:]}}}"
