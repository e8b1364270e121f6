"""A fixed address for the extender.

A scheduler is configured before the extender of a scenario exists, and a real one outlives many of them.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple, TypeVar

import aiohttp
from aiohttp import web

from conformance.settings import Dialect
from conformance.subjects.subject import Misbehaved
from schedcore.extender.messages import BadMessage
from schedcore.kube.api import JSON
from schedcore.model.objects import Obj
from schedcore.process.serving import LOOPBACK, serve

NO_ANSWER = 502
ANSWERS, HANGS = "the extender answers {} with status 200", "the extender did not answer within"
_MAX_REPLY_BYTES = 128 * 2**20
_MOST_KEPT, _MOST_KEPT_BYTES = 1000, 2**17
_Reply = TypeVar("_Reply")


class Exchange(NamedTuple):
    at: float
    verb: str
    request: bytes
    status: int
    reply: bytes


class Relay:
    def __init__(self, session: aiohttp.ClientSession, dialect: Dialect) -> None:
        self._session = session
        self.dialect = dialect
        self.seconds = dialect.seconds
        """How long a call may take."""
        self._url = ""
        self._port = 0
        self.held = asyncio.Lock()
        """While somebody has this, the scheduler's calls wait."""
        self.exchanges: deque[Exchange] = deque(maxlen=_MOST_KEPT)
        """The latest calls, for the timeline of a failure."""

    @classmethod
    @asynccontextmanager
    async def start(cls, dialect: Dialect) -> AsyncIterator["Relay"]:
        # Each scenario's extender is new, and may get the port of an earlier one, so connections are not kept.
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(connector=connector) as session:
            relay = cls(session, dialect)
            async with serve(relay._handle) as relay._port:
                yield relay

    def scheduler_config(self) -> Obj:
        extender = {
            "urlPrefix": f"http://{LOOPBACK}:{self._port}",
            **{f"{verb}Verb": verb for verb in self.dialect.verbs},
            "weight": 1,
            "nodeCacheCapable": self.dialect.by_name,
            "httpTimeout": f"{self.dialect.seconds + 1:.3f}s",
        }
        # Above 100 nodes the scheduler would otherwise offer only a sample, and a scenario's outcome would be luck.
        return {"extenders": [extender], "percentageOfNodesToScore": 100} if self.dialect.verbs else {}

    @contextmanager
    def to(self, url: str) -> Iterator[None]:
        self._url = url.rstrip("/")
        self.exchanges.clear()
        try:
            yield
        finally:
            self._url = ""

    async def ask(self, verb: str, request: bytes, read: Callable[[bytes], _Reply]) -> _Reply:
        """What `read` makes of the extender's reply. Raises Misbehaved."""
        status, body = await self.call(verb, request)
        text = body[:300].decode(errors="replace")
        if status != 200:
            found = text if status == NO_ANSWER else f"status {status}: {text}"
            raise Misbehaved(ANSWERS.format(verb), found)
        try:
            return read(body)
        except BadMessage as error:
            raise Misbehaved(f"a well-formed {verb} reply", f"{error}: {text}") from None

    async def call(self, verb: str, body: bytes) -> tuple[int, bytes]:
        """The status and body of the extender's reply, or NO_ANSWER and why."""
        at = time.monotonic()
        status, reply = await self._forward(verb, body)
        self.exchanges.append(Exchange(at, verb, body[:_MOST_KEPT_BYTES], status, reply[:_MOST_KEPT_BYTES]))
        return status, reply

    async def _forward(self, verb: str, body: bytes) -> tuple[int, bytes]:
        if not (self._url and verb in self.dialect.verbs):
            return NO_ANSWER, b"no extender is running"
        url, headers = f"{self._url}/{self.dialect.verbs[verb]}", {"Content-Type": JSON}
        timeout = aiohttp.ClientTimeout(self.seconds, ceil_threshold=float("inf"))
        try:
            call = self._session.post(url, data=body, headers=headers, allow_redirects=False, timeout=timeout)
            async with call as response:
                reply = bytearray()
                async for chunk in response.content.iter_any():
                    reply += chunk
                    if len(reply) > _MAX_REPLY_BYTES:
                        return NO_ANSWER, b"the extender's reply is over %d MiB" % (_MAX_REPLY_BYTES >> 20)
                return response.status, bytes(reply)
        except TimeoutError:
            return NO_ANSWER, f"{HANGS} {self.seconds:g} s".encode()
        except aiohttp.ClientError as error:
            return NO_ANSWER, f"the extender did not answer: {error}".encode(errors="replace")

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        async with self.held:
            pass
        status, body = await self.call(request.path.strip("/"), await request.content.read())
        return web.Response(status=status, body=body, content_type=JSON)
