"""The verbs of the Kubernetes API, over any transport."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import msgspec

from schedcore.model.objects import Key, Obj, key_of, uid_of
from schedcore.model.resources import PODS, Resource

JSON = "application/json"
JSON_PATCH = "application/json-patch+json"
MERGE_PATCH = "application/merge-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
_is_plain = re.compile(r"[\w.-]+", re.ASCII).fullmatch


class ApiError(Exception):
    """A request that an API server refused. Code 0 means that no answer came, so its effect is unknown."""

    def __init__(self, code: int, reason: str, message: str, details: Obj | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.message = message
        self.details = details

    @classmethod
    def from_status(cls, status: Obj) -> "ApiError":
        return cls(
            status.get("code", 500),
            status.get("reason", ""),
            status.get("message", ""),
            status.get("details"),
        )

    def to_status(self) -> Obj:
        status = {
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": self.message,
        }
        optional = {"reason": self.reason or None, "details": self.details}
        return status | {key: value for key, value in optional.items() if value is not None} | {"code": self.code}

    @property
    def is_stale(self) -> bool:
        """Whether the request lost a race, and should be planned again from fresh objects."""
        return self.code in (404, 409)


@lru_cache(maxsize=256)
def group_path(api_version: str) -> str:
    return f"/apis/{quote(api_version)}" if "/" in api_version else f"/api/{quote(api_version)}"


def path_of(resource: Resource, namespace: str = "", name: str = "", subresource: str = "") -> str:
    scope = ("namespaces", namespace) if resource.namespaced and namespace else ()
    segments = (*scope, resource.plural, name, subresource)
    return "/".join(
        [group_path(resource.api_version), *(s if _is_plain(s) else quote(s, safe="") for s in segments if s)]
    )


class Api(ABC):
    """Every method raises ApiError when the request fails."""

    @abstractmethod
    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        """Make one request and return the body of a successful reply."""

    def named(self, program: str) -> "Api":
        """The same server, with writes counted as this program's where that can be chosen."""
        return self

    async def request(self, method: str, path: str, body: Any = None, media_type: str = JSON, **query: str) -> Obj:
        data = b"" if body is None else msgspec.json.encode(body)
        try:
            reply: Obj = msgspec.json.decode(await self.send(method, path, query, data, media_type))
        except msgspec.DecodeError as error:
            raise ApiError(0, "NoAnswer", f"the reply to {method} {path} is not an API server's: {error}") from None
        return reply

    async def get(self, resource: Resource, key: Key) -> Obj:
        return await self.request("GET", path_of(resource, *key))

    async def find(self, resource: Resource, key: Key) -> Obj | None:
        """Like `get`, but None if there is no such object."""
        try:
            return await self.get(resource, key)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    async def snapshot(self, resource: Resource, namespace: str = "", **query: str) -> tuple[list[Obj], int]:
        """The objects, and the revision at which they were listed."""
        reply = await self._whole_list(path_of(resource, namespace), query)
        revision = int(reply["metadata"].get("resourceVersion") or 0)
        return [resource.typed(item) for item in reply.get("items") or ()], revision

    async def _whole_list(self, path: str, query: Mapping[str, str]) -> Obj:
        """A transport may override this to fetch the list in pages."""
        return await self.request("GET", path, None, JSON, **query)

    async def list(self, resource: Resource, namespace: str = "", **query: str) -> list[Obj]:
        return (await self.snapshot(resource, namespace, **query))[0]

    async def create(self, resource: Resource, obj: Obj, **query: str) -> Obj:
        return await self.request("POST", path_of(resource, key_of(obj).namespace), obj, JSON, **query)

    async def update(self, resource: Resource, obj: Obj, subresource: str = "") -> Obj:
        return await self.request("PUT", path_of(resource, *key_of(obj), subresource), obj)

    async def patch(
        self,
        resource: Resource,
        key: Key,
        patch: Any,
        subresource: str = "",
        form: str = MERGE_PATCH,
        **query: str,
    ) -> Obj:
        return await self.request("PATCH", path_of(resource, *key, subresource), patch, form, **query)

    async def delete(self, resource: Resource, obj: Obj, **options: Any) -> Obj:
        """Delete `obj`, and never a later object of the same name."""
        if uid := uid_of(obj):
            options["preconditions"] = {"uid": uid}
        return await self.request("DELETE", path_of(resource, *key_of(obj)), options)

    async def bind(
        self, pod: Obj, node: str, annotations: Mapping[str, str] | None = None, if_unchanged: bool = False
    ) -> None:
        """Place the pod. The server copies the annotations to it in the same write."""
        key = key_of(pod)
        preconditions = {
            "uid": uid_of(pod),
            "resourceVersion": pod["metadata"]["resourceVersion"] if if_unchanged else "",
        }
        binding = {
            "apiVersion": "v1",
            "kind": "Binding",
            "metadata": {**key._asdict(), **preconditions, "annotations": annotations or {}},
            "target": {"kind": "Node", "name": node},
        }
        await self.request("POST", path_of(PODS, *key, "binding"), binding)


class WatchingApi(Api):
    """An `Api` that can also follow changes, as informers need."""

    @abstractmethod
    def watch(self, resource: Resource, revision: int, **query: str) -> AsyncGenerator[tuple[str, Obj]]:
        """The type and object of each event after `revision`, until the server ends the watch.

        It raises ApiError for an ERROR event, and when the server is lost or falls silent.
        """
