"""The estimator of a fleet's member."""

import asyncio
from contextlib import AsyncExitStack, closing, suppress

from fakecluster import builders
from fakecluster.karmada.view import HubView, Reference
from fakecluster.runtime.controller import Context
from fakecluster.runtime.owner import Owner
from schedcore.descheduler.naming import Naming
from schedcore.estimator import sources
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import Estimator, Unavailable
from schedcore.estimator.wire import Demand, Question, SetDemand, Workload
from schedcore.model.objects import Obj
from schedcore.model.resources import SERVICES
from schedcore.process.serving import LOOPBACK

_API_VERSIONS = {resource.kind: resource.api_version for resource in sources.WORKLOADS}


class MemberEstimator:
    """One member's estimator. While it is down, calls to it fail with UNAVAILABLE.

    gRPC's threads do not survive a fork, and most tests never call it. So a plain listener holds the port, and relays
    to a server that starts at the first connection.
    """

    def __init__(self, name: str, context: Context, hub: HubView) -> None:
        self.is_down = False
        self._name = name
        self._hub = hub
        self._estimator = Estimator(context.lister, name, context.clock.now)
        self._stack = AsyncExitStack()
        self._port = self._grpc_port = 0
        self._starting = asyncio.Lock()
        self._relays: set[asyncio.Task[None]] = set()
        self._owner = Owner()

    @property
    def address(self) -> str:
        """HOST:PORT of its gRPC service."""
        self._owner.check()
        return f"{LOOPBACK}:{self._port}"

    async def _listen(self) -> Obj:
        """Returns the Service by which Karmada's programs find it."""
        self._listener = await asyncio.start_server(self._accept, LOOPBACK)
        self._port, naming = self._listener.sockets[0].getsockname()[1], Naming()
        key, ports = naming.service(self._name), [{"port": naming.port, "targetPort": self._port}]
        spec = {"type": "ExternalName", "externalName": LOOPBACK, "ports": ports}
        return builders.manifest(SERVICES.api_version, SERVICES.kind, key.name, key._asdict(), spec=spec)

    async def _close(self) -> None:
        self._listener.close()
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)
        await self._stack.aclose()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._relays.add(relay := asyncio.create_task(self._relay(reader, writer)))
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda relay: writer.close())

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async with self._starting:
            if not self._grpc_port:
                server = serve_estimator(self._unschedulable, available=self._available, sets=self._sets)
                self._grpc_port = await self._stack.enter_async_context(server)
        answers, requests = await asyncio.open_connection(LOOPBACK, self._grpc_port)
        with closing(requests):
            await asyncio.gather(_pass_on(reader, requests), _pass_on(answers, writer))

    def _unschedulable(self, question: Question) -> int:
        return self._if_up().unschedulable_replicas(question)

    def _available(self, demand: Demand) -> int:
        return self._sets(demand.as_set())

    def _sets(self, demand: SetDemand) -> int:
        return self._if_up().available_sets(demand, demand.workload and self._on_hub(demand.workload))

    def _on_hub(self, workload: Workload) -> Obj | None:
        """A member that has no share yet has no copy, from which to tell the addresses and storage that it needs."""
        _, kind, namespace, name = workload
        return self._hub.template(Reference(_API_VERSIONS.get(kind, ""), kind, namespace, name))

    def _if_up(self) -> Estimator:
        cluster = self._hub.clusters.get(self._name)
        if self.is_down or (cluster and cluster.is_down):
            raise Unavailable("the estimator is down")
        return self._estimator


async def _pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
