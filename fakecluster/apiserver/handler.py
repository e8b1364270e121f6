"""The handler interface, which transports call and filters wrap."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from fakecluster.apiserver.endpoints.watches import WatchStream
from fakecluster.apiserver.request import Request, Response

SPDY, STREAM_PROTOCOL = "SPDY/3.1", "X-Stream-Protocol-Version"


class TextStream(NamedTuple):
    """A 200 whose body is sent as it comes. The headers go out with the first chunk, which may be empty."""

    chunks: AsyncGenerator[bytes]
    warnings: Sequence[str]


class WebSocket(Protocol):
    async def send(self, message: bytes | str) -> None:
        """Raises ConnectionError."""

    async def receive(self) -> bytes | None:
        """The next message, or None once the client has closed."""


class Upgrade(NamedTuple):
    """A 101. The WebSocket is closed when `serve` returns."""

    protocol: str
    serve: Callable[[WebSocket], Awaitable[None]]
    is_spdy: bool = False
    """Then there is no WebSocket: `serve` sends and receives the connection's own bytes, in pieces of any size."""


Result: TypeAlias = Response | WatchStream | TextStream | Upgrade
Handler: TypeAlias = Callable[[Request], Awaitable[Result]]
"""A refusal is a Response too. The one exception that transports must handle is Disconnect."""


def code_of(result: Result) -> int:
    return result.code if isinstance(result, Response) else 101 if isinstance(result, Upgrade) else 200


class Disconnect(Exception):
    """The connection is to be closed without an answer."""
