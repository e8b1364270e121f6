"""A pool of connections to one server, all of which can be dropped at once."""

import asyncio
from functools import partial
from typing import Any, cast
from weakref import WeakSet

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL

_SOCKS_PORT = 1080


class Connector(aiohttp.TCPConnector):
    def __init__(self, socks_proxy: URL | None = None) -> None:
        super().__init__()
        self._socks_proxy = socks_proxy
        self._open_transports: WeakSet[asyncio.Transport] = WeakSet()
        # A request that is cancelled as its handshake ends never gets its connection. Only the protocol sees that one.
        self._factory = cast("partial[ResponseHandler]", partial(_Protocol, self._open_transports))

    def abort(self) -> None:
        """Drop every connection, idle or not. Closing one gracefully would wait for a peer that may be gone."""
        for transport in list(self._open_transports):
            transport.abort()

    async def _create_connection(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> ResponseHandler:
        if (via := self._socks_proxy) is None:
            return await super()._create_connection(req, traces, timeout)
        from python_socks import ProxyError, ProxyType
        from python_socks.async_.asyncio import Proxy

        socks = Proxy(ProxyType.SOCKS5, via.host or "", via.port or _SOCKS_PORT, via.user, via.password, rdns=True)
        host, tls = req.url.raw_host or "", self._get_ssl_context(req)
        try:
            tunnel = await socks.connect(host, req.url.port or 0, timeout.sock_connect)
        except ProxyError as error:
            raise aiohttp.ClientConnectionError(f"the SOCKS proxy refused: {error}") from None
        name = (req.server_hostname or host) if tls else None
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(self._factory, sock=tunnel, ssl=tls, server_hostname=name))[1]


class _Protocol(ResponseHandler):
    def __init__(self, transports: WeakSet[asyncio.Transport]) -> None:
        super().__init__(asyncio.get_running_loop())
        self._transports = transports

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._transports.add(cast("asyncio.Transport", transport))
