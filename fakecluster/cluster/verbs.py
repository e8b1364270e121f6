"""The parts of `apply`, `patch` and `delete` that follow kubectl, for any cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fakecluster.cluster.inputs import FROM_DICT
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.kube.api import JSON_PATCH, MERGE_PATCH, STRATEGIC_PATCH, Api, ApiError, group_path, path_of
from schedcore.model.objects import Key, Obj, dig, key_of
from schedcore.model.resources import Resource
from schedcore.terminal import printable

_CASCADES = ("background", "foreground", "orphan")


def in_namespace(manifest: Located, namespace: str, resource_of: Callable[[str], Resource | None]) -> Located:
    """The manifest, put in the namespace. As with `kubectl -n`, one that names another is an InputError.

    A dict in `default` is moved too, because the builders name that namespace when they are given none.
    """
    obj, own = manifest.value, key_of(manifest.value).namespace
    if own not in ("", namespace) and (own, manifest.source) != ("default", FROM_DICT):
        group = obj["apiVersion"].rpartition("/")[0]
        resource = resource_of(f"{obj['kind']}.{group}".rstrip("."))
        if resource is None or resource.namespaced:
            cause = f'{obj["kind"]} names the namespace "{own}", but is applied to "{namespace}"'
            raise manifest.nearest("metadata", "namespace").error(cause)
    return manifest.holding(obj | {"metadata": (obj.get("metadata") or {}) | {"namespace": namespace}})


async def delete(api: Api, resource: Resource, key: Key, cascade: str, grace_seconds: int | None) -> None:
    if cascade not in _CASCADES:
        raise InputError(f"cascade is one of {', '.join(_CASCADES)}, not {cascade!r}")
    options = {"propagationPolicy": cascade.title(), "gracePeriodSeconds": grace_seconds}
    with _explained(resource, key):
        await api.request("DELETE", path_of(resource, *key), options)


async def patch(api: Api, resource: Resource, key: Key, changes: Obj | list[Obj]) -> Obj:
    """What concerns `status` goes to that subresource, because the object's own path would drop it in silence."""
    of_status, others = _split(changes)
    with _explained(resource, key):
        if not (of_status and await _has_status(api, resource)):
            return await _send(api, resource, key, changes)
        if others:
            await _send(api, resource, key, of_status, "status", dryRun="All")  # A refusal must write nothing.
            await _send(api, resource, key, others)
        return await _send(api, resource, key, of_status, "status")


def _split(changes: Obj | list[Obj]) -> tuple[Any, Any]:
    """The changes to `status`, and the others."""
    if isinstance(changes, dict):
        others = {name: value for name, value in changes.items() if name != "status"}
        return {name: value for name, value in changes.items() if name not in others}, others
    of_status = [each for each in changes if f"{dig(each, 'path')}/".startswith("/status/")]
    return of_status, [each for each in changes if each not in of_status]


async def _has_status(api: Api, resource: Resource) -> bool:
    listing = await api.request("GET", group_path(resource.api_version))
    return any(entry["name"] == f"{resource.plural}/status" for entry in listing["resources"])


async def _send(api: Api, resource: Resource, key: Key, changes: Any, subresource: str = "", **query: str) -> Obj:
    form = JSON_PATCH if isinstance(changes, list) else STRATEGIC_PATCH
    try:
        return await api.patch(resource, key, changes, subresource, form, fieldValidation="Strict", **query)
    except ApiError as error:
        if error.code != 415:  # Custom resources take no strategic patch.
            raise
    return await api.patch(resource, key, changes, subresource, MERGE_PATCH, fieldValidation="Strict", **query)


@contextmanager
def _explained(resource: Resource, key: Key) -> Iterator[None]:
    """Raises LookupError for a missing object, as `get` does, and InputError for a refusal, as `apply` does."""
    if not key.name:  # The request would go to the whole collection.
        raise InputError(f"give the name of the {resource.kind}")
    try:
        yield
    except ApiError as error:
        if error.code == 404:
            raise LookupError(f"{resource.kind} {key} not found") from None
        raise InputError(printable(f"{resource.kind} {key}: {error.message}")) from None
