"""Picks out the manifests that the rules read, and checks them. A file may have been written or edited by hand."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache

from schedcore.files.documents import Located
from schedcore.files.reader import read_file
from schedcore.inspection import schema
from schedcore.inspection.shapes import Checker, Fields, Shape, closest
from schedcore.inventory import crds
from schedcore.inventory.hosts import Host
from schedcore.inventory.networks import Network
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import HOSTS, NETWORKS, Resource
from schedcore.snapshot import resource_of

log = logging.getLogger(__name__)

_INVENTORY = {HOSTS: Host.parse, NETWORKS: Network.parse}
_READ = {resource.kind: resource for resource in (*schema.SHAPES, *_INVENTORY)}
_SCALARS: dict[str, Shape] = {"string": str, "boolean": bool, "integer": int, "number": float}


def checked(manifests: Iterable[Located]) -> Iterator[Obj]:
    """Raises InputError. What an API server might store, but the rules do not know, is logged as a warning."""
    checker, seen = Checker(), dict[tuple[str, str], Resource | None]()
    for manifest in manifests:
        obj = manifest.value
        if (kind := (obj["apiVersion"], obj["kind"])) not in seen:
            seen[kind] = _resource(manifest)
        if resource := seen[kind]:
            checker.check(manifest, schema.SHAPES.get(resource) or _inventory_shapes()[resource.kind])
            if resource in _INVENTORY:
                _try_to_parse(manifest, resource)
            yield obj


def _resource(manifest: Located) -> Resource | None:
    """None for a kind that no rule reads. Raises InputError for one that was meant to be read."""
    api_version, kind = manifest.value["apiVersion"], manifest.value["kind"]
    resource, group = resource_of(manifest.value), api_version.rpartition("/")[0] or api_version
    if resource and resource == _READ.get(kind):
        if api_version == resource.api_version:
            return resource
        if resource not in _INVENTORY:
            log.warning(
                "%s", manifest["apiVersion"].error(f"{kind} of {api_version} is read as {resource.api_version}")
            )
            return resource
    is_ours = closest(group.partition(".")[0], [HOSTS.group.partition(".")[0]]) is not None
    is_built_in = "." not in group or any(group == each.group for each in schema.SHAPES)
    meant = _READ.get(closest(kind, _READ) or "") if is_ours or is_built_in else None
    if meant is None and not is_ours:
        return None
    choice = f'"{meant.kind}" in "{meant.api_version}"' if meant else f"Host or Network in {HOSTS.api_version}"
    place = manifest["apiVersion" if kind in _READ else "kind"]
    raise place.error(f'there is no kind "{kind}" in "{api_version}"; did you mean {choice}?')


def _try_to_parse(manifest: Located, resource: Resource) -> None:
    """An API server stores such an object too. It then fails the nodes that depend on it, and no others."""
    try:
        _INVENTORY[resource](manifest.value)
    except ValueError as error:
        cause = f"{resource.kind} {name_of(manifest.value)} is malformed: {error}"
        log.warning("%s", manifest.nearest("spec").error(cause))


@cache
def _inventory_shapes() -> dict[str, Fields]:
    shapes = {}
    for definition in read_file(crds.PATH):
        spec = definition.value["spec"]
        whole = spec["versions"][0]["schema"]["openAPIV3Schema"]
        required, inner = " ".join(whole.get("required", ())), _shape_of(whole["properties"]["spec"])
        shapes[spec["names"]["kind"]] = schema.kind(required, "", is_ours=True, spec=inner)
    return shapes


def _shape_of(openapi: Obj) -> Shape:
    match openapi.get("type"):
        case "object":
            read = {name: _shape_of(inner) for name, inner in openapi["properties"].items()}
            return Fields(read, " ".join(openapi.get("required", ())), is_ours=True)
        case "array":
            return [_shape_of(openapi["items"])]
        case None:  # Each int-or-string of the inventory is a size.
            return schema.AMOUNT
    return _SCALARS[openapi["type"]]
