"""OpenAPI v2, as JSON and as the protobuf that kubectl asks for when it validates a file itself."""

from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from fakecluster.apiserver.endpoints.openapi import contents
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.schema import tables
from schedcore.model.objects import Obj

PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"
_ONLY_IN_V3 = ("allOf", "anyOf", "oneOf", "not", "nullable", "default")
_METHOD_NUMBERS = {"get": 2, "put": 3, "post": 4, "delete": 5, "patch": 8}


def document(resources: Collection[ServedResource]) -> Obj:
    paths: dict[str, Obj] = {}
    for operation in (operation for served in resources for operation in contents.operations(served)):
        names = contents.WRITE_PARAMETERS if operation.writes else ()
        paths.setdefault(operation.path, {})[operation.method] = {
            "parameters": [{"name": name, "in": "query", "type": "string"} for name in names],
            "responses": {"200": {"description": "OK", "schema": _downgraded({"$ref": operation.schema_name})}},
            **operation.extensions,
        }
    definitions = {name: contents.rewritten(each, _downgraded) for name, each in contents.schemas(resources).items()}
    for name in (tables.QUANTITY, tables.INT_OR_STRING):
        definitions[name]["type"] = "string"
    info = {"title": "Kubernetes", "version": tables.version()["gitVersion"]}
    return {"swagger": "2.0", "info": info, "paths": paths, "definitions": definitions}


def _downgraded(schema: Obj) -> Obj:
    """What v2 cannot express is left out, so that a client refuses nothing that the server would take."""
    dropped = set(_ONLY_IN_V3)
    if schema.get("nullable") or schema.get("x-kubernetes-preserve-unknown-fields"):
        dropped |= {"type", "items", "properties", "additionalProperties", "required"}
    kept = {key: value for key, value in schema.items() if key not in dropped}
    if "$ref" in kept:
        kept["$ref"] = f"#/definitions/{kept['$ref']}"
    if "properties" in kept and kept.get("x-kubernetes-embedded-resource"):
        kept["properties"] = {"apiVersion": {}, "kind": {}, "metadata": {}} | kept["properties"]
    if "required" in kept:  # A field with no type may have been nullable, so it cannot be required.
        fields = kept.get("properties", {})
        kept["required"] = [name for name in kept["required"] if fields.get(name, {}).keys() & {"type", "$ref"}]
    return kept


def to_protobuf(swagger: Obj) -> bytes:
    """The message `openapi.v2.Document`, with the fields that kubectl reads."""
    info = _field(1, swagger["info"]["title"]) + _field(2, swagger["info"]["version"])
    paths = _named(2, ((path, _path_item(item)) for path, item in swagger["paths"].items()))
    return (
        _field(1, swagger["swagger"]) + _field(2, info) + _field(8, paths) + _field(9, _schemas(swagger["definitions"]))
    )


def _path_item(item: Obj) -> bytes:
    def operation(described: Obj) -> bytes:
        queries = (
            _field(2, "query") + _field(4, each["name"]) + _field(6, each["type"]) for each in described["parameters"]
        )
        parameters = (_field(8, _field(1, _field(2, _field(3, query)))) for query in queries)
        return b"".join(parameters) + _extensions(13, described)

    return b"".join(_field(_METHOD_NUMBERS[method], operation(described)) for method, described in item.items())


def _schemas(schemas: Obj) -> bytes:
    return _named(1, ((name, _schema(schema)) for name, schema in schemas.items()))


def _schema(schema: Obj) -> bytes:
    parts = [
        _field(number, schema[key]) for key, number in (("$ref", 1), ("format", 2), ("description", 4)) if key in schema
    ]
    parts += (_field(19, name) for name in schema.get("required", ()))
    if isinstance(others := schema.get("additionalProperties"), dict):
        parts.append(_field(21, _field(1, _schema(others))))
    if "type" in schema:
        parts.append(_field(22, _field(1, schema["type"])))
    if "items" in schema:
        parts.append(_field(23, _field(1, _schema(schema["items"]))))
    if "properties" in schema:
        parts.append(_field(25, _schemas(schema["properties"])))
    return b"".join(parts) + _extensions(31, schema)


def _extensions(number: int, owner: dict[str, Any]) -> bytes:
    """Their values travel as YAML, of which JSON is a form."""
    return _named(number, ((k, _field(2, msgspec.json.encode(v))) for k, v in owner.items() if k.startswith("x-")))


def _named(number: int, entries: Iterable[tuple[str, bytes]]) -> bytes:
    return b"".join(_field(number, _field(1, name) + _field(2, value)) for name, value in entries)


def _field(number: int, content: str | bytes) -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
