"""The objects that the rules read, from a live cluster or from `kubectl get -o yaml`."""

import asyncio
from collections.abc import Iterable, Iterator
from pathlib import Path

from schedcore.drain.rules import OWNERS
from schedcore.errors import InputError
from schedcore.files.manifests import objects_in
from schedcore.files.paths import read_path
from schedcore.inspection.checks import checked
from schedcore.kube.api import Api, ApiError
from schedcore.model import resources
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource
from schedcore.state import OBSERVED

_OPTIONAL = (resources.HOSTS, resources.NETWORKS)


async def listed(api: Api, with_owners: bool) -> list[Obj]:
    """One list of each resource. Raises InputError: a failure must not pass for an object that is missing."""

    async def objects_of(resource: Resource) -> list[Obj]:
        try:
            return await api.list(resource)
        except ApiError as error:
            if error.code == 404 and resource in _OPTIONAL:
                return []
            raise InputError(f"cannot list {resource.name}: {error}") from None

    wanted = dict.fromkeys((*OBSERVED, *(OWNERS if with_owners else ())))
    listings = await asyncio.gather(*map(objects_of, wanted), return_exceptions=True)
    objects = []
    for listing in listings:
        if isinstance(listing, BaseException):
            raise listing
        objects += listing
    return objects


def dumped(paths: Iterable[Path]) -> Iterator[Obj]:
    """Raises InputError, with the file and the line."""
    return checked(manifest for path in paths for manifest in objects_in(read_path(path)))
