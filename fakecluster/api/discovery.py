"""The documents that say what the server offers."""

from collections.abc import Sequence

import msgspec

from fakecluster.api.catalog import Catalog
from fakecluster.api.request import Message, Reply
from fakecluster.schema import tables
from schedcore.model.objects import Obj

_BUILD_FIELDS = ("gitCommit", "gitTreeState", "buildDate", "goVersion", "compiler", "platform")


def answer(catalog: Catalog, message: Message, segments: Sequence[str]) -> Reply | None:
    if segments in (["healthz"], ["livez"], ["readyz"]):
        return Reply(200, b"ok", media_type="text/plain")
    found = document(catalog, segments)
    return Reply(200, msgspec.json.encode(found)) if found else None


def document(catalog: Catalog, segments: Sequence[str]) -> Obj | None:
    """The discovery document at this path, if there is one."""
    match segments:
        case ["version"]:
            return dict.fromkeys(_BUILD_FIELDS, "") | tables.version()
        case ["api"]:
            return {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}
        case ["apis"]:
            return {"kind": "APIGroupList", "apiVersion": "v1", "groups": list(_groups(catalog).values())}
        case ["apis", name] if group := _groups(catalog).get(name):
            return {"kind": "APIGroup", "apiVersion": "v1", **group}
        case ["api", _] | ["apis", _, _] if resources := catalog.versions.get("/".join(segments[1:])):
            return {
                "kind": "APIResourceList",
                "apiVersion": "v1",
                "groupVersion": "/".join(segments[1:]),
                "resources": [entry for served in resources.values() for entry in served.entries.values()],
            }
    return None


def _groups(catalog: Catalog) -> dict[str, Obj]:
    groups: dict[str, Obj] = {}
    for api_version in catalog.versions:
        name, _, version = api_version.rpartition("/")
        if name:
            entry = {"groupVersion": api_version, "version": version}
            groups.setdefault(name, {"name": name, "versions": [], "preferredVersion": entry})["versions"].append(entry)
    return groups
