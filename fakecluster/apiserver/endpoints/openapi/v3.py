"""OpenAPI v3: one document for each group version."""

from collections.abc import Collection
from hashlib import sha256

import msgspec

from fakecluster.apiserver.endpoints.openapi import contents
from fakecluster.apiserver.patch import json
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.schema import tables
from schedcore.kube.api import JSON, group_path
from schedcore.model.objects import Obj


def index(catalog: Catalog) -> Obj:
    paths = {}
    for api_version, resources in catalog.versions.items():
        # Clients cache a document under its hash, which only a definition can change.
        defined = [(served.resource, served.schema) for served in resources.values() if served.is_custom]
        digest = sha256(msgspec.json.encode([tables.version(), defined])).hexdigest().upper()
        path = group_path(api_version)
        paths[path.lstrip("/")] = {"serverRelativeURL": f"/openapi/v3{path}?hash={digest}"}
    return {"paths": paths}


def document(resources: Collection[ServedResource]) -> Obj:
    paths: dict[str, Obj] = {}
    for operation in (operation for served in resources for operation in contents.operations(served)):
        paths.setdefault(operation.path, {})[operation.method] = _operation(operation)
    schemas = {name: contents.rewritten(schema, _linked) for name, schema in contents.schemas(resources).items()}
    info = {"title": "Kubernetes", "version": tables.version()["gitVersion"]}
    return {"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": schemas}}


def _operation(operation: contents.Operation) -> Obj:
    def content(name: str, *media_types: str) -> Obj:
        return {"content": {media_type: {"schema": _linked({"$ref": name})} for media_type in media_types}}

    response_schema = f"{tables.META}Status" if operation.method == "delete" else operation.schema_name
    described = {"responses": {"200": {"description": "OK", **content(response_schema, JSON)}}, **operation.extensions}
    if operation.writes:
        names = contents.WRITE_PARAMETERS
        described["parameters"] = [{"name": name, "in": "query", "schema": {"type": "string"}} for name in names]
        if operation.method == "patch":
            described["requestBody"] = content(f"{tables.META}Patch", *json.patch_types_of(operation.served))
        else:
            described["requestBody"] = content(operation.schema_name, "*/*")
    return described


def _linked(schema: Obj) -> Obj:
    """In version 3.0 a reference hides its siblings, unless it is wrapped. A real server's fields all have some."""
    if fields := schema.get("properties"):
        return schema | {"properties": {name: {"allOf": [f]} if "$ref" in f else f for name, f in fields.items()}}
    if "$ref" not in schema:
        return schema
    link = {"$ref": f"#/components/schemas/{schema['$ref']}"}
    siblings = {key: value for key, value in schema.items() if key != "$ref"}
    return siblings | {"allOf": [link]} if siblings else link
