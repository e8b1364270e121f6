"""Numbered channels in one connection. As `wsstream` and `spdy` of `k8s.io/apimachinery/pkg/util/httpstream`."""

import binascii
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Mapping

from fakecluster.apiserver.endpoints.streaming import spdy
from fakecluster.apiserver.handler import WebSocket

V4, V4_BASE64, V5 = "v4.channel.k8s.io", "v4.base64.channel.k8s.io", "v5.channel.k8s.io"
CHUNK_BYTES = 32 * 2**10
_CLOSE = 255


class Channels:
    """A message begins with its channel: a byte, or in the base64 protocols a digit."""

    def __init__(self, socket: WebSocket, protocol: str) -> None:
        self._socket = socket
        self._is_text = "base64" in protocol
        self._can_close = protocol == V5

    async def send(self, channel: int, data: bytes) -> None:
        is_text = self._is_text
        await self._socket.send(
            chr(ord("0") + channel) + b64encode(data).decode() if is_text else bytes([channel]) + data
        )

    async def messages(self) -> AsyncIterator[tuple[int, bytes | None]]:
        """Until the client leaves or sends what cannot be read. None tells that it has closed the channel."""
        while (message := await self._socket.receive()) is not None:
            if len(message) < 2:
                continue
            if self._can_close and message[0] == _CLOSE:
                yield message[1], None
            elif not self._is_text:
                yield message[0], message[1:]
            else:
                try:
                    yield message[0] - ord("0"), b64decode(message[1:], validate=True)
                except binascii.Error:
                    return


class SpdyChannels:
    """The same channels, each as a stream that the client opens and names by its type."""

    def __init__(self, socket: WebSocket) -> None:
        self._client = spdy.Connection(socket)
        self._events = self._client.events()
        self._streams: dict[int, int] = {}
        self._channels: dict[int, int] = {}

    async def accept(self, wanted: Mapping[str, int]) -> bool:
        """Wait for a stream of each type. False if the client leaves first."""
        async for event in self._events:
            if isinstance(event, spdy.Opened) and (kind := event.headers.get("streamtype", "")) in wanted:
                self._streams[wanted[kind]], self._channels[event.stream] = event.stream, wanted[kind]
                if len(self._streams) == len(wanted):
                    return True
        return False

    async def send(self, channel: int, data: bytes) -> None:
        await self._client.send(self._streams[channel], data)

    async def messages(self) -> AsyncIterator[tuple[int, bytes | None]]:
        async for event in self._events:
            channel = self._channels.get(event.stream)
            if channel is not None and isinstance(event, spdy.Data):
                yield channel, event.data
                if event.is_last:
                    yield channel, None

    async def finish(self) -> None:
        for stream in self._streams.values():
            await self._client.finish(stream)
