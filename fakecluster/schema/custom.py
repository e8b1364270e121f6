"""The schema of one version of a custom resource."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from typing import Any

import jsonschema_rs

from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch, Missing, Path
from schedcore.model.objects import Obj

_METADATA = {"$ref": f"{tables.META}ObjectMeta"}


class CustomSchema:
    def __init__(self, schema: Obj) -> None:
        self._schema = schema

    def conform(self, obj: Obj, unknown: list[Path]) -> Obj:
        """A pruned and defaulted copy. Dropped fields are added to `unknown`. Raises Mismatch."""
        head: Obj = {key: obj[key] for key in ("apiVersion", "kind") if key in obj}
        head["metadata"] = builtin.conform(obj.get("metadata") or {}, _METADATA, unknown, ("metadata",))
        body = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind", "metadata")}
        return dict(_prune(body, self._schema, unknown, ()), **head)

    def mismatches(self, obj: Obj) -> Iterator[Mismatch]:
        for error in self._validator.iter_errors(obj):
            if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
                yield Missing((*error.instance_path, error.kind.property), "Required value")
            else:
                yield Mismatch(tuple(error.instance_path), error.message)

    def check(self) -> None:
        """Raises ValueError if this is no usable schema."""
        self._validator.is_valid({})

    def has_rules(self) -> bool:
        """Whether the schema holds CEL rules, which are not evaluated."""
        return any("x-kubernetes-validations" in schema for schema in _walk(self._schema))

    @cached_property
    def _validator(self) -> jsonschema_rs.Draft4Validator:
        translated = deepcopy(self._schema)
        for schema in _walk(translated):
            if "$ref" in schema:  # The validator would fetch it.
                raise ValueError("$ref is not supported")
            types = ["integer", "string"] if schema.get("x-kubernetes-int-or-string") else [schema.get("type")]
            if all(types):
                schema["type"] = [*types, "null"] if schema.get("nullable") else types
            for keyword in ("$schema", "id"):
                schema.pop(keyword, None)
        return jsonschema_rs.Draft4Validator(translated, validate_formats=False, retriever=_no_retrieval)


def _no_retrieval(uri: str) -> Any:
    raise ValueError(f"{uri} is not fetched")


def _walk(schema: Any) -> Iterator[Obj]:
    if isinstance(schema, dict):
        yield schema
        children = [schema.get(keyword) for keyword in ("items", "additionalProperties", "not")]
        for keyword in ("allOf", "anyOf", "oneOf"):
            children += schema.get(keyword) or ()
        for child in (*children, *(schema.get("properties") or {}).values()):
            yield from _walk(child)


def _prune(value: Any, schema: Obj, unknown: list[Path], path: Path) -> Any:
    if isinstance(value, list) and isinstance(schema.get("items"), dict):
        return [_prune(item, schema["items"], unknown, (*path, i)) for i, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    fields, others = schema.get("properties") or {}, schema.get("additionalProperties")
    embedded = ("apiVersion", "kind", "metadata") if schema.get("x-kubernetes-embedded-resource") else ()
    clean = {}
    for name, item in value.items():
        field = None if name in embedded else fields.get(name, others)
        if isinstance(field, dict):
            if item is not None or field.get("nullable"):
                clean[name] = _prune(item, field, unknown, (*path, name))
        elif field or name in embedded or schema.get("x-kubernetes-preserve-unknown-fields"):
            clean[name] = item
        else:
            unknown.append((*path, name))
    for name, field in fields.items():
        if name not in clean and "default" in field:
            clean[name] = _prune(deepcopy(field["default"]), field, [], (*path, name))
    return clean
