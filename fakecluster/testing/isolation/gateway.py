"""The server at the stable address. It hands each request to the cluster that is the default at that moment."""

import asyncio
import hmac
import re
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from fakecluster.cluster.accounts import Account
from fakecluster.cluster.base import Cluster
from fakecluster.cluster.fake import FakeCluster
from fakecluster.runtime import loop
from fakecluster.runtime.credentials import Access, certificates
from fakecluster.testing.isolation import OPT_OUT
from fakecluster.testing.isolation.proxy import forward
from schedcore.kube.api import ApiError
from schedcore.process.serving import json_response

if TYPE_CHECKING:
    from fakecluster.testing.isolation.address import Route

_DISCOVERY = re.compile(r"/(version|healthz|livez|readyz|openapi/.*|api(/[^/]+)?|apis(/[^/]+){0,2})/?")
_TOKEN_REVIEWS = "/apis/authentication.k8s.io/v1/tokenreviews"
_REFUSAL = (
    "fakecluster refused this request, because no test cluster is the default now. This client was configured "
    "while pytest imported a module, or for a test that uses fakecluster's fixtures, so it does not lead to your own "
    "cluster. To reach a test cluster, use the fake_cluster fixture or `with cluster.as_default():`. To reach your "
    f"own, load the kubeconfig inside a test that uses none of those fixtures, or {OPT_OUT}."
)


class Gateway:
    def __init__(
        self, default: Callable[[], "Route | None"], exchanges: Callable[[Cluster, Account | None], dict[str, str]]
    ) -> None:
        self._default = default
        self._exchanges = exchanges
        self._empty = FakeCluster(controllers="none")
        """Answers version and discovery while no cluster is the default. Some clients ask as soon as they are made."""
        self._in_flight: dict[asyncio.Transport, Cluster | None] = {}

    def serve(self, listener: socket.socket, key_pair: Path) -> None:
        """Start to serve, for as long as the process lives."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(key_pair)
        certificates().ask_for_certificate(tls)

        async def start() -> None:
            server = web.Server(self._handle, handler_cancellation=True, access_log=None)
            await asyncio.get_running_loop().create_server(server, sock=listener, ssl=tls, backlog=1024)

        loop.run(start())

    def disconnect(self, cluster: Cluster) -> None:
        """Idle connections belong to no cluster and stay open, so that a client's next request cannot meet a reset."""

        async def abort() -> None:
            for transport in [transport for transport, target in self._in_flight.items() if target is cluster]:
                transport.abort()

        if self._in_flight:
            loop.run(abort())

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        transport = request.transport
        if transport is None:
            return web.Response()
        self._in_flight[transport] = None  # Before the route is read, so that `disconnect` cannot miss this request.
        try:
            route = self._default()
            if route and not route.cluster._is_closed:
                self._in_flight[transport] = route.cluster
                return await self._hand_over(request, route.cluster, route.account)
            if request.method == "GET" and _DISCOVERY.fullmatch(request.path):
                return await self._hand_over(request, self._empty)
            return json_response(ApiError(403, "Forbidden", _REFUSAL).to_status(), 403)
        finally:
            del self._in_flight[transport]

    async def _hand_over(
        self, request: web.BaseRequest, cluster: Cluster, account: Account | None = None
    ) -> web.StreamResponse:
        """Only the address's own tokens are exchanged. Any other credential is for the cluster to judge."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        for stable, own in self._exchanges(cluster, account).items() if scheme.lower() == "bearer" else ():
            if hmac.compare_digest(token.encode(errors="replace"), stable.encode()):
                headers = request.headers.copy()
                headers["Authorization"] = f"Bearer {own}"
                request = request.clone(headers=headers)
                if request.path == _TOKEN_REVIEWS:  # kr8s finds out who it is by a review of its own token.
                    body = (await request.read()).replace(stable.encode(), own.encode())
                    return await forward(request, await _access_to(cluster), body)
        if isinstance(cluster, FakeCluster):
            return await cluster._instance.http.handle(request)
        return await forward(request, await _access_to(cluster))


async def _access_to(cluster: Cluster) -> Access:
    return await cluster._instance.listener.open() if isinstance(cluster, FakeCluster) else cluster._access
