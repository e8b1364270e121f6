"""Which resources a server offers, and applying manifests of any of them."""

import asyncio
import time
from pathlib import Path

from schedcore.files.reader import read_file
from schedcore.kube.api import MERGE_PATCH, STRATEGIC_PATCH, Api, ApiError, group_path
from schedcore.model.objects import Key, Obj, key_of, name_of
from schedcore.model.resources import CRDS, Resource


async def group_versions(api: Api) -> list[str]:
    """In the server's order of preference."""
    groups = (await api.request("GET", "/apis"))["groups"]
    return ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])]


async def resources_of(api: Api, api_version: str, verb: str = "get") -> list[Resource]:
    """The resources of one group version that allow `verb`."""
    try:
        listing = await api.request("GET", group_path(api_version))
    except ApiError as error:
        if error.code != 404:
            raise
        return []
    return [
        Resource(api_version, entry["name"], entry["kind"], entry["namespaced"])
        for entry in listing["resources"]
        if "/" not in entry["name"] and verb in entry["verbs"]
    ]


async def all_resources(api: Api, verb: str) -> list[Resource]:
    """Each resource that allows `verb`, once, in the first version that has it."""
    versions = await group_versions(api)
    found: dict[str, Resource] = {}
    for resources in await asyncio.gather(*(resources_of(api, version, verb) for version in versions)):
        for resource in resources:
            found.setdefault(resource.name, resource)
    return list(found.values())


async def until_served(api: Api, definition: Obj, seconds: float = 30) -> None:
    """Wait for the resource of a new CustomResourceDefinition, which a real server offers a moment later."""
    spec, deadline = definition["spec"], time.monotonic() + seconds
    for version in (version["name"] for version in spec["versions"] if version["served"]):
        while not any(r.name == name_of(definition) for r in await resources_of(api, f"{spec['group']}/{version}")):
            if time.monotonic() > deadline:
                raise ApiError(504, "Timeout", f"{name_of(definition)} was not served after {seconds:g} s")
            await asyncio.sleep(0.02)


async def install_definitions(api: Api, path: Path) -> None:
    """Create the CustomResourceDefinitions of a file, and wait until they are served."""
    for definition in [await api.create(CRDS, document.value) for document in read_file(path)]:
        await until_served(api, definition)


class Applier:
    """Writes manifests of any kind. Unknown fields are errors."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[tuple[str, str], Resource] = {}

    async def locate(self, manifest: Obj) -> tuple[Resource, Key]:
        """The manifest's resource and key. A namespaced object that names no namespace is in `default`."""
        api_version, kind = manifest["apiVersion"], manifest["kind"]
        if (api_version, kind) not in self._known:
            self._known |= {(api_version, r.kind): r for r in await resources_of(self._api, api_version)}
        resource = self._known.get((api_version, kind))
        if resource is None:
            raise ApiError(404, "NotFound", f'no matches for kind "{kind}" in version "{api_version}"')
        namespace, name = key_of(manifest)
        return resource, Key((namespace or "default") if resource.namespaced else "", name)

    async def apply(self, manifest: Obj) -> Obj:
        """Create the object, or merge the manifest into the one that exists."""
        resource, key = await self.locate(manifest)
        if resource.namespaced:
            manifest = {**manifest, "metadata": {**manifest["metadata"], "namespace": key.namespace}}
        if not key.name or await self._api.find(resource, key) is None:
            return await self._api.create(resource, manifest, fieldValidation="Strict")
        try:
            return await self._api.patch(resource, key, manifest, form=STRATEGIC_PATCH, fieldValidation="Strict")
        except ApiError as error:
            if error.code != 415:  # Custom resources take no strategic patch.
                raise
        return await self._api.patch(resource, key, manifest, form=MERGE_PATCH, fieldValidation="Strict")
