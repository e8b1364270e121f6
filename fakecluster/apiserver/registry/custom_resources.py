"""The resources that a CustomResourceDefinition adds to a server.

As `k8s.io/apiextensions-apiserver/pkg/apiserver/customresource_handler.go`.
"""

import re
from collections.abc import Iterator

from fakecluster.apiserver.kinds.apiextensions import lifecycle
from fakecluster.apiserver.kinds.apiextensions.custom_resource import CustomResource
from fakecluster.apiserver.kinds.apiextensions.versions import schema_of
from fakecluster.apiserver.printers.custom import columns_for
from fakecluster.apiserver.registry.resource import Conversion, ServedResource
from fakecluster.schema import custom
from fakecluster.schema.paths import Path
from schedcore.model.objects import Obj, dig, is_deleting
from schedcore.model.resources import Resource

_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]
_VERBS_OF_A_PART = ["get", "patch", "update"]


def defined_by(definition: Obj) -> Iterator[ServedResource]:
    for version in definition["spec"]["versions"] if lifecycle.is_established(definition) else ():
        # The objects of a terminating definition are deleted through the API, so some version must be served.
        if version["served"] or (version["storage"] and is_deleting(definition)):
            yield _serve(definition, version)


def version_rank(version: str) -> tuple[int, int, int, str]:
    """Stable before beta before alpha, and higher numbers first."""
    if match := re.fullmatch(r"v([0-9]{1,9})(?:(beta|alpha)([0-9]{1,9}))?", version):
        return (None, "beta", "alpha").index(match[2]), -int(match[1]), -int(match[3] or 0), ""
    return 3, 0, 0, version


def _serve(definition: Obj, version: Obj) -> ServedResource:
    spec, names, schema = definition["spec"], definition["status"]["acceptedNames"], schema_of(version)
    resource = Resource(
        f"{spec['group']}/{version['name']}", names["plural"], names["kind"], spec["scope"] == "Namespaced"
    )

    webhook = dig(spec, "conversion", "webhook")

    def conform(obj: Obj, unknown: list[Path]) -> Obj:
        return custom.conform(obj, schema, unknown)

    return ServedResource(
        resource,
        CustomResource(definition, version),
        _entries(resource, names, version.get("subresources", {})),
        schema,
        conform,
        columns_for(version),
        names["listKind"],
        is_custom=True,
        warnings=[_deprecation(resource, version, spec["versions"])] if version.get("deprecated") else [],
        storage_version=lifecycle.stored_resource(definition).version,
        conversion=Conversion(webhook, {each["name"]: schema_of(each) for each in spec["versions"]})
        if webhook
        else None,
    )


def _entries(resource: Resource, names: Obj, subresources: Obj) -> dict[str, Obj]:
    common = {"name": resource.plural, "singularName": "", "namespaced": resource.namespaced, "kind": resource.kind}
    aliases = {field: names[field] for field in ("shortNames", "categories") if field in names}
    entries = {"": common | aliases | {"singularName": names["singular"], "verbs": _VERBS}}
    for name, own in (("status", {}), ("scale", {"group": "autoscaling", "version": "v1", "kind": "Scale"})):
        if name in subresources:
            entries[name] = common | own | {"name": f"{resource.plural}/{name}", "verbs": _VERBS_OF_A_PART}
    return entries


def _deprecation(resource: Resource, version: Obj, versions: list[Obj]) -> str:
    current = [each["name"] for each in versions if each["served"] and not each.get("deprecated")]
    best = min([version["name"], *current], key=version_rank)
    advice = "" if best == version["name"] else f"; use {resource.group}/{best} {resource.kind}"
    return str(version.get("deprecationWarning", f"{resource.api_version} {resource.kind} is deprecated{advice}"))
