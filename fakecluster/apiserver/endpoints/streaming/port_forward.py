"""The `portforward` subresource. As `k8s.io/kubelet/pkg/cri/streaming/portforward`."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from fakecluster import errors
from fakecluster.apiserver.endpoints.streaming import containers, spdy, upgrades
from fakecluster.apiserver.endpoints.streaming.channels import CHUNK_BYTES, V4, V4_BASE64, Channels
from fakecluster.apiserver.handler import SPDY, Result, Upgrade, WebSocket
from fakecluster.apiserver.registry.generic import Registry
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.kubelet.answers import Answers
from schedcore.model import pods
from schedcore.model.objects import Obj, dig, key_of, uid_of
from schedcore.process.serving import LOOPBACK

log = logging.getLogger(__name__)

_OVER_SPDY = "portforward.k8s.io"
_TUNNELLED_SPDY = f"{SPDY}+{_OVER_SPDY}"
_MAX_PORTS = 127
"""Each takes two channels, whose number is one byte."""


async def connect(answers: Answers, registry: Registry, request: RoutedRequest) -> Result:
    ports = [_port(text) for name, value in request.query.items() if name == "ports" for text in value.split(",")]
    pod = await upgrades.admitted_pod(registry, request, {"ports": ports})
    upgrades.check_reachable(registry, request, pod)
    is_direct = upgrades.asks_for_spdy(request.raw, _OVER_SPDY)
    protocol = _OVER_SPDY if is_direct else upgrades.negotiate(request.raw, (_TUNNELLED_SPDY, V4, V4_BASE64, ""))
    is_spdy = protocol in (_OVER_SPDY, _TUNNELLED_SPDY)
    if not (is_spdy or ports):
        return upgrades.kubelet_refusal(400, 'query parameter "port" is required')
    if 0 in ports:
        return upgrades.kubelet_refusal(400, 'port "0" must be > 0')
    if len(ports) > _MAX_PORTS:
        raise errors.not_modelled(f"more than {_MAX_PORTS} ports in one request")
    if not _has_network(pod):
        return upgrades.kubelet_refusal(500, f'pod not found ("{request.key.name}_{request.key.namespace}")')

    async def serve(socket: WebSocket) -> None:
        with closing(_Connections(answers, pod)) as connections:
            await upgrades.first_of(
                _over_spdy(connections, spdy.Connection(socket))
                if is_spdy
                else _over_channels(connections, Channels(socket, protocol), ports),
                containers.wait_while(registry.store, pod, _has_network),
            )

    return Upgrade(protocol, serve, is_spdy=is_direct)


def _has_network(pod: Obj) -> bool:
    return bool(dig(pod, "status", "podIP")) and not pods.is_finished(pod)


def _port(text: str) -> int:
    is_number = text.isascii() and text.isdigit()
    if is_number and len(text) < 20 and int(text) < 2**16:
        return int(text)
    why = "value out of range" if is_number else "invalid syntax"
    raise errors.bad_request(f'cannot convert to []int32: strconv.ParseUint: parsing "{text}": {why}')


class _Connections:
    """The local connections of one request, each under the number of its channel or stream."""

    def __init__(self, answers: Answers, pod: Obj) -> None:
        self._answers = answers
        self._pod = pod
        self._open: dict[int, tuple[asyncio.StreamReader, asyncio.StreamWriter]] = {}

    async def open(self, number: int, port: int) -> bytes:
        """The text for the error channel, which is empty if it worked."""
        namespace, name = key = key_of(self._pod)
        local = self._answers.find(port, self._pod, list(pods.containers_in(self._pod["spec"])))
        cause = (
            "fakecluster runs no container, and nothing listens there. Lead the port to a local one with "
            f"cluster.kubelet.pod({name!r}, {namespace!r}).forward_port({port}, to=LOCAL_PORT)"
        )
        if local:
            try:
                self._open[number] = await asyncio.open_connection(LOOPBACK, local)
                return b""
            except OSError as error:
                cause = f"dial tcp4 {LOOPBACK}:{local}: connect: {os.strerror(error.errno or 0).lower()}"
        log.warning("port %d of pod %s cannot be forwarded: %s", port, key, cause)  # Some clients show nothing.
        return f"error forwarding port {port} to pod {name}_{namespace}, uid {uid_of(self._pod)}: {cause}".encode()

    async def copy(self, number: int, send: Callable[[int, bytes], Awaitable[None]]) -> None:
        """Pass on what the local side sends, until it closes."""
        with suppress(OSError):
            while number in self._open and (data := await self._open[number][0].read(CHUNK_BYTES)):
                await send(number, data)
        self.drop(number)

    async def write(self, number: int, data: bytes, is_last: bool = False) -> None:
        if number in self._open:
            writer = self._open[number][1]
            with suppress(OSError):
                if data:
                    writer.write(data)
                if is_last:
                    writer.write_eof()
                await writer.drain()

    def drop(self, number: int) -> None:
        if number in self._open:
            self._open.pop(number)[1].close()

    def close(self) -> None:
        for number in list(self._open):
            self.drop(number)


async def _over_channels(connections: _Connections, channels: Channels, ports: list[int]) -> None:
    """Each port has one connection, with a channel for its data and the next one for its error."""
    by_channel = {2 * index: port for index, port in enumerate(ports)}
    for channel, port in by_channel.items():
        for each in (channel, channel + 1):
            await channels.send(each, port.to_bytes(2, "little"))
    for channel, port in by_channel.items():
        if error := await connections.open(channel, port):
            await channels.send(channel + 1, error)

    async def send() -> None:
        await asyncio.gather(*(connections.copy(channel, channels.send) for channel in by_channel))

    async def receive() -> None:
        async for channel, data in channels.messages():
            await connections.write(channel, data or b"")

    await upgrades.first_of(send(), receive())


async def _over_spdy(connections: _Connections, client: spdy.Connection) -> None:
    """For each connection the client opens a stream for its error, and then one for its data."""
    error_streams: dict[str | None, int] = {}
    copies: set[asyncio.Task[None]] = set()

    async def send(stream: int, error_stream: int, error: bytes) -> None:
        with suppress(ConnectionError):
            await (client.send(error_stream, error) if error else connections.copy(stream, client.send))
            await client.finish(stream)
            await client.finish(error_stream)

    try:
        async for event in client.events():
            match event:
                case spdy.Opened(stream, {"streamtype": "error"} as headers):
                    error_streams[headers.get("requestid")] = stream
                case spdy.Opened(stream, headers) if error_stream := error_streams.pop(headers.get("requestid"), 0):
                    port = headers.get("port", "")
                    error = await connections.open(stream, int(port) if port.isdecimal() and len(port) < 6 else 0)
                    copies.add(task := asyncio.create_task(send(stream, error_stream, error)))
                    task.add_done_callback(copies.discard)
                case spdy.Data(stream, data, is_last):
                    await connections.write(stream, data, is_last)
                case spdy.Reset(stream):
                    connections.drop(stream)
    finally:
        for task in copies:
            task.cancel()
