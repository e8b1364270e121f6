"""The Kubernetes API over HTTP. As client-go's `rest` and `tools/pager`.

client-go finds a dead connection by HTTP/2 pings, which HTTP/1.1 lacks. So each watch asks the server to end it after
a short time. A healthy server then sends something on every connection that is in use, however quiet its cluster, and
a longer silence means that the connection is dead.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

import aiohttp
import msgspec
from yarl import URL

from schedcore.kube.api import JSON, ApiError, WatchingApi, path_of
from schedcore.kube.connector import Connector
from schedcore.kube.credentials import Credential
from schedcore.kube.endpoint import Endpoint
from schedcore.kube.proxy import SOCKS
from schedcore.kube.rate_limit import RateLimiter
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource

log = logging.getLogger(__name__)

PAGE_SIZE = 500
_RETRIES = 10
_LONGEST_RETRY_AFTER = 60
_READ_ATTEMPTS = 3


class Timeouts(NamedTuple):
    """In seconds."""

    connect: float = 10
    watch: int = 30
    """The server is asked to end each watch after this long."""
    silence: float = 40
    """A connection that brings nothing for this long is dead. An API server gives up on a write after 34 s."""


class _Call(NamedTuple):
    method: str
    path: str
    query: Mapping[str, str]
    body: bytes = b""
    media_type: str = JSON


class _Broken(ApiError):
    """The connection was made, and ended before the whole answer had come."""


class HttpApi(WatchingApi):
    """Use it with `async with`, on one event loop.

    A request is sent again only if that is safe: the server has refused it and said when to come back, it has refused
    a plugin's credential, or the request is a read whose connection broke.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        user_agent: str = "schedcore",
        throttle: RateLimiter | None = None,
        timeouts: Timeouts = Timeouts(),  # noqa: B008
    ) -> None:
        self._endpoint = endpoint
        self._throttle = throttle
        self._timeouts = timeouts
        is_socks = endpoint.proxy is not None and endpoint.proxy.scheme in SOCKS
        self._http_proxy = None if is_socks else endpoint.proxy
        self._connector = Connector(endpoint.proxy if is_socks else None)
        self._headers = [("User-Agent", user_agent), ("Accept", JSON), *endpoint.impersonation]
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            timeout=aiohttp.ClientTimeout(sock_connect=timeouts.connect, sock_read=timeouts.silence),
            middlewares=[self._send_once],
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._connector.abort()
        await self._session.close()
        if self._endpoint.plugin:
            await self._endpoint.plugin.close()

    async def send(self, method: str, path: str, query: Mapping[str, str], body: bytes, media_type: str) -> bytes:
        call = _Call(method, path, query, body, media_type)
        for _ in range(_READ_ATTEMPTS - 1 if method == "GET" else 0):
            try:
                return await self._read(call)
            except _Broken as error:
                log.debug("GET %s is sent again: %s", path, error)
        return await self._read(call)

    async def watch(self, resource: Resource, revision: int, **query: str) -> AsyncGenerator[tuple[str, Obj]]:
        query |= {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": str(revision),
            "timeoutSeconds": str(self._timeouts.watch),
        }
        with self._as_api_errors():
            # The caller believes that it is current meanwhile, so retries and plugins share the one limit.
            async with asyncio.timeout(self._timeouts.silence):
                response = await self._open(_Call("GET", path_of(resource), query), longest_wait=1)
            async with response:
                rest = b""
                async for chunk in response.content.iter_any():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for event in map(msgspec.json.decode, filter(bytes.strip, lines)):
                        if event["type"] == "ERROR":
                            raise ApiError.from_status(event["object"])
                        yield event["type"], event["object"]

    async def _whole_list(self, path: str, query: Mapping[str, str]) -> Obj:
        if "limit" in query:
            return await super()._whole_list(path, query)
        paged = {**query, "limit": str(PAGE_SIZE)}
        first = page = await super()._whole_list(path, paged)
        items = list(first.get("items") or ())
        # A token fixes the revision, and the server refuses a second way of naming one.
        paged = {key: value for key, value in paged.items() if not key.startswith("resourceVersion")}
        while token := page["metadata"].get("continue"):
            try:
                page = await super()._whole_list(path, paged | {"continue": token})
            except ApiError as error:
                if error.code != 410:
                    raise
                # The revision has been compacted. A list in one piece cannot be overtaken in that way.
                return await super()._whole_list(path, query)
            items += page.get("items") or ()
        return first | {"items": items}

    async def _read(self, call: _Call) -> bytes:
        with self._as_api_errors():
            async with await self._open(call, _LONGEST_RETRY_AFTER, self._throttle) as response:
                return await response.read()

    async def _open(
        self, call: _Call, longest_wait: float, throttle: RateLimiter | None = None
    ) -> aiohttp.ClientResponse:
        """A successful response, whose body is unread. A refusal that asks for over `longest_wait` s is final."""
        plugin, retries, may_renew = self._endpoint.plugin, 0, True
        while True:
            if throttle:
                await throttle.wait()
            credential = await self._endpoint.credential()
            response = await self._request(call, credential)
            if response.status < 300:
                return response
            async with response:
                refusal = _refusal(response.status, await response.read())
            if refusal.code == 401 and plugin:
                plugin.refused(credential)
                if may_renew:
                    may_renew = False
                    continue
            wait = _retry_after(response)
            if wait is None or wait > longest_wait or retries == _RETRIES:
                raise refusal
            retries += 1
            log.debug("%s %s is sent again in %d s: %s", call.method, call.path, wait, refusal)
            await asyncio.sleep(wait)

    async def _request(self, call: _Call, credential: Credential) -> aiohttp.ClientResponse:
        headers = self._headers.copy()
        if call.body:
            headers.append(("Content-Type", call.media_type))
        if credential.authorization:
            headers.append(("Authorization", credential.authorization))
        async with asyncio.timeout(self._timeouts.silence):  # `sock_read` counts only once all has been sent.
            return await self._session.request(
                call.method,
                URL(self._endpoint.url + call.path, encoded=True).with_query(call.query),
                data=call.body or None,
                headers=headers,
                ssl=credential.tls,
                server_hostname=self._endpoint.server_name,
                proxy=self._http_proxy,
            )

    async def _send_once(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Hides a broken connection from aiohttp, which would repeat a PUT or a DELETE that may have taken effect."""
        try:
            return await handler(request)
        except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
            if request.method == "GET":
                raise
            raise self._no_answer(error) from error

    @contextmanager
    def _as_api_errors(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, OSError, ValueError, msgspec.DecodeError) as error:
            if isinstance(error, TimeoutError) and not isinstance(error, aiohttp.ConnectionTimeoutError):
                self._connector.abort()  # The others went the same way, and each would take as long to find out.
            raise self._no_answer(error) from error

    def _no_answer(self, error: Exception) -> ApiError:
        kind, cause = ApiError, str(error)
        match error:
            case TimeoutError():
                cause = "timed out"
            case aiohttp.ClientHttpProxyError():  # Its own text holds the proxy's password.
                cause = f"the proxy answered {error.status} {error.message}"
            case aiohttp.ClientConnectorError():
                pass
            case aiohttp.ClientConnectionError() | aiohttp.ClientPayloadError():
                kind = _Broken
        return kind(0, "NoAnswer", f"no answer from {self._endpoint.url}: {cause}")


def _retry_after(response: aiohttp.ClientResponse) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() and (response.status == 429 or response.status >= 500) else None


def _refusal(code: int, body: bytes) -> ApiError:
    try:
        status = msgspec.json.decode(body, type=dict)
    except (msgspec.DecodeError, UnicodeDecodeError):
        status = {}
    if isinstance(status.get("message"), str):
        return ApiError.from_status(status | {"code": code})
    return ApiError(code, "", body.decode(errors="replace").strip()[:500] or f"the server answered {code}")
