"""The API server's HTTP face."""

import hmac
import json
from contextlib import aclosing, suppress

from aiohttp import web

from fakecluster.api.request import Message
from fakecluster.api.server import ApiServer
from fakecluster.api.watches import Watch
from schedcore.kube.api import JSON, ApiError
from schedcore.serving import json_response, read_body

MAX_BODY_BYTES = 3 * 2**20
_MAX_WARNINGS, _MAX_WARNING_LENGTH = 32, 1024


class HttpFront:
    def __init__(self, server: ApiServer) -> None:
        self._server = server
        self._token = server.token.encode()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(token.encode(errors="replace"), self._token):
                raise ApiError(401, "Unauthorized", "Unauthorized")
            body = await read_body(request, MAX_BODY_BYTES)
            if body is None:
                raise ApiError(413, "RequestEntityTooLarge", f"Request entity too large: limit is {MAX_BODY_BYTES}")
            media_type = request.content_type if "Content-Type" in request.headers else JSON
        except ApiError as error:
            return json_response(error.to_status(), error.code)
        accept, agent = request.headers.get("Accept", ""), request.headers.get("User-Agent", "")
        path = request.rel_url.raw_path
        reply = self._server.handle(Message(request.method, path, request.query, body, media_type, accept, agent))
        if isinstance(reply, Watch):
            return await _stream(request, reply)
        # Warnings quote field names, which are the client's text. JSON escapes keep them within the header.
        warnings = [("Warning", f"299 - {json.dumps(w[:_MAX_WARNING_LENGTH])}") for w in reply.warnings[:_MAX_WARNINGS]]
        return web.Response(body=reply.body, status=reply.code, content_type=reply.media_type, headers=warnings)


async def _stream(request: web.BaseRequest, watch: Watch) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": JSON})
    with suppress(ConnectionError):
        async with aclosing(watch.chunks()) as chunks:
            async for chunk in chunks:
                # The headers go out only now, so a client that has them can miss no change.
                if not response.prepared:
                    await response.prepare(request)
                if chunk:
                    await response.write(chunk)
    return response
