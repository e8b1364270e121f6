"""Real control-plane binaries on loopback. Planes start when first needed, and are reset between scenarios."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from conformance.targets.target import Layout, Stage, Target
from fakecluster.controllers.remote import RemoteEngine
from fakecluster.fleet import hub
from fakecluster.real import binaries
from fakecluster.real.plane import ControlPlane, control_plane
from fakecluster.real.reset import Baseline
from fakecluster.real.rest import unrest
from schedcore.errors import InputError
from schedcore.inventory import crds
from schedcore.kube.api import ApiError
from schedcore.kube.client import HttpApi
from schedcore.kube.discovery import install_definitions
from schedcore.model.objects import Obj

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Kept:
    plane: ControlPlane
    baseline: Baseline
    stack: AsyncExitStack


class LocalTarget(Target):
    features = frozenset({"multi-cluster"})
    patience = 45

    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._idle: dict[str, list[_Kept]] = {}
        self._broken: InputError | None = None

    @classmethod
    def check_machine(cls) -> None:
        binaries.require(*binaries.PROGRAMS)

    async def close(self) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def stage(self, layout: Layout) -> AsyncIterator[Stage]:
        async with AsyncExitStack() as stack:
            main = await stack.enter_async_context(self._plane(None if layout.members else layout.scheduler_config))
            members = {
                name: await stack.enter_async_context(self._plane(layout.member_configs.get(name, {})))
                for name in layout.members
            }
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

    @asynccontextmanager
    async def _plane(self, scheduler_config: Obj | None) -> AsyncIterator[HttpApi]:
        """An empty plane. With no scheduler configuration it is a hub."""
        idle = self._idle.setdefault(json.dumps(scheduler_config, sort_keys=True), [])
        kept = idle.pop() if idle else await self._start(scheduler_config)
        try:
            yield kept.plane.api
        finally:
            task = asyncio.current_task()
            if not (task and task.cancelling()) and await _is_restored(kept):
                idle.append(kept)
            else:
                await kept.stack.aclose()

    async def _start(self, scheduler_config: Obj | None) -> _Kept:
        if self._broken:  # Do not wait for the same failure once for each scenario.
            raise self._broken
        stack = await self._stack.enter_async_context(AsyncExitStack())
        is_hub = scheduler_config is None
        try:
            plane = await stack.enter_async_context(
                control_plane(controllers=not is_hub, scheduler_config=scheduler_config)
            )
        except InputError as error:
            self._broken = error
            raise
        await install_definitions(plane.api, hub.CRDS_PATH if is_hub else crds.PATH)
        return _Kept(plane, await Baseline.take(plane.api), stack)


async def _is_restored(kept: _Kept) -> bool:
    try:
        kept.plane.workspace.check()
        return await kept.baseline.restore()
    except (InputError, ApiError) as error:
        log.warning("a control plane is replaced: %s", error)
        return False
