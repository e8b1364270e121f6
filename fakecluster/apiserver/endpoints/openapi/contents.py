"""What both versions of OpenAPI say: the schemas by name, and the operations of each path."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.schema import tables
from schedcore.kube.api import group_path
from schedcore.model.objects import Obj

KIND_KEY = "x-kubernetes-group-version-kind"
WRITE_PARAMETERS = ("dryRun", "fieldManager", "fieldValidation")
_TEXT = {"type": "string"}
_ON_ONE = {"get": "get", "update": "put", "patch": "patch", "delete": "delete"}
_ON_MANY = {"list": "get", "create": "post", "deletecollection": "delete"}


class Operation(NamedTuple):
    path: str
    method: str
    verb: str
    served: ServedResource
    schema_name: str

    @property
    def extensions(self) -> Obj:
        action = self.verb if self.verb in ("list", "deletecollection") else self.method
        return {"x-kubernetes-action": action, KIND_KEY: _kind(self.served)}

    @property
    def writes(self) -> bool:
        return self.method in ("post", "put", "patch")


def operations(served: ServedResource) -> Iterator[Operation]:
    """Those of the resource itself and of its status, which are what clients look up."""
    resource = served.resource
    scope = "/namespaces/{namespace}" if resource.namespaced else ""
    many = f"{group_path(resource.api_version)}{scope}/{resource.plural}"
    routes = (("", many, _ON_MANY), ("", f"{many}/{{name}}", _ON_ONE), ("status", f"{many}/{{name}}/status", _ON_ONE))
    for subresource, path, methods in routes:
        for verb, method in methods.items():
            if verb in served.entries.get(subresource, {}).get("verbs", ()):
                yield Operation(path, method, verb, served, _schema_name(served, of_list=verb == "list"))


def schemas(resources: Iterable[ServedResource]) -> dict[str, Obj]:
    """The types of these resources and all that they refer to. A reference is a bare name, as in the tables."""
    found: dict[str, Obj] = {}
    wanted = [f"{tables.META}{name}" for name in ("DeleteOptions", "Patch", "Status")]
    for served in resources:
        if served.is_custom:
            found |= _custom_schemas(served)
            wanted += [f"{tables.META}ObjectMeta", f"{tables.META}ListMeta"]
        else:
            wanted += (operation.schema_name for operation in operations(served))
            wanted += (_subresource_type(entry) for entry in served.entries.values() if "group" in entry)
    while wanted:
        if (name := wanted.pop()) not in found:
            found[name] = tables.resolve({"$ref": name})
            wanted += _references(found[name])
    return dict(sorted(found.items()))


def _subresource_type(entry: Obj) -> str:
    return str((tables.schema_of(f"{entry['group']}/{entry['version']}", entry["kind"]) or {})["$ref"])


def _references(schema: Obj) -> Iterator[str]:
    if "$ref" in schema:
        yield schema["$ref"]
    for inner in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(inner, dict):
            yield from _references(inner)


def _kind(served: ServedResource, of_list: bool = False) -> Obj:
    resource = served.resource
    return {
        "group": resource.group,
        "kind": served.list_kind if of_list else resource.kind,
        "version": resource.version,
    }


def _schema_name(served: ServedResource, of_list: bool = False) -> str:
    group, kind, version = _kind(served, of_list).values()
    if served.is_custom:
        return ".".join([*reversed(group.split(".")), version, kind])
    return str(served.schema["$ref"]) + ("List" if of_list else "")


def _custom_schemas(served: ServedResource) -> dict[str, Obj]:
    def headed(schema: Obj, metadata: str, of_list: bool) -> Obj:
        head = {"apiVersion": _TEXT, "kind": _TEXT, "metadata": {"$ref": f"{tables.META}{metadata}"}}
        return schema | {"properties": schema.get("properties", {}) | head, KIND_KEY: [_kind(served, of_list)]}

    name = _schema_name(served)
    items = {"type": "array", "items": {"$ref": name}}
    listing = {"type": "object", "required": ["items"], "properties": {"items": items}}
    return {
        name: headed(served.schema, "ObjectMeta", of_list=False),
        _schema_name(served, of_list=True): headed(listing, "ListMeta", of_list=True),
    }


def rewritten(schema: Obj, rewrite: Callable[[Obj], Obj]) -> Obj:
    """A copy without the tables' own keys, in which `rewrite` has been applied to every schema, inner ones first."""
    copy = {key: value for key, value in schema.items() if key not in tables.OWN_KEYS}
    if "properties" in copy:
        copy["properties"] = {name: rewritten(inner, rewrite) for name, inner in copy["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(copy.get(key), dict):
            copy[key] = rewritten(copy[key], rewrite)
    return rewrite(copy)
