"""A subject's own way to its API server, which a step can cut while everybody else goes on."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import yaml
from yarl import URL

from conformance.targets.target import Cluster
from schedcore.files.atomic import write_file
from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint
from schedcore.process.serving import LOOPBACK

_CHUNK = 2**16


class Link:
    """It forwards TCP, so TLS and credentials stay between the subject and the server, on any target."""

    cluster: Cluster
    """As the subject is to reach it."""

    def __init__(self, server: URL) -> None:
        self._server = server
        self._is_cut = False
        self._ends: set[asyncio.StreamWriter] = set()
        self._forwarding: set[asyncio.Task[None]] = set()

    @classmethod
    @asynccontextmanager
    async def to(cls, cluster: Cluster) -> AsyncIterator["Link"]:
        config = yaml.safe_load(cluster.kubeconfig())
        entry = config["clusters"][0]["cluster"]
        link = cls(URL(entry["server"]))
        listener = await asyncio.start_server(link._accept, LOOPBACK, 0)
        try:
            entry["server"] = f"https://{LOOPBACK}:{listener.sockets[0].getsockname()[1]}"
            kubeconfig = yaml.safe_dump(config, sort_keys=False).encode()
            with tempfile.TemporaryDirectory() as folder:
                write_file(path := Path(folder, "kubeconfig"), kubeconfig, private=True)
                endpoint = Endpoint.from_kubeconfig(path)
            async with HttpApi(endpoint) as api:
                link.cluster = replace(cluster, api=api, kubeconfig=lambda: kubeconfig)
                yield link
        finally:
            listener.close()
            with link.cut():
                await asyncio.gather(*link._forwarding)

    @contextmanager
    def cut(self) -> Iterator[None]:
        """Breaks every connection, and each new one, until the block ends."""
        self._is_cut = True
        for end in self._ends:
            end.transport.abort()
        try:
            yield
        finally:
            self._is_cut = False

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._forward(reader, writer))
        self._forwarding.add(task)
        task.add_done_callback(self._forwarding.discard)

    async def _forward(self, requests: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        ends = {client}
        try:
            with suppress(OSError):
                replies, server = await asyncio.open_connection(self._server.host, self._server.port)
                ends.add(server)
                if not self._is_cut:
                    self._ends |= ends
                    await asyncio.gather(_copy(requests, server), _copy(replies, client))
        finally:
            self._ends -= ends
            for end in ends:
                end.close()


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(_CHUNK):
            sink.write(data)
            await sink.drain()
    sink.close()
