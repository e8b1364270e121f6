"""The embedded fake: new clusters for every scenario."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from conformance.targets.target import Layout, Stage, Target
from fakecluster import loop
from fakecluster.controllers import registry
from fakecluster.controllers.engine import Engine
from fakecluster.controllers.scheduler.config import SchedulerConfig
from fakecluster.fleet import hub
from fakecluster.instance import Instance, run_instance
from fakecluster.timeline import Timeline
from schedcore.files.documents import Located
from schedcore.inventory import crds
from schedcore.kube.client import HttpApi
from schedcore.kube.discovery import install_definitions

_SETTLE_SECONDS = 10


class FakeTarget(Target):
    features = frozenset({"multi-cluster", "frozen-clock"})
    patience = 3

    @asynccontextmanager
    async def stage(self, layout: Layout) -> AsyncIterator[Stage]:
        engine = Engine(Timeline(layout.frozen_clock))

        async def unrest() -> str | None:
            try:
                await loop.arun(engine.settle(_SETTLE_SECONDS))
            except TimeoutError as error:
                return str(error)
            return None

        on_loop = AsyncExitStack()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(lambda: loop.arun(on_loop.aclose()))
            main, members = await loop.arun(_start(layout, engine, on_loop))
            apis = [await stack.enter_async_context(HttpApi(each.access.endpoint())) for each in (main, *members)]
            yield Stage(apis[0], dict(zip(layout.members, apis[1:], strict=True)), engine.clock.now, unrest)
        engine.raise_failure()


async def _start(layout: Layout, engine: Engine, stack: AsyncExitStack) -> tuple[Instance, list[Instance]]:
    async def cluster(name: str, config: SchedulerConfig) -> Instance:
        instance = await stack.enter_async_context(run_instance(engine, registry.select("all", config), seed=name))
        await install_definitions(instance.server, crds.PATH)
        return instance

    stack.push_async_callback(engine.stop)
    if not layout.members:
        return await cluster("main", SchedulerConfig.read(Located.of(layout.scheduler_config, "the runner"))), []
    main = await stack.enter_async_context(run_instance(engine, ()))
    await install_definitions(main.server, hub.CRDS_PATH)
    members = [await cluster(name, SchedulerConfig()) for name in layout.members]
    for name, member in zip(layout.members, members, strict=True):
        await hub.join(engine, main.context, name, member.context, layout.hub_controllers)
    return main, members
