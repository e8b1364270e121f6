"""The generated tables, each loaded when first needed.

Types are the server's OpenAPI schemas without descriptions. A property has up to three keys of our own:

- `x-protobuf`: its field number, after those of the embedded structs that it is in.
- `x-empty`: what JSON shows for an empty or zero value, if not that value: `omitted` or `null`.
- `x-absent`: what JSON shows if it was not given, if anything: `zero` or `null`.
"""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from schedcore.model.objects import Obj

FOLDER = Path(__file__).parent
META = "io.k8s.apimachinery.pkg.apis.meta.v1."
OWN_KEYS = ("x-protobuf", "x-empty", "x-absent")
TIME, MICRO_TIME = f"{META}Time", f"{META}MicroTime"
ANY_JSON = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSON"
JSON_SCHEMA = f"{ANY_JSON}SchemaProps"
QUANTITY = "io.k8s.apimachinery.pkg.api.resource.Quantity"
INT_OR_STRING = "io.k8s.apimachinery.pkg.util.intstr.IntOrString"
RAW_EXTENSION = "io.k8s.apimachinery.pkg.runtime.RawExtension"
DEFAULTS_TIME = "2001-09-09T01:46:40Z"
"""Stands for the moment at which a cluster starts, in `defaults`."""


@cache
def _table(name: str) -> dict[str, Any]:
    return msgspec.json.decode((FOLDER / f"{name}.json").read_bytes(), type=dict[str, Any])


def version() -> Obj:
    return _table("version")


def resources() -> dict[str, list[Obj]]:
    """The discovery entries of each group version, in the server's order."""
    return _table("resources")


def defaults() -> dict[str, Obj]:
    """The objects that every cluster starts with, such as the default roles, each under `resource/namespace/name`."""
    return _table("defaults")


def resolve(schema: Obj) -> Obj:
    """The type that a field's schema refers to, or the schema itself."""
    return _table("types")[schema["$ref"]] if "$ref" in schema else schema


@cache
def _kinds() -> dict[tuple[str, str], Obj]:
    return {
        (f"{kind['group']}/{kind['version']}".lstrip("/"), kind["kind"]): {"$ref": name}
        for name, schema in _table("types").items()
        for kind in schema.get("x-kubernetes-group-version-kind", ())
    }


def schema_of(api_version: str, kind: str) -> Obj | None:
    """The schema of a built-in kind."""
    return _kinds().get((api_version, kind))
