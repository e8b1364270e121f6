"""An HTTP server that starts and stops at once."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
from aiohttp import web

from schedcore.errors import InputError

LOOPBACK = "127.0.0.1"

RequestHandler: TypeAlias = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def serve(
    handler: RequestHandler, host: str = LOOPBACK, port: int = 0, tls: ssl.SSLContext | None = None
) -> AsyncIterator[int]:
    """Serve inside the block, which is given the port. A handler is cancelled when its client goes away."""
    server = web.Server(handler, handler_cancellation=True, access_log=None)
    try:
        listener = await asyncio.get_running_loop().create_server(server, host, port, ssl=tls, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
        raise InputError(f"cannot listen on {host}:{port}: {cause}") from None
    try:
        yield listener.sockets[0].getsockname()[1]
    finally:
        listener.close()
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await server.shutdown(timeout=1)


def server_tls(certificate: Path | None, key: Path | None, client_ca: Path | None) -> ssl.SSLContext | None:
    """None if no file is given. With `client_ca`, a client must show a certificate of that authority."""
    if not (certificate or key or client_ca):
        return None
    if not (certificate and key):
        raise InputError("TLS needs both a certificate file and a key file")
    tls, reading = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), f"{certificate} and {key}"
    try:
        tls.load_cert_chain(certificate, key, password="")
        if client_ca:
            tls.verify_mode, reading = ssl.CERT_REQUIRED, str(client_ca)
            tls.load_verify_locations(client_ca)
    except OSError as error:
        raise InputError(f"{reading}: not usable for TLS: {error.strerror or error}") from None
    return tls


async def read_body(request: web.BaseRequest, limit: int) -> bytes | None:
    """The body, or None as soon as it is known to be over `limit` bytes."""
    if (request.content_length or 0) > limit:
        return None
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    chunks, size = [], 0
    while chunk := await request.content.readany():
        chunks.append(chunk)
        size += len(chunk)
        if size > limit:
            return None
    return b"".join(chunks)


def json_response(value: Any, status: int = 200) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), status=status, content_type="application/json")
