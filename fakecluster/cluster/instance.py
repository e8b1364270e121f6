"""One running fake cluster, as seen from the event loop that it runs on."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

from fakecluster.apiserver import bootstrap
from fakecluster.apiserver.admission import registry as admission
from fakecluster.apiserver.filters.chain import with_filters
from fakecluster.apiserver.filters.faults import Injector
from fakecluster.apiserver.filters.request_log import RequestLog
from fakecluster.apiserver.registry.catalog import Catalog
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.lister import StoreLister
from fakecluster.apiserver.storage.store import Store
from fakecluster.apiserver.transports.http import HttpTransport
from fakecluster.apiserver.transports.inprocess import InProcessApi
from fakecluster.cluster.components import STARTERS, Factory
from fakecluster.cluster.faults import Faults
from fakecluster.cluster.listener import Listener
from fakecluster.cluster.on_demand import Idle, OnDemand
from fakecluster.cluster.transaction import transact
from fakecluster.controllers.resource_quota import ResourceQuotaController
from fakecluster.controllers.role_aggregation import ClusterRoleAggregationController
from fakecluster.controllers.service_accounts import ServiceAccountController
from fakecluster.kubelet.answers import Answer
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context
from fakecluster.runtime.manager import Manager
from fakecluster.runtime.outbound import Outbound
from fakecluster.runtime.randomness import RandomStreams
from fakecluster.runtime.routes import Routes
from fakecluster.runtime.signing import Signer
from fakecluster.runtime.workqueue import Pause, Unfinished
from fakecluster.schema.manifests import blaming
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.kube.discovery import Applier, until_served
from schedcore.model.objects import Obj
from schedcore.model.resources import CRDS
from schedcore.process.serving import LOOPBACK

_IDLE_WHEN_NEW: Idle = {}


class ForkState(NamedTuple):
    """A cluster at one moment, from which any number of others can start."""

    store: Store
    catalog: Catalog
    streams: RandomStreams
    clock: Timeline
    signer: Signer
    unfinished: list[Unfinished]
    routes: Routes
    answers: tuple[Answer, ...]
    idle: Idle


@dataclass(frozen=True)
class Instance:
    server: ApiServer
    context: Context
    listener: Listener
    faults: Faults
    requests: RequestLog
    http: HttpTransport
    client: InProcessApi
    """The administrator, as over HTTP but with no socket: its requests are logged, and faults hit them."""
    pause: Pause
    controllers: OnDemand

    async def apply(self, manifests: Sequence[Located]) -> list[Obj]:
        """Write all of the manifests, or none. Only a call to a webhook lets a refusal use up random values.

        Raises InputError.
        """
        server = self.server
        if len(manifests) > 1:
            return await transact(server, lambda draft: apply_all(draft.api, manifests), self.pause)
        streams, before = server.streams.fork(), (server.store.revision, server.outbound.calls)
        try:  # One write needs no fork of the store, whose cost grows with the cluster.
            return await apply_all(server.api, manifests)
        except InputError:
            if (server.store.revision, server.outbound.calls) == before:  # During a call, others may have drawn.
                server.streams.adopt(streams)
            raise

    def fork_state(self) -> ForkState:
        """The manager must have settled."""
        context, store = self.context, self.server.store.fork(with_indexes=True)
        return ForkState(
            store,
            Catalog(store, self.server.catalog),
            context.streams.fork(),
            context.clock.fork(),
            context.signer,
            self.controllers.unfinished(),
            self.server.outbound.routes.fork(),
            tuple(self.server.answers),
            idle={},
        )


@asynccontextmanager
async def run_instance(
    manager: Manager,
    controllers: Sequence[Factory],
    seed: int | str = 0,
    port: int = 0,
    parent: ForkState | None = None,
    host: str = LOOPBACK,
) -> AsyncIterator[Instance]:
    """Run a new cluster, or a fork of `parent`. Its controllers run until the manager stops."""
    if parent:
        store = parent.store.fork(with_indexes=True)
    else:
        starters = tuple(each for each in STARTERS if each in controllers)
        is_aggregated = ClusterRoleAggregationController in controllers
        store = await bootstrap.new_store(manager.clock.now(), seed, is_aggregated, starters)
    streams = parent.streams.fork() if parent else RandomStreams(seed)
    disabled = [] if ServiceAccountController in controllers else ["ServiceAccount"]
    plugins = admission.without(*disabled, has_quota_controller=ResourceQuotaController in controllers)
    signer = parent.signer if parent else Signer()
    outbound = Outbound(parent.routes.fork() if parent else None)
    server = ApiServer(store, manager.clock.now, streams, plugins, outbound, signer, parent.catalog if parent else None)
    server.answers.extend(parent.answers if parent else ())
    requests, injector = RequestLog(server.catalog), Injector(manager.clock)
    handler, token = with_filters(server, requests, injector), server.authenticator.admin_token
    http, client = HttpTransport(handler), InProcessApi(handler, {"Authorization": f"Bearer {token}"})
    context = Context(server.api, StoreLister(store), manager.clock, streams, manager.pod_limit, signer=signer)
    async with aclosing(outbound), aclosing(Listener(http, token, host, port)) as listener:
        if port or host != LOOPBACK:  # Clients may know this address without asking for it.
            await listener.open()
        idle, unfinished = (parent.idle, parent.unfinished) if parent else (_IDLE_WHEN_NEW, None)
        running = OnDemand(manager, context, controllers, idle, unfinished)
        yield Instance(
            server, context, listener, Faults(server, injector), requests, http, client, manager.pause, running
        )


async def apply_all(api: Api, manifests: Sequence[Located]) -> list[Obj]:
    applier, applied = Applier(api), []
    for manifest in manifests:
        with blaming(manifest):
            applied.append(await applier.apply(manifest.value))
            if manifest.value["kind"] == CRDS.kind and not isinstance(api, InProcessApi):
                await until_served(api, applied[-1])
    return applied
