"""A kind cluster as a scenario sees it: in its own terms, with only its own nodes and pods."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from conformance.targets.kind.translation import Translation
from conformance.targets.kind.workers import Workers, is_systems
from conformance.targets.target import Cluster
from schedcore.kube.api import Api, ApiError, path_of
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import NODES, PODS

_NODES = path_of(NODES)


@dataclass(frozen=True)
class Translated(Cluster):
    translation: Translation
    workers: Workers

    @property
    def seen(self) -> Api:
        return _TranslatedApi(self)

    def outward(self, value: Any) -> Any:
        return self.translation.outward(value)

    def inward(self, text: bytes) -> bytes:
        try:
            return self.translation.renamed(msgspec.json.encode(self.translation.inward(msgspec.json.decode(text))))
        except (ValueError, RecursionError, TypeError, KeyError):  # A subject's nonsense is shown as it came.
            return text


class _TranslatedApi(Api):
    def __init__(self, cluster: Translated) -> None:
        self._cluster = cluster
        self._api, self._translation, self._workers = cluster.api, cluster.translation, cluster.workers

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        segments = path.split("/")
        path = "/".join(
            each if before == "namespaces" or index < 4 else self._translation.workers.get(each, each)
            for index, (before, each) in enumerate(zip(["", *segments], segments, strict=False))
        )
        sent = self._translation.outward(msgspec.json.decode(body)) if body else None
        try:
            if path.startswith(_NODES) and (path != _NODES or method != "GET"):
                reply = await self._on_node(method, path.removeprefix(_NODES), sent, media_type)
            else:
                reply = await self._api.request(method, path, sent, media_type, **query)
        except ApiError as error:
            message = self._translation.renamed(error.message.encode()).decode()
            raise ApiError(error.code, error.reason, message, error.details) from None
        if reply.get("kind") == "NodeList":
            reply["items"] = [node for node in reply["items"] if name_of(node) in self._workers.in_use]
        elif reply.get("items"):
            reply["items"] = [item for item in reply["items"] if not is_systems(item)]
        return self._cluster.inward(msgspec.json.encode(reply))

    async def _on_node(self, method: str, rest: str, sent: Any, media_type: str) -> Obj:
        """Creating a node assigns a worker, and deleting it parks the worker. The status is left to the kubelet."""
        if method == "POST":
            return await self._workers.assign(sent)
        name, _, subresource = rest.strip("/").partition("/")
        if name not in self._workers.in_use:
            raise ApiError(404, "NotFound", f'nodes "{name}" not found')
        if method == "DELETE":
            parked = await self._workers.park(name)
            residents = await self._api.list(PODS, fieldSelector=f"spec.nodeName={name}")
            await asyncio.gather(*(self._api.delete(PODS, pod) for pod in residents if not is_systems(pod)))
            return parked
        if method == "PATCH" and not subresource:
            return await self._api.patch(NODES, Key("", name), sent, form=media_type)
        return await self._api.get(NODES, Key("", name))
