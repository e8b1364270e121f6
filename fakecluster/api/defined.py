"""The resources that a CustomResourceDefinition adds to a server."""

from collections.abc import Iterator

from fakecluster.api.served import Served
from fakecluster.columns.column import AGE, NAME
from fakecluster.kinds.custom import definition as custom
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource

_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]


def defined_by(definition: Obj) -> Iterator[Served]:
    spec, names = definition["spec"], definition["spec"]["names"]
    for version in spec["versions"]:
        if not version["served"]:
            continue
        namespaced = spec["scope"] == "Namespaced"
        resource = Resource(f"{spec['group']}/{version['name']}", names["plural"], names["kind"], namespaced)
        entry = {"name": resource.plural, "singularName": "", "namespaced": namespaced, "kind": resource.kind}
        extras = {field: names[field] for field in ("shortNames", "categories") if field in names}
        entries = {"": entry | extras | {"singularName": names["singular"], "verbs": _VERBS}}
        if "status" in version.get("subresources", ()):
            entries["status"] = entry | {"name": f"{resource.plural}/status", "verbs": ["get", "patch", "update"]}
        schema = custom.schema_of(version)
        kind = custom.CustomKind(schema, "status" in entries)
        raw = version["schema"]["openAPIV3Schema"]
        yield Served(resource, kind, entries, raw, schema.conform, (NAME, AGE), names["listKind"], is_custom=True)
