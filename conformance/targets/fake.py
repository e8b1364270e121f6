"""The embedded fake: new clusters for every scenario.

For the embedded subject they run on the runner's own event loop, and its requests need no socket. Somebody else's
program gets them over HTTPS from the background loop, which serves whatever the runner is doing.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    nullcontext,
)
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from conformance.settings import Settings
from conformance.targets.target import Cluster, Diagnosis, Environment, Layout, Target, Write
from fakecluster import LoggedRequest
from fakecluster.apiserver.handler import Handler, Result
from fakecluster.apiserver.request import Request
from fakecluster.cluster import components
from fakecluster.cluster.instance import ForkState, Instance, run_instance
from fakecluster.karmada import hub
from fakecluster.real.plane import USER_AGENT
from fakecluster.real.reset import Baseline
from fakecluster.runtime import loop
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.manager import Manager
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.schema import tables
from schedcore.files.documents import Located
from schedcore.inventory import crds
from schedcore.kube.client import HttpApi
from schedcore.kube.discovery import install_definitions
from schedcore.model.objects import Obj
from schedcore.model.resources import RESOURCE_BINDINGS

_Result = TypeVar("_Result")
_BIND_SECONDS = 0.05
_SETTLE_SECONDS = 10
_CONTROLLERS = "all,-volume-expansion,-event-expiry"
"""As on the other targets, an enlarged claim waits for its volume, and a scenario's events last until its end."""
_TEMPLATES: dict[tuple[str, Path, bool], ForkState] = {}
"""Empty clusters with their definitions installed: by name, file of definitions, and whether the clock is frozen."""


class FakeTarget(Target):
    features = frozenset({"multi-cluster", "frozen-clock", "faults", "simulated-nodes"})
    timeout = 3

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(settings)
        self._kept: tuple[Environment, Baseline] | None = None
        self._keeping = AsyncExitStack()

    def diagnose(self) -> Diagnosis:
        return Diagnosis(tables.version()["gitVersion"])

    async def close(self) -> None:
        self._kept = None
        await self._keeping.aclose()

    def environment(self, layout: Layout) -> AbstractAsyncContextManager[Environment]:
        return (
            self._kept_environment(layout)
            if self.settings.keeps_one_cluster and layout.scheduler_config and not layout.members
            else _new_environment(layout, self.settings.uses_sockets)
        )

    @asynccontextmanager
    async def _kept_environment(self, layout: Layout) -> AsyncIterator[Environment]:
        if self._kept is None:
            environment = await self._keeping.enter_async_context(_new_environment(layout, uses_sockets=True))
            await environment.pending_work()
            self._kept = environment, await Baseline.take(environment.main.api)
        environment, baseline = self._kept
        try:
            yield environment
        finally:
            if not await baseline.restore():
                await self.close()


@asynccontextmanager
async def _new_environment(layout: Layout, uses_sockets: bool) -> AsyncIterator[Environment]:
    manager = Manager(Timeline(layout.frozen_clock))

    def on_their_loop(work: Coroutine[Any, Any, _Result]) -> Awaitable[_Result]:
        return loop.arun(work) if uses_sockets else work

    async def pending_work() -> str | None:
        try:
            await on_their_loop(manager.settle(_SETTLE_SECONDS))
        except TimeoutError as error:
            return str(error)
        return None

    async def connect(instance: Instance) -> Cluster:
        access = await on_their_loop(instance.listener.open())  # An outage always cuts real connections.
        if uses_sockets:
            return Cluster(await stack.enter_async_context(HttpApi(access.endpoint(), USER_AGENT)), access.kubeconfig)
        client = instance.client
        return Cluster(replace(client, handler=partial(_in_turn, client.handler), agent=USER_AGENT), access.kubeconfig)

    on_loop = AsyncExitStack()
    async with AsyncExitStack() as stack:
        stack.push_async_callback(lambda: on_their_loop(on_loop.aclose()))
        main, members = await on_their_loop(_start(layout, manager, on_loop))
        named = {name: await connect(member) for name, member in zip(layout.members, members, strict=True)}
        logs = {name: each.requests for name, each in zip(("", *layout.members), (main, *members), strict=True)}
        yield Environment(
            await connect(main),
            named,
            manager.clock.now,
            pending_work,
            _Faults(main, layout),
            writes=partial(_writes, logs),
        )
    manager.raise_failure()


async def _in_turn(handler: Handler, request: Request) -> Result:
    """Others get their turn while the request and its answer are under way, so a subject's races stay possible."""
    await asyncio.sleep(0)
    result = await handler(request)
    await asyncio.sleep(0)
    return result


class _Faults:
    def __init__(self, main: Instance, layout: Layout) -> None:
        self._faults = main.faults
        self._is_hub = bool(layout.members)
        self._is_frozen = layout.frozen_clock

    def refuse_updates(self, message: str) -> AbstractContextManager[object]:
        return self._faults.fail(403, message=message, verb="update", resource=RESOURCE_BINDINGS.plural, times=None)

    def hit_next_write(self, fault: str) -> AbstractContextManager[object]:
        verb, resource = ("update", RESOURCE_BINDINGS.plural) if self._is_hub else ("create", "pods/binding")
        if code := {"server-error": 500, "conflict": 409}.get(fault):
            return self._faults.fail(code, verb=verb, resource=resource)
        return (self._faults.lose_reply if fault == "lost-reply" else self._faults.drop)(verb=verb, resource=resource)

    def slow_binds(self) -> AbstractContextManager[object]:
        if self._is_frozen:
            return nullcontext()
        return self._faults.delay(_BIND_SECONDS, verb="create", resource="pods/binding", times=None)

    def expire_watches(self) -> None:
        self._faults.compact()


def _writes(logs: Mapping[str, Iterable[LoggedRequest]]) -> Iterator[Write]:
    for member, log in logs.items():
        for each in log:
            if each.method != "GET":
                yield Write(each._at, member, each.verb, each.resource, each.name, "dryRun" in each.query, each.code)


async def _start(layout: Layout, manager: Manager, stack: AsyncExitStack) -> tuple[Instance, list[Instance]]:
    async def fork(name: str, controllers: Sequence[components.Factory], definitions: Path) -> Instance:
        key = name, definitions, layout.frozen_clock
        if key not in _TEMPLATES:
            _TEMPLATES[key] = await _template(*key, controllers)
        return await stack.enter_async_context(run_instance(manager, controllers, parent=_TEMPLATES[key]))

    async def cluster(name: str, document: Obj | None) -> Instance:
        config = SchedulerConfig.read(Located.of(document, "the runner")) if document else SchedulerConfig()
        return await fork(name, components.select(_CONTROLLERS, config), crds.PATH)

    stack.push_async_callback(manager.stop)
    if not layout.members:
        return await cluster("main", layout.scheduler_config), []
    main = await fork("hub", (), hub.CRDS_PATH)
    members = [await cluster(name, layout.member_configs.get(name)) for name in layout.members]
    controllers = hub.Hub(manager, main.context, layout.hub_controllers)
    for name, member in zip(layout.members, members, strict=True):
        await controllers.join(manager, name, member.context)
    return main, members


async def _template(name: str, definitions: Path, frozen: bool, controllers: Sequence[components.Factory]) -> ForkState:
    manager = Manager(Timeline(frozen))
    async with run_instance(manager, controllers, seed=name) as instance:
        try:
            await install_definitions(instance.server.api, definitions)
            await manager.settle()
            return instance.fork_state()
        finally:
            await manager.stop()
