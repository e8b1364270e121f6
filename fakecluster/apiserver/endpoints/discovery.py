"""The documents that say what the server is and what it offers. As `k8s.io/apiserver/pkg/endpoints/discovery`."""

from collections.abc import Iterable, Sequence

import msgspec

from fakecluster.apiserver.endpoints.openapi import v2, v3
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.registry.resource import ServedResource
from fakecluster.apiserver.request import Request, Response
from fakecluster.schema import tables
from schedcore.kube.api import JSON
from schedcore.model.objects import Obj

_BUILD_FIELDS = ("gitCommit", "gitTreeState", "buildDate", "goVersion", "compiler", "platform")
_AGGREGATED = {"g=apidiscovery.k8s.io", "v=v2", "as=APIGroupDiscoveryList"}


def answer(catalog: Catalog, request: Request) -> Response | None:
    """The response to a GET of a discovery, OpenAPI, version or health path. None for any other path."""
    match segments := request.segments:
        case ["healthz" | "livez" | "readyz"] | ["healthz" | "livez" | "readyz", "ping"]:
            return Response(200, b"ok", media_type="text/plain")
        case ["api" | "apis" as root] if _wants_aggregated(request.accept):
            media_type = f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
            return Response.of_json(
                200, msgspec.json.encode(_aggregated(catalog, core=root == "api")), media_type=media_type
            )
        case ["openapi", "v2"] if "protobuf" in request.accept:
            return Response(200, v2.to_protobuf(v2.document(list(catalog))), media_type=v2.PROTOBUF)
    found = _document(catalog, segments)
    if found is None:
        return None
    text = msgspec.json.encode(found)
    return Response(200, text) if segments[0] in ("version", "openapi") else Response.of_json(200, text)


def _document(catalog: Catalog, segments: Sequence[str]) -> Obj | None:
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
                **({"apiVersion": "v1"} if segments[0] == "apis" else {}),
                "groupVersion": "/".join(segments[1:]),
                "resources": [entry for served in resources.values() for entry in served.entries.values()],
            }
        case ["openapi", "v2"]:
            return v2.document(list(catalog))
        case ["openapi", "v3"]:
            return v3.index(catalog)
        case ["openapi", "v3", "api" | "apis", *rest] if resources := catalog.versions.get("/".join(rest)):
            return v3.document(resources.values())
    return None


def _groups(catalog: Catalog) -> dict[str, Obj]:
    groups: dict[str, Obj] = {}
    for api_version in catalog.versions:
        name, _, version = api_version.rpartition("/")
        if name:
            entry = {"groupVersion": api_version, "version": version}
            groups.setdefault(name, {"name": name, "versions": [], "preferredVersion": entry})["versions"].append(entry)
    return groups


def _wants_aggregated(accept: str) -> bool:
    return any(set(map(str.strip, clause.split(";"))) >= _AGGREGATED for clause in accept.split(","))


def _aggregated(catalog: Catalog, core: bool) -> Obj:
    """Every group with its resources, which spares a client one request for each version."""
    groups: dict[str, Obj] = {}
    for api_version, resources in catalog.versions.items():
        name, _, version = api_version.rpartition("/")
        if core == (not name):
            group = groups.setdefault(name, {"metadata": {"name": name} if name else {}, "versions": []})
            listed = list(_described(resources.values()))
            group["versions"].append({"version": version, "resources": listed, "freshness": "Current"})
    head = {"kind": "APIGroupDiscoveryList", "apiVersion": "apidiscovery.k8s.io/v2"}
    return {**head, "metadata": {}, "items": list(groups.values())}


def _described(resources: Iterable[ServedResource]) -> Iterable[Obj]:
    for served in resources:
        resource, entry = served.resource, served.entries[""]
        own = {"group": resource.group, "version": resource.version} if served.is_custom else {}

        def response_kind(entry: Obj, own: Obj = own) -> Obj:
            return {name: entry.get(name, own.get(name, "")) for name in ("group", "version", "kind")}

        subresources = [
            {"subresource": name, "responseKind": response_kind(each), "verbs": each["verbs"]}
            for name, each in served.entries.items()
            if name
        ]
        optional = {
            "shortNames": entry.get("shortNames"),
            "categories": entry.get("categories"),
            "subresources": subresources,
        }
        yield {
            "resource": resource.plural,
            "responseKind": response_kind(entry),
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "singularResource": entry["singularName"],
            "verbs": entry["verbs"],
        } | {name: value for name, value in optional.items() if value}
