"""Servers on loopback for the client to talk to: a scripted API server, and the relays that can stand before one."""

import asyncio
import json
import ssl
from base64 import b64encode
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import NamedTuple

import trustme
from aiohttp import web

from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint
from schedcore.process.serving import LOOPBACK, serve

NAME = "api.example.test"
"""A name in the server's certificate. Only the proxies here are ever asked for it, and they do not look it up."""


@cache
def authority():
    return trustme.CA()


def encoded(blob):
    return b64encode(blob.bytes()).decode()


def listing(*names, **metadata):
    items = [{"metadata": {"name": name, "namespace": "default", "resourceVersion": "1"}} for name in names]
    return web.json_response({"metadata": {"resourceVersion": "1", **metadata}, "items": items})


def refusal(code, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return web.json_response({"kind": "Status", "message": f"refused with {code}"}, status=code, headers=headers)


async def hang_up(request):
    request.transport.abort()
    return web.Response()


class Seen(NamedTuple):
    method: str
    query: dict
    headers: object
    body: bytes
    certificate: dict | None


class Server:
    """Gives the `replies` in turn, each a response or a handler, and then empty lists."""

    def __init__(self, folder):
        self.folder, self.replies, self.seen, self.port = folder, [], [], 0

    async def handle(self, request):
        certificate = request.transport.get_extra_info("peercert")
        self.seen.append(Seen(request.method, dict(request.query), request.headers, await request.read(), certificate))
        reply = self.replies.pop(0) if self.replies else listing()
        return await reply(request) if callable(reply) else reply

    def tokens(self):
        return [each.headers.get("Authorization", "").removeprefix("Bearer ") for each in self.seen]

    def client(self, user=None, cluster=None, **options):
        own = {"server": f"https://{LOOPBACK}:{self.port}", "certificate-authority-data": encoded(authority().cert_pem)}
        return HttpApi(Endpoint.from_kubeconfig(kubeconfig(self.folder, own | (cluster or {}), user)), **options)


def kubeconfig(folder, cluster, user=None):
    config = {
        "current-context": "here",
        "contexts": [{"name": "here", "context": {"cluster": "here", "user": "me"}}],
        "clusters": [{"name": "here", "cluster": cluster}],
        "users": [{"name": "me", "user": user}],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


@asynccontextmanager
async def scripted(folder, *replies, issuer=None):
    tls, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Server(folder)
    (issuer or authority()).issue_cert(LOOPBACK, NAME).configure_cert(tls)
    authority().configure_trust(tls)
    tls.verify_mode = ssl.CERT_OPTIONAL
    server.replies += replies
    async with serve(server.handle, tls=tls) as server.port:
        yield server


class Relay:
    """Passes bytes on to a port, after the greeting of an `http` or a `socks5` proxy if it is to be one."""

    def __init__(self, target, protocol=None):
        self.target, self.protocol, self.greetings = target, protocol, []
        self._connections, self._dead, self._tasks = [], set(), []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, LOOPBACK)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *exc_info):
        self._server.close()
        for writer in self._connections:
            writer.transport.abort()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def swallow(self):
        """From now on the connections that are open stay open, and pass nothing. New ones work."""
        self._dead.update(self._connections)

    async def _relay(self, reader, writer):
        self._tasks.append(asyncio.current_task())
        self._connections.append(writer)
        if self.protocol == "http":
            self.greetings.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        elif self.protocol == "socks5":
            await reader.read(100)
            writer.write(b"\x05\x00")
            self.greetings.append(await reader.read(300))
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
        far_reader, far_writer = await asyncio.open_connection(LOOPBACK, self.target)
        self._connections.append(far_writer)
        if not self._server.is_serving():
            far_writer.transport.abort()
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                if writer not in self._dead:
                    writer.write(data)
        if writer not in self._dead:
            writer.close()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)
