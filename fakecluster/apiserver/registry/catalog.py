"""The resources that one server offers: the built-in ones, and those of its CustomResourceDefinitions."""

from collections.abc import Iterator
from functools import cache, lru_cache

from fakecluster.apiserver.kinds.registry import strategy_of
from fakecluster.apiserver.printers.registry import columns_of
from fakecluster.apiserver.registry.custom_resources import defined_by, version_rank
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.apiserver.storage.store import Store
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Path
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import CRDS, Resource


class Catalog:
    def __init__(self, store: Store, parent: "Catalog | None" = None) -> None:
        """If `store` has just been forked from that of `parent`, the two share what they serve."""
        self._custom: dict[str, list[ServedResource]] = dict(parent._custom) if parent else {}
        self.versions: dict[str, dict[str, ServedResource]] = parent.versions if parent else _built_in()
        """The resources by group version and then by plural. Within a group, the preferred version comes first."""
        StoreLister(store).subscribe(CRDS, self._on_crd, replay=parent is None)

    def __iter__(self) -> Iterator[ServedResource]:
        return (served for resources in self.versions.values() for served in resources.values())

    def of(self, resource: Resource) -> ServedResource:
        return self.versions[resource.api_version][resource.plural]

    def versions_of(self, served: ServedResource) -> list[ServedResource]:
        """The resources that show the same objects, this one among them."""
        return self._custom.get(served.table, []) if served.is_custom else _built_in_by_table()[served.table]

    def find(self, name: str) -> ServedResource | None:
        """The resource that kubectl would take `name` for: a kind, a plural or a short name, in any case."""
        return next((each for each in self if is_called(name, each.resource, each.entries[""])), None)

    def _on_crd(self, old: Obj | None, new: Obj | None) -> None:
        name = name_of(new or old or {})
        before, self._custom[name] = self._custom.get(name, []), list(defined_by(new)) if new else []
        versions = dict(self.versions)
        for served in self._custom[name]:
            version, plural = served.resource.api_version, served.resource.plural
            if plural not in _built_in().get(version, ()):
                versions[version] = versions.get(version, {}) | {plural: served}
        for served in before:
            version, plural = served.resource.api_version, served.resource.plural
            if versions[version][plural] is served:
                versions[version] = dict(versions[version])
                del versions[version][plural]
                if not versions[version]:
                    del versions[version]
        if versions.keys() != self.versions.keys():
            added = sorted(versions.keys() - _built_in().keys(), key=_preference)
            versions = {version: versions[version] for version in (*_built_in(), *added)}
        self.versions = versions  # In one step, because `find` is called from other threads.


@lru_cache(maxsize=4096)
def _preference(api_version: str) -> tuple[str, object]:
    group, _, version = api_version.partition("/")
    return group, version_rank(version)


def is_called(name: str, resource: Resource, entry: Obj) -> bool:
    """Whether kubectl would take `name` for the resource, whose discovery entry is `entry`.

    The group may follow the name, and the version may come between them: `deployments.v1.apps`.
    """
    word, _, group = name.lower().partition(".")
    spellings = (entry["kind"].lower(), entry["name"], entry["singularName"], *entry.get("shortNames", ()))
    return word in spellings and group in ("", resource.group, f"{resource.version}.{resource.group}")


@cache
def _built_in() -> dict[str, dict[str, ServedResource]]:
    versions: dict[str, dict[str, ServedResource]] = {}
    for api_version, listed in tables.resources().items():
        by_plural: dict[str, dict[str, Obj]] = {}
        for entry in listed:
            plural, _, subresource = entry["name"].partition("/")
            by_plural.setdefault(plural, {})[subresource] = entry
        versions[api_version] = {plural: _serve(api_version, entries) for plural, entries in by_plural.items()}
    return versions


@cache
def _built_in_by_table() -> dict[str, list[ServedResource]]:
    by_table: dict[str, list[ServedResource]] = {}
    for resources in _built_in().values():
        for served in resources.values():
            by_table.setdefault(served.table, []).append(served)
    return by_table


def _serve(api_version: str, entries: dict[str, Obj]) -> ServedResource:
    entry = entries[""]
    resource = Resource(api_version, entry["name"], entry["kind"], entry["namespaced"])
    schema = tables.schema_of(api_version, resource.kind)
    assert schema is not None

    def conform(obj: Obj, unknown: list[Path]) -> Obj:
        clean: Obj = builtin.conform(obj, schema, unknown)
        return clean

    strategy = strategy_of(resource)
    columns = columns_of((strategy.stored_as or resource).name)
    return ServedResource(
        resource,
        strategy,
        entries,
        schema,
        conform,
        columns,
        f"{resource.kind}List",
        warnings=strategy.request_warnings,
    )
