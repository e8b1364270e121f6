"""Takes a connection over from the HTTP server, for a protocol that aiohttp does not speak. As Go's `http.Hijacker`."""

import asyncio

_CHUNK_BYTES = 2**16


class Hijacked(asyncio.StreamReaderProtocol):
    """The connection as plain bytes. The HTTP server still hears of its end, so that it can clean up."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._reader = asyncio.StreamReader()
        super().__init__(self._reader)
        self._http = transport.get_protocol()
        transport.set_protocol(self)
        self.connection_made(transport)
        self._writer = asyncio.StreamWriter(transport, self, self._reader, asyncio.get_running_loop())

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(None)
        self._http.connection_lost(error)

    async def send(self, message: bytes | str) -> None:
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(message.encode() if isinstance(message, str) else message)
        await self._writer.drain()

    async def receive(self) -> bytes | None:
        return await self._reader.read(_CHUNK_BYTES) or None

    def close(self) -> None:
        self._writer.close()
