"""One running fake cluster, as seen from the event loop that it runs on."""

import random
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from fakecluster.apiserver import bootstrap
from fakecluster.apiserver.filters.request_log import RequestLog
from fakecluster.apiserver.server import ApiServer
from fakecluster.apiserver.storage.store import Store
from fakecluster.apiserver.storage.view import StoreView
from fakecluster.apiserver.transports.http import HttpFront
from fakecluster.cluster.components import Factory
from fakecluster.cluster.faults import Faults
from fakecluster.controllers.service_accounts import DefaultAccounts
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.controller import Context
from fakecluster.runtime.credentials import Access, certificates
from fakecluster.runtime.manager import Manager
from fakecluster.schema.manifests import blaming
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.kube.discovery import Applier, until_served
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import CRDS
from schedcore.process.serving import LOOPBACK, serve


class ForkState(NamedTuple):
    """A cluster at one moment, from which any number of others can start."""

    store: Store
    rng_state: tuple[Any, ...]
    clock: Timeline
    unfinished: list[list[Key]]
    """What each controller meant to come back to."""


@dataclass(frozen=True)
class Instance:
    server: ApiServer
    context: Context
    access: Access
    faults: Faults
    requests: RequestLog
    http: HttpFront

    async def apply(self, manifests: Sequence[Located]) -> list[Obj]:
        """Write all of the manifests, or none. Raises InputError.

        They are tried on a fork first. In-process requests never yield, so nothing changes in between.
        """
        if len(manifests) > 1:
            await apply_all(self.server.fork(), manifests)
        return await apply_all(self.server, manifests)

    def origin(self, engine: Manager) -> ForkState:
        """The engine, which started its controllers and no others, must have settled."""
        context = self.context
        return ForkState(
            self.server.store.fork(with_indexes=True), context.rng.getstate(), context.clock.fork(), engine.unfinished()
        )


@asynccontextmanager
async def run_instance(
    engine: Manager,
    controllers: Sequence[Factory],
    seed: int | str = 0,
    port: int = 0,
    origin: ForkState | None = None,
    host: str = LOOPBACK,
) -> AsyncIterator[Instance]:
    """Serve a new cluster. Its controllers run until the engine stops."""
    store, rng = origin.store.fork(with_indexes=True) if origin else Store(), random.Random(seed)
    server = ApiServer(store, engine.clock.now, rng, service_accounts=DefaultAccounts in controllers)
    if origin:
        rng.setstate(origin.rng_state)
    else:
        bootstrap.populate(store, engine.clock.now(), rng)
    front = HttpFront(server, engine.clock)
    context = Context(server, StoreView(store), engine.clock, rng)
    async with serve(front.handle, host, port, certificates().server) as port:
        for index, factory in enumerate(controllers):
            engine.start(factory(context), origin.unfinished[index] if origin else None)
        yield Instance(
            server, context, Access(port, server.token), Faults(server, front.injector), front.requests, front
        )


async def apply_all(api: Api, manifests: Sequence[Located]) -> list[Obj]:
    applier, applied = Applier(api), []
    for manifest in manifests:
        with blaming(manifest):
            applied.append(await applier.apply(manifest.value))
            if manifest.value["kind"] == CRDS.kind and not isinstance(api, ApiServer):
                await until_served(api, applied[-1])
    return applied
