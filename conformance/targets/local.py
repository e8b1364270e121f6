"""Real control-plane binaries on loopback. Planes start when first needed, and are reset between scenarios."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from conformance.targets.target import Layout, Stage, Target
from fakecluster.controllers.remote import RemoteEngine
from fakecluster.fleet import hub
from fakecluster.real import binaries
from fakecluster.real.pool import Pool
from fakecluster.real.rest import unrest
from schedcore.inventory import crds
from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj


class LocalTarget(Target):
    features = frozenset({"multi-cluster"})
    patience = 45

    def __init__(self) -> None:
        self._pool = Pool()

    @classmethod
    def check_machine(cls) -> None:
        binaries.require(*binaries.PROGRAMS)

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def stage(self, layout: Layout) -> AsyncIterator[Stage]:
        async with AsyncExitStack() as stack:

            async def borrow(scheduler_config: Obj | None) -> HttpApi:
                """With no scheduler configuration it is a hub."""
                if scheduler_config is None:
                    lent = self._pool.lend(hub.CRDS_PATH, controllers=False)
                else:
                    lent = self._pool.lend(crds.PATH, scheduler_config=scheduler_config)
                return (await stack.enter_async_context(lent)).api

            main = await borrow(None if layout.members else layout.scheduler_config)
            members = {name: await borrow(layout.member_configs.get(name, {})) for name in layout.members}
            stand_ins = await stack.enter_async_context(RemoteEngine())
            hub_engine = await stack.enter_async_context(RemoteEngine())
            workers = list(members.values()) or [main]
            for api in workers:
                await stand_ins.stand_in(api)
            if members:
                controllers = hub.Hub(
                    hub_engine, await hub_engine.connect(main, hub.HUB_FOLLOWS), layout.hub_controllers
                )
                follows = (
                    *hub.MEMBER_FOLLOWS,
                    *(hub.SCHEDULER_FOLLOWS if hub.SCHEDULER in layout.hub_controllers else ()),
                )
                for name, api in members.items():
                    await controllers.join(hub_engine, name, await hub_engine.connect(api, follows))

            async def work_left() -> str | None:
                # What the hub sends down, the members carry out, and the hub then hears of.
                stand_ins.raise_failure()
                await hub_engine.catch_up()
                work = next(filter(None, await asyncio.gather(*map(unrest, workers))), None)
                return work or (None if await hub_engine.catch_up() else "the hub has to try a write again")

            yield Stage(main, members, stand_ins.clock.now, work_left)
