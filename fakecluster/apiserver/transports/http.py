"""Serves a handler over HTTP."""

import json
from collections.abc import Iterable
from contextlib import aclosing, suppress

from aiohttp import web

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.handler import Disconnect, Handler
from fakecluster.apiserver.request import MAX_BODY_BYTES, Request, Response
from schedcore.kube.api import JSON
from schedcore.process.serving import read_body

_MAX_WARNINGS, _MAX_WARNING_LENGTH = 64, 1024
"""Python's own HTTP client gives up on a response with over 100 headers."""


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
        return await _stream(request, result) if isinstance(result, WatchStream) else _response(result)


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


async def _stream(request: web.BaseRequest, watch: WatchStream) -> web.StreamResponse:
    response = web.StreamResponse(headers=[("Content-Type", JSON), *_warning_headers(watch.request.warnings)])
    watch.cut_off = request.transport.abort if request.transport else watch.cut_off
    with suppress(ConnectionError):
        async with aclosing(watch.chunks()) as chunks:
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
    """A warning may quote the client's text, so it is escaped as a JSON string to keep it within the header."""
    texts = list(dict.fromkeys(warnings))[:_MAX_WARNINGS]
    return [("Warning", f"299 - {json.dumps(text[:_MAX_WARNING_LENGTH])}") for text in texts]
