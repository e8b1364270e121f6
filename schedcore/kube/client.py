"""The Kubernetes API over HTTP."""

import asyncio
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Self, cast
from weakref import WeakSet

import aiohttp
import msgspec
from aiohttp.client_proto import ResponseHandler
from yarl import URL

from schedcore.kube.api import JSON, ApiError, WatchingApi, path_of
from schedcore.kube.endpoint import Endpoint
from schedcore.kube.rate_limit import RateLimiter
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource

_REQUEST_SECONDS = 60
_WATCH_SECONDS = 300
_RETRIES = 10


class _Connector(aiohttp.TCPConnector):
    """Remembers its transports. A cancelled request closes one gracefully, which can outlast the event loop."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        super().__init__(ssl=tls)
        self.transports: WeakSet[asyncio.Transport] = WeakSet()
        # A request that is cancelled as its handshake ends never gets its connection. Only the protocol sees that one.
        self._factory = cast("partial[ResponseHandler]", partial(_Protocol, self.transports))


class _Protocol(ResponseHandler):
    def __init__(self, transports: WeakSet[asyncio.Transport]) -> None:
        super().__init__(asyncio.get_running_loop())
        self._transports = transports

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._transports.add(cast("asyncio.Transport", transport))


class HttpApi(WatchingApi):
    """Use it with `async with`, on one event loop."""

    def __init__(self, endpoint: Endpoint, user_agent: str = "schedcore", throttle: RateLimiter | None = None) -> None:
        self._endpoint = endpoint
        self._throttle = throttle
        self._connector = _Connector(endpoint.tls)
        headers = {"User-Agent": user_agent, "Accept": JSON}
        self._session = aiohttp.ClientSession(connector=self._connector, headers=headers)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        for transport in list(self._connector.transports):
            transport.abort()
        await self._session.close()

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        if self._throttle:
            await self._throttle.wait()
        async with self._open(method, path, query, body, media_type, _REQUEST_SECONDS) as response:
            return await response.read()

    async def watch(self, resource: Resource, revision: int, **query: str) -> AsyncGenerator[tuple[str, Obj]]:
        query |= {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": str(revision),
            "timeoutSeconds": str(_WATCH_SECONDS),
        }
        seconds = _WATCH_SECONDS + _REQUEST_SECONDS
        async with self._open("GET", path_of(resource), query, b"", JSON, seconds) as response:
            rest = b""
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                for event in map(msgspec.json.decode, lines):
                    if event["type"] == "ERROR":
                        raise ApiError.from_status(event["object"])
                    yield event["type"], event["object"]

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str, seconds: float
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        endpoint = self._endpoint
        headers = {"Content-Type": media_type} if body else {}
        if authorization := endpoint.authorization():
            headers["Authorization"] = authorization
        try:
            for retries_left in range(_RETRIES, -1, -1):
                async with self._session.request(
                    method,
                    URL(endpoint.url + path, encoded=True).with_query(query),
                    data=body or None,
                    headers=headers,
                    timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=10),
                    server_hostname=endpoint.server_name,
                    proxy=endpoint.proxy,
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    refusal = _refusal(response.status, await response.read())
                wait = response.headers.get("Retry-After", "")
                if not (retries_left and wait.isdecimal() and (refusal.code == 429 or refusal.code >= 500)):
                    raise refusal
                await asyncio.sleep(int(wait))
        except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
            raise ApiError(0, "NoAnswer", f"no answer from {endpoint.url}: {str(error) or 'timed out'}") from error


def _refusal(code: int, body: bytes) -> ApiError:
    try:
        return ApiError.from_status({**msgspec.json.decode(body, type=dict), "code": code})
    except msgspec.DecodeError:
        return ApiError(code, "", body.decode(errors="replace").strip()[:500])
