"""schedcore, in the runner's process. It is still reached over HTTP and gRPC, as when it is deployed."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

import msgspec

from conformance.settings import Dialect
from conformance.subjects.estimators import Listener, Panel
from conformance.subjects.subject import ESTIMATED, Program, RunningEstimator, RunningExtender, Sweeper
from conformance.targets.target import Cluster, Environment
from schedcore.descheduler.sweep import Descheduler
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.estimator.client import Estimators
from schedcore.estimator.service import EstimatorService
from schedcore.estimator.sources import follow
from schedcore.estimator.wire import Question
from schedcore.extender.service import ROUTES, Extender
from schedcore.inspection import sources
from schedcore.kube.api import WatchingApi
from schedcore.model.objects import Obj
from schedcore.predicates import registry
from schedcore.process.serving import LOOPBACK, serve
from schedcore.snapshot import Snapshot

_SECONDS, _SECONDS_IF_SLOW = 30, 0.2


class Schedcore:
    name = "schedcore"
    features = frozenset(
        {"extender", "extender-per-member", "bind", "prioritize", "preempt", "node-names", "predicate-choice"}
        | {"descheduler", "threshold-choice", "estimator", "drain", "restarts", "outages", "replicas"}
    )
    dialect = Dialect({verb: route.lstrip("/") for verb, route in ROUTES.items()}, seconds=20)

    def __init__(self) -> None:
        self.programs: list[Program] = []

    async def close(self) -> None:
        pass

    @asynccontextmanager
    async def extender(self, cluster: Cluster, predicates: Sequence[str] | None) -> AsyncIterator[RunningExtender]:
        extender = Extender(cluster.api, predicates or registry.EXTENDER_DEFAULT)
        async with serve(extender.handle) as port, extender:
            yield RunningExtender(f"http://{LOOPBACK}:{port}", extender.catch_up)

    @asynccontextmanager
    async def descheduler(self, environment: Environment, timeout: float) -> AsyncIterator[Sweeper]:
        yield partial(_sweep, environment)

    @asynccontextmanager
    async def estimator(self, cluster: Cluster) -> AsyncIterator[RunningEstimator]:
        async with (
            follow(cluster.api) as informers,
            EstimatorService(cluster.api, informers, ESTIMATED).serve(LOOPBACK, 0) as port,
        ):
            yield RunningEstimator(f"{LOOPBACK}:{port}", _SECONDS)

    async def drain(self, api: WatchingApi, node: str, options: Mapping[str, Any], now: float) -> Obj:
        snapshot = Snapshot(await sources.listed(api, with_owners=True))
        predicates = registry.named(registry.usual(snapshot.has_inventory), with_scheduler=True)
        plan: Obj = msgspec.to_builtins(plan_drain(snapshot, node, list(predicates.values()), Options(**options), now))
        return plan


async def _sweep(environment: Environment, panel: Panel, threshold: float, *, afresh: bool = False) -> None:
    """Every sweep has a new descheduler."""
    async with AsyncExitStack() as stack:
        addresses = {}
        for member in environment.members:
            listener = Listener(partial(panel.answer, member))
            stack.push_async_callback(listener.close)
            await (listener.refuse() if panel.troubles.get(member) == "dead" else listener.listen())
            addresses[member] = f"{LOOPBACK}:{listener.port}"
        patient, hasty = (
            stack.enter_context(Estimators(addresses, seconds)) for seconds in (_SECONDS, _SECONDS_IF_SLOW)
        )

        async def ask(question: Question) -> int:
            if panel.troubles.get(question.cluster) != "slow":
                return await patient.ask(question)
            panel.answers.setdefault(question.cluster, [])  # On a busy machine the call may end before it arrives.
            return await hasty.ask(question)

        await Descheduler(environment.main.api, ask, threshold, environment.now).sweep()
