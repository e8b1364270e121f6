"""What the targets with real API servers share: our controllers over HTTP, and finding out whether work is pending."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import asynccontextmanager

from conformance.targets.target import Cluster, Environment
from fakecluster.karmada import hub
from fakecluster.real.stand_ins import RemoteManager
from schedcore.kube.api import WatchingApi


@asynccontextmanager
async def real_environment(
    main: Cluster,
    members: Mapping[str, Cluster],
    hub_controllers: Collection[str],
    stand_in: Callable[[RemoteManager, WatchingApi], Awaitable[None]],
    pending_work: Callable[[WatchingApi], Awaitable[str | None]],
) -> AsyncIterator[Environment]:
    """`stand_in` and `pending_work` are for each cluster that runs pods."""
    workers = [cluster.api for cluster in members.values()] or [main.api]
    async with RemoteManager() as stand_ins, RemoteManager() as hub_manager:
        for api in workers:
            await stand_in(stand_ins, api)
        if members:
            controllers = hub.Hub(hub_manager, await hub_manager.connect(main.api, hub.HUB_FOLLOWS), hub_controllers)
            follows = (*hub.MEMBER_FOLLOWS, *(hub.SCHEDULER_FOLLOWS if hub.SCHEDULER in hub_controllers else ()))
            for name, member in members.items():
                await controllers.join(hub_manager, name, await hub_manager.connect(member.api, follows))

        async def work_left() -> str | None:
            # The order follows the work: the hub writes to the members, they act, and the hub reads their status.
            stand_ins.raise_failure()
            await hub_manager.catch_up()
            work = next(filter(None, await asyncio.gather(*map(pending_work, workers))), None)
            return work or (None if await hub_manager.catch_up() else "the hub has to try a write again")

        yield Environment(main, members, stand_ins.clock.now, work_left)
