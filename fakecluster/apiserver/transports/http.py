"""The API server's HTTP face: credentials, limits, the request log and faults."""

import hmac
import json
import logging
import re
from collections.abc import Iterable
from contextlib import aclosing, suppress

from aiohttp import web

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.filters.faults import Disconnect, Injector
from fakecluster.apiserver.filters.request_log import LoggedRequest, RequestLog
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.apiserver.request import Request, Response, RoutedRequest
from fakecluster.apiserver.server import ApiServer
from fakecluster.runtime.clock import Timeline
from schedcore.kube.api import JSON, ApiError
from schedcore.process.serving import read_body

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 3 * 2**20
_MAX_WARNINGS, _MAX_WARNING_LENGTH = 64, 1024
"""Python's own HTTP client gives up on a reply with over 100 headers."""
_PUBLIC = re.compile("/(healthz|livez|readyz|version/?)")
"""What a real server tells anybody."""


class HttpFront:
    def __init__(self, server: ApiServer, clock: Timeline) -> None:
        self.requests = RequestLog(server.catalog)
        self.injector = Injector(clock)
        self._server = server

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            message = await self._read(request)
        except ApiError as error:
            return _response(Response.of_error(error))
        located = self._server.locate(message)
        logged = LoggedRequest.of(message, located)
        self.requests._append(logged)
        try:
            reply = await self._serve(message, located, logged)
        except Disconnect:
            if request.transport:
                request.transport.abort()
            return web.Response()
        finally:
            logged.shed_large_body()
        if isinstance(reply, WatchStream):
            logged.code = 200
            return await self._stream(request, reply, logged)
        logged.code = reply.code
        if "Impersonate-User" in request.headers:
            reply = reply._replace(
                warnings=[*reply.warnings, not_modelled("impersonation", "you are the administrator")]
            )
        return _response(reply)

    async def _read(self, request: web.BaseRequest) -> Request:
        headers, path = request.headers, request.rel_url.raw_path
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and hmac.compare_digest(_bytes(token), self._server.token.encode())
        if not is_known and (scheme or not _PUBLIC.fullmatch(path)):
            raise ApiError(401, "Unauthorized", "Unauthorized")
        body = await read_body(request, MAX_BODY_BYTES) if request.body_exists else b""
        if body is None:
            raise ApiError(413, "RequestEntityTooLarge", f"Request entity too large: limit is {MAX_BODY_BYTES}")
        media_type = JSON if headers.get("Content-Type", JSON) in (JSON, "") else request.content_type
        accept, agent = _text(headers.get("Accept", "")), _text(headers.get("User-Agent", ""))
        return Request(
            request.method,
            path,
            request.query if request.rel_url.raw_query_string else {},
            body,
            media_type,
            accept,
            agent,
        )

    async def _serve(
        self, message: Request, located: RoutedRequest | None, logged: LoggedRequest
    ) -> Response | WatchStream:
        served = self._server.catalog.versions
        try:
            loses_reply = await self.injector.before(logged)
        except ApiError as error:
            return Response.of_error(error)
        try:
            reply = self._server.handle(message, located if self._server.catalog.versions is served else None)
        except Exception as error:
            log.exception("%s %s failed", message.method, message.path)
            reply = Response.of_error(ApiError(500, "InternalError", f"a bug in fakecluster: {error!r}"))
        if loses_reply:
            raise Disconnect
        return reply

    async def _stream(self, request: web.BaseRequest, watch: WatchStream, logged: LoggedRequest) -> web.StreamResponse:
        response = web.StreamResponse(headers=[("Content-Type", JSON), *_warning_headers(watch.request.warnings)])
        self.injector.watches[watch] = logged
        watch.cut_off = request.transport.abort if request.transport else watch.cut_off
        try:
            with suppress(ConnectionError):
                async with aclosing(watch.chunks()) as chunks:
                    async for chunk in chunks:
                        # The headers go out only now, so a client that has them can miss no change.
                        if not response.prepared:
                            await response.prepare(request)
                        if chunk:
                            await response.write(chunk)
        finally:
            self.injector.watches.pop(watch, None)
        return response


def _bytes(header: str) -> bytes:
    return header.encode(errors="replace")


def _text(header: str) -> str:
    return header if header.isascii() else _bytes(header).decode()


def _response(reply: Response) -> web.Response:
    headers = [("Content-Type", reply.media_type), *(_warning_headers(reply.warnings) if reply.warnings else ())]
    if reply.retry_after:
        headers.append(("Retry-After", str(reply.retry_after)))
    return web.Response(body=reply.body, status=reply.code, headers=headers)


def _warning_headers(warnings: Iterable[str]) -> list[tuple[str, str]]:
    """Warnings quote the client's text. JSON's escapes keep it within the header."""
    texts = list(dict.fromkeys(warnings))[:_MAX_WARNINGS]
    return [("Warning", f"299 - {json.dumps(text[:_MAX_WARNING_LENGTH])}") for text in texts]
