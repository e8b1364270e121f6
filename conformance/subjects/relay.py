"""A fixed address for the extender.

A scheduler is configured before the extender of a scenario exists, and a real one outlives many of them.
"""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

import aiohttp
from aiohttp import web

from schedcore.kube.api import JSON
from schedcore.model.objects import Obj
from schedcore.serving import LOOPBACK, serve

_SECONDS = 20


class Relay:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session
        self._urls: Mapping[str, str] = {}
        self._port = 0

    @classmethod
    @asynccontextmanager
    async def start(cls) -> AsyncIterator["Relay"]:
        # Each scenario's extender is new, and may get the port of an earlier one, so connections are not kept.
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(_SECONDS)) as session:
            relay = cls(session)
            async with serve(relay._handle) as relay._port:
                yield relay

    def scheduler_config(self) -> Obj:
        verbs = {f"{verb}Verb": verb for verb in ("filter", "prioritize", "preempt", "bind")}
        url = f"http://{LOOPBACK}:{self._port}"
        return {"extenders": [{"urlPrefix": url, **verbs, "weight": 1, "httpTimeout": f"{_SECONDS}s"}]}

    @contextmanager
    def to(self, urls: Mapping[str, str]) -> Iterator[None]:
        self._urls = urls
        try:
            yield
        finally:
            self._urls = {}

    async def call(self, verb: str, body: bytes) -> tuple[int, bytes]:
        """The status and body of the extender's reply. Status 502 means that there was none."""
        if verb not in self._urls:
            return 502, b"no extender is running"
        try:
            async with self._session.post(self._urls[verb], data=body, headers={"Content-Type": JSON}) as response:
                return response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            return 502, f"the extender did not answer: {str(error) or 'timed out'}".encode()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        status, body = await self.call(request.path.strip("/"), await request.content.read())
        return web.Response(status=status, body=body, content_type=JSON)
