"""Calls a handler directly, with no socket."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace

import msgspec

from fakecluster.apiserver.auth.components import user_of
from fakecluster.apiserver.auth.users import ANONYMOUS, UserInfo
from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.handler import Disconnect, Handler, Result
from fakecluster.apiserver.request import Request, Response
from schedcore.kube.api import JSON, ApiError, WatchingApi, path_of
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


@dataclass(frozen=True)
class InProcessApi(WatchingApi):
    """Use it on the cluster's event loop.

    A client is given the filtered handler and `headers` with its token, and is treated as it would be over HTTP.
    The cluster's own components are given the server's handler and their `user`, and so skip the filters.
    """

    handler: Handler
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    user: UserInfo = ANONYMOUS
    agent: str = "fakecluster"

    def named(self, program: str) -> "InProcessApi":
        return replace(self, agent=program, user=user_of(program) or self.user)

    async def exchange(self, request: Request) -> Result:
        """Raises ApiError with code 0 where an HTTP client would lose its connection."""
        try:
            return await self.handler(request)
        except Disconnect:
            raise ApiError(0, "NoAnswer", "no answer from the API server: it closed the connection") from None

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        result = await self.exchange(
            Request(method, path, query, body, media_type, "", self.agent, self.headers, self.user)
        )
        assert isinstance(result, Response), "a watch goes through `watch`"
        if result.code >= 300:
            raise _error(result)
        return result.body

    async def watch(self, resource: Resource, revision: int, **query: str) -> AsyncGenerator[tuple[str, Obj]]:
        query |= {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": str(revision)}
        result = await self.exchange(
            Request("GET", path_of(resource), query, b"", JSON, "", self.agent, self.headers, self.user)
        )
        if not isinstance(result, WatchStream):
            assert isinstance(result, Response)
            raise _error(result)
        async with aclosing(result.chunks()) as chunks:
            async for chunk in chunks:
                for event in map(msgspec.json.decode, chunk.splitlines()):
                    if event["type"] == "ERROR":
                        raise ApiError.from_status(event["object"])
                    yield event["type"], event["object"]


def _error(response: Response) -> ApiError:
    return ApiError.from_status(msgspec.json.decode(response.body))
