"""Passes a request on to a cluster's own port."""

import asyncio
from contextlib import closing, suppress

import aiohttp
from aiohttp import web
from yarl import URL

from fakecluster.runtime.credentials import Access, certificates
from schedcore.process.serving import LOOPBACK

_HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding"}
_DECODED = {"content-length", "content-encoding", "expect"}
"""These headers no longer describe a request's body once aiohttp has read it."""


async def forward(request: web.BaseRequest, access: Access, body: bytes | None = None) -> web.StreamResponse:
    """`body` replaces the request's own."""
    response = web.StreamResponse()
    try:
        if "Upgrade" in request.headers:
            await _tunnel(request, access)
        else:
            await _relay(request, access, body, response)
            return response
    except (aiohttp.ClientError, ConnectionError):
        if request.transport:  # The client sees the same broken connection that we saw.
            request.transport.abort()
    return response


async def _relay(request: web.BaseRequest, access: Access, body: bytes | None, response: web.StreamResponse) -> None:
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    async with (
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), auto_decompress=False) as session,
        session.request(
            request.method,
            URL(access.url + request.raw_path, encoded=True),
            headers=[each for each in request.headers.items() if each[0].lower() not in _HOP_BY_HOP | _DECODED],
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            data=body or await request.content.read() or None,
            allow_redirects=False,
            ssl=certificates().client,
        ) as reply,
    ):
        response.set_status(reply.status, reply.reason)
        response.headers.extend([each for each in reply.headers.items() if each[0].lower() not in _HOP_BY_HOP])
        await response.prepare(request)
        async for chunk in reply.content.iter_any():
            await response.write(chunk)


class _Upstream:
    """Takes the place of aiohttp's WebSocket parser, and passes the client's bytes on unread."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self._writer = writer

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self._writer.write(data)
        return False, b""

    def feed_eof(self) -> None:
        self._writer.close()


async def _tunnel(request: web.BaseRequest, access: Access) -> None:
    """For WebSocket and SPDY. The connection ends with this request, even if the server does not switch."""
    reader, writer = await asyncio.open_connection(LOOPBACK, access.port, ssl=certificates().client)
    assert request.transport, "the handler is cancelled when its client goes away"
    with closing(writer), closing(request.transport) as transport, suppress(ConnectionError):
        headers = request.headers.copy()
        headers["Connection"] = "Upgrade, close"
        lines = [f"{request.method} {request.raw_path} HTTP/1.1", *map(": ".join, headers.items()), "", ""]
        writer.write("\r\n".join(lines).encode(errors="surrogateescape"))
        request.protocol.set_parser(_Upstream(writer))  # type: ignore[arg-type]
        while data := await reader.read(2**16):
            transport.write(data)
            await request.writer.drain()
