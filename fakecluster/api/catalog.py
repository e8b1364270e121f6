"""The resources that one server offers: the built-in ones, and those of its definitions."""

import re
from collections.abc import Iterator
from functools import cache

from fakecluster.api.served import Served
from fakecluster.kinds import custom
from fakecluster.kinds.kind import Kind
from fakecluster.kinds.registry import KINDS
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Path
from fakecluster.store.store import Store
from fakecluster.store.view import StoreView
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CRDS, Resource

_NEED_CONVERSION = ("events.k8s.io/v1", "autoscaling/v1")
"""These show the objects of another group version in another shape."""
_SUBRESOURCES = ("status", "binding", "finalize")
_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]


class Catalog:
    def __init__(self, store: Store) -> None:
        self._custom: dict[str, list[Served]] = {}
        self.versions = _built_in()
        """Group version, then plural. Within a group, the preferred version comes first."""
        StoreView(store).subscribe(CRDS, self._on_definition)

    def find(self, name: str) -> Served | None:
        """The resource that kubectl would take `name` for: a kind, a plural or a short name, in any case."""
        word, _, group = name.lower().partition(".")
        for resources in self.versions.values():
            for served in resources.values():
                entry = served.entries[""]
                spellings = (
                    entry["kind"].lower(),
                    entry["name"],
                    entry["singularName"],
                    *entry.get("shortNames", ()),
                )
                if word in spellings and group in ("", served.resource.group):
                    return served
        return None

    def _on_definition(self, old: Obj | None, new: Obj | None) -> None:
        self._custom[name_of(new or old or {})] = list(_defined_by(new)) if new else []
        versions = {version: dict(resources) for version, resources in _built_in().items()}
        defined = [served for each in self._custom.values() for served in each]
        for served in sorted(defined, key=lambda each: (each.resource.group, _rank(each.resource.version))):
            versions.setdefault(served.resource.api_version, {}).setdefault(served.resource.plural, served)
        self.versions = versions  # In one step, because `find` is called from other threads.


def _rank(version: str) -> tuple[int, int, int, str]:
    """Stable before beta before alpha, and higher numbers first."""
    if match := re.fullmatch(r"v([0-9]{1,9})(?:(beta|alpha)([0-9]{1,9}))?", version):
        return (None, "beta", "alpha").index(match[2]), -int(match[1]), -int(match[3] or 0), ""
    return 3, 0, 0, version


@cache
def _built_in() -> dict[str, dict[str, Served]]:
    versions: dict[str, dict[str, Served]] = {}
    for api_version, listed in tables.resources().items():
        by_name = {entry["name"]: entry for entry in listed}
        for plural, entry in by_name.items():
            if "watch" in entry["verbs"] and api_version not in _NEED_CONVERSION:
                entries = {sub: by_name[f"{plural}/{sub}"] for sub in _SUBRESOURCES if f"{plural}/{sub}" in by_name}
                versions.setdefault(api_version, {})[plural] = _serve_built_in(api_version, {"": entry} | entries)
    return versions


def _serve_built_in(api_version: str, entries: dict[str, Obj]) -> Served:
    entry = entries[""]
    resource = Resource(api_version, entry["name"], entry["kind"], entry["namespaced"])
    schema = tables.schema_of(api_version, resource.kind)
    assert schema is not None

    def conform(obj: Obj, unknown: list[Path]) -> Obj:
        clean: Obj = builtin.conform(obj, schema, unknown)
        return clean

    return Served(resource, KINDS.get(resource.name, Kind()), entries, conform, schema)


def _defined_by(definition: Obj) -> Iterator[Served]:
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
            entries["status"] = entry | {
                "name": f"{resource.plural}/status",
                "verbs": ["get", "patch", "update"],
            }
        schema = custom.schema_of(version)
        yield Served(resource, custom.CustomKind(schema, "status" in entries), entries, schema.conform, None)
