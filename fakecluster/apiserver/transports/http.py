"""Serves a handler over HTTP."""

import json
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, closing, suppress

from aiohttp import WSMsgType, web

from fakecluster.apiserver.handler import SPDY, STREAM_PROTOCOL, Disconnect, Handler, TextStream, Upgrade
from fakecluster.apiserver.request import MAX_BODY_BYTES, Request, Response
from fakecluster.apiserver.transports.hijack import Hijacked
from schedcore.kube.api import JSON
from schedcore.process.serving import read_body

_MAX_WARNINGS, _MAX_WARNING_LENGTH = 64, 4096
"""Python's own HTTP client gives up on a response with over 100 headers."""
_MAX_MESSAGE_BYTES = 32 * 2**20
"""The limit of Go's `x/net/websocket`. The official client sends all that it is given for stdin as one message."""


class HttpTransport:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        body = await read_body(request, MAX_BODY_BYTES) if request.body_exists else b""
        try:
            result = await self._handler(_request(request, body))
        except Disconnect:
            if request.transport:
                request.transport.abort()
            return web.Response()
        if isinstance(result, Response):
            return _response(result)
        if isinstance(result, Upgrade):
            return await (_upgrade_to_spdy if result.is_spdy else _upgrade_to_websocket)(request, result)
        if isinstance(result, TextStream):
            return await _stream(request, result.chunks, "text/plain", result.warnings)
        result.cut_off = request.transport.abort if request.transport else result.cut_off
        return await _stream(request, result.chunks(), JSON, result.request.warnings)


class _WebSocket:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket

    async def send(self, message: bytes | str) -> None:
        await (self._socket.send_str(message) if isinstance(message, str) else self._socket.send_bytes(message))

    async def receive(self) -> bytes | None:
        message = await self._socket.receive()
        if message.type is WSMsgType.TEXT:
            return str(message.data).encode()
        return message.data if message.type is WSMsgType.BINARY else None


async def _upgrade_to_websocket(request: web.BaseRequest, upgrade: Upgrade) -> web.StreamResponse:
    socket = web.WebSocketResponse(protocols=[upgrade.protocol], compress=False, max_msg_size=_MAX_MESSAGE_BYTES)
    try:
        await socket.prepare(request)
        await upgrade.serve(_WebSocket(socket))
        await socket.close()
    except* ConnectionError:
        pass
    return socket


async def _upgrade_to_spdy(request: web.BaseRequest, upgrade: Upgrade) -> web.StreamResponse:
    headers = {"Connection": "Upgrade", "Upgrade": SPDY, STREAM_PROTOCOL: upgrade.protocol}
    response = web.StreamResponse(status=101, headers=headers)
    try:
        if request.transport:
            with closing(Hijacked(request.transport)) as connection:
                await response.prepare(request)
                await upgrade.serve(connection)
    except* ConnectionError:
        pass
    return response


def _request(request: web.BaseRequest, body: bytes | None) -> Request:
    headers, url = request.headers, request.rel_url
    media_type = JSON if headers.get("Content-Type", JSON) in (JSON, "") else request.content_type
    accept, agent = _text(headers.get("Accept", "")), _text(headers.get("User-Agent", ""))
    query = request.query if url.raw_query_string else {}
    return Request(
        request.method,
        url.raw_path,
        query,
        body or b"",
        media_type,
        accept,
        agent,
        headers,
        is_too_large=body is None,
        certificate=_certificate(request),
    )


def _certificate(request: web.BaseRequest) -> bytes:
    is_shown = request.get_extra_info("peercert")
    return request.get_extra_info("ssl_object").getpeercert(binary_form=True) if is_shown else b""


async def _stream(
    request: web.BaseRequest, chunks: AsyncGenerator[bytes], media_type: str, warnings: Iterable[str]
) -> web.StreamResponse:
    response = web.StreamResponse(headers=[("Content-Type", media_type), *_warning_headers(warnings)])
    with suppress(ConnectionError):
        async with aclosing(chunks):
            async for chunk in chunks:
                # The headers go out only now, so a client that has them can miss no change.
                if not response.prepared:
                    await response.prepare(request)
                if chunk:
                    await response.write(chunk)
    return response


def _text(header: str) -> str:
    return header if header.isascii() else header.encode(errors="replace").decode()


def _response(response: Response) -> web.Response:
    headers = [("Content-Type", response.media_type)]
    if response.warnings:
        headers += _warning_headers(response.warnings)
    if response.retry_after:
        headers.append(("Retry-After", str(response.retry_after)))
    return web.Response(body=response.body, status=response.code, headers=headers)


def _warning_headers(warnings: Iterable[str]) -> list[tuple[str, str]]:
    """A warning may quote the client's text, so control characters are escaped to keep it within the header."""
    texts = list(dict.fromkeys(warnings))[:_MAX_WARNINGS]
    return [
        ("Warning", f"299 - {json.dumps(text[:_MAX_WARNING_LENGTH], ensure_ascii=not text.isprintable())}")
        for text in texts
    ]
