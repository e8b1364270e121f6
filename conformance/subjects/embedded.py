"""schedcore, in the runner's process. It is still reached over HTTP and gRPC, as when it is deployed."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager

from conformance.subjects.subject import RunningExtender
from schedcore.descheduler.sweep import Descheduler
from schedcore.estimator.client import Estimators
from schedcore.extender.service import ROUTES, Extender
from schedcore.kube.client import HttpApi
from schedcore.predicates.registry import EXTENDER_DEFAULT
from schedcore.serving import LOOPBACK, serve

_ESTIMATOR_SECONDS = 30


class Schedcore:
    features = frozenset({"bind", "prioritize", "node-names", "predicate-choice"})

    @asynccontextmanager
    async def extender(self, api: HttpApi, predicates: Sequence[str] | None) -> AsyncIterator[RunningExtender]:
        extender = Extender(api, predicates or EXTENDER_DEFAULT)
        async with extender.cache, serve(extender.handle) as port:
            urls = {verb: f"http://{LOOPBACK}:{port}{route}" for verb, route in ROUTES.items()}
            yield RunningExtender(urls, extender.cache.catch_up)

    async def sweep(
        self, hub: HttpApi, estimators: Mapping[str, str], threshold: float, now: Callable[[], float]
    ) -> None:
        with Estimators(estimators, _ESTIMATOR_SECONDS) as clients:
            await Descheduler(hub, clients.ask, threshold, now).sweep()
