"""The real API server's one way to a Service: an HTTP CONNECT proxy that leads routed Services to loopback."""

import asyncio
import re
from contextlib import closing, suppress
from pathlib import Path

from yarl import URL

from fakecluster.runtime.routes import Routes, is_loopback, service_problem
from schedcore.errors import InputError
from schedcore.kube.api import Api, ApiError
from schedcore.model.objects import Key
from schedcore.model.resources import SERVICES
from schedcore.process.serving import LOOPBACK

CLOSED_PROXY = f"{LOOPBACK}:0"
"""The API server's HTTPS proxy. Nothing can listen there."""
_OK = b"HTTP/1.1 200 OK\r\n\r\n"
SOCKET = "no-kubelet-or-container-runs-on-this-control-plane"
_SHORT_NAME = "tunnel"
"""`SOCKET` links to it, because the whole path of a socket that is bound must be short."""


class Tunnel:
    """It listens only while there is a route. TLS passes through, so the API server checks the certificate itself."""

    def __init__(self, api: Api, folder: Path) -> None:
        self._api = api
        self._folder = folder
        self._routes = Routes()
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()

    async def route(self, service: str, target: URL) -> None:
        """Raises InputError."""
        if not is_loopback(target.host or ""):
            raise InputError(f"cannot route {service} to {target}: the real control plane dials only loopback")
        self._routes.add(service, target)
        await self._disconnect()  # The API server keeps its connections, which lead to the former target.
        if self._server is None:
            self._server = await asyncio.start_unix_server(self._accept, self._folder / _SHORT_NAME)
            (self._folder / SOCKET).symlink_to(_SHORT_NAME)

    async def clear(self) -> None:
        """Forget every route."""
        if self._server:
            self._server.close()
            (self._folder / SOCKET).unlink()
        self._server, self._routes = None, Routes()
        await self._disconnect()

    async def _disconnect(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The API server first asks for its HTTPS proxy, and then asks that for the Service by name."""
        try:
            while (address := (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()) == CLOSED_PROXY:
                writer.write(_OK)
            target = await self._target_of(address)
            answers, onward = await asyncio.open_connection(target.host, target.port)
        except (OSError, EOFError, LookupError, ApiError) as error:
            writer.write(f"HTTP/1.1 502 {error}\r\nContent-Length: 0\r\n\r\n".encode())
            return
        with closing(onward):
            writer.write(_OK)
            await asyncio.gather(_copy(reader, onward), _copy(answers, writer))

    async def _target_of(self, address: str) -> URL:
        """Raises LookupError."""
        named = re.fullmatch(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc:([0-9]+)", address)
        target = named and self._routes.of_service(named[2], named[1])
        if not (named and isinstance(target, URL)):
            raise LookupError(f"{SOCKET}, and there is no route")
        if problem := service_problem(await self._api.find(SERVICES, Key(named[2], named[1])), int(named[3])):
            raise LookupError(problem)
        return target


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with closing(sink), suppress(OSError):
        while chunk := await source.read(2**16):
            sink.write(chunk)
            await sink.drain()
