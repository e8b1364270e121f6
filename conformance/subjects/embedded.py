"""schedcore, in the runner's process. It is still reached over HTTP and gRPC, as when it is deployed."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import msgspec

from conformance.subjects.subject import RunningExtender
from schedcore.descheduler.sweep import Descheduler
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.estimator.client import Estimators
from schedcore.extender.service import ROUTES, Extender
from schedcore.inspection import sources
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj
from schedcore.predicates import registry
from schedcore.serving import LOOPBACK, serve
from schedcore.snapshot import Snapshot


class Schedcore:
    features = frozenset({"bind", "prioritize", "node-names", "predicate-choice", "preempt", "drain"})

    @asynccontextmanager
    async def extender(self, api: HttpApi, predicates: Sequence[str] | None) -> AsyncIterator[RunningExtender]:
        extender = Extender(api, predicates or registry.EXTENDER_DEFAULT)
        async with serve(extender.handle) as port, extender:
            urls = {verb: f"http://{LOOPBACK}:{port}{route}" for verb, route in ROUTES.items()}
            yield RunningExtender(urls, extender.cache.catch_up)

    async def sweep(
        self, hub: HttpApi, estimators: Mapping[str, str], threshold: float, now: Callable[[], float], timeout: float
    ) -> None:
        with Estimators(estimators, timeout) as clients:
            await Descheduler(hub, clients.ask, threshold, now).sweep()

    async def drain(self, api: HttpApi, node: str, options: Mapping[str, Any], now: float) -> Obj:
        snapshot = Snapshot(await sources.listed(api, with_owners=True))
        predicates = registry.named(registry.usual(snapshot.has_inventory), with_scheduler=True)
        plan: Obj = msgspec.to_builtins(plan_drain(snapshot, node, list(predicates.values()), Options(**options), now))
        return plan
