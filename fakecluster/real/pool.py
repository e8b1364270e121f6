"""Lends empty control planes. One starts when none is idle, and is reset or replaced when it comes back."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from fakecluster.real.plane import ControlPlane, control_plane
from fakecluster.real.reset import Baseline
from schedcore.errors import InputError
from schedcore.kube.api import ApiError
from schedcore.kube.discovery import install_definitions
from schedcore.model.objects import Obj

log = logging.getLogger(__name__)


class _Kept(NamedTuple):
    plane: ControlPlane
    baseline: Baseline
    stack: AsyncExitStack


class Pool:
    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._idle: dict[str, list[_Kept]] = {}
        self._broken: InputError | None = None

    async def close(self) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def lend(
        self, definitions: Path, *, controllers: bool = True, scheduler_config: Obj | None = None
    ) -> AsyncIterator[ControlPlane]:
        """A plane that has the file's custom resource definitions. Raises InputError."""
        options = json.dumps([str(definitions), controllers, scheduler_config or {}], sort_keys=True)
        idle = self._idle.setdefault(options, [])
        kept = idle.pop() if idle else await self._start(definitions, controllers, scheduler_config)
        try:
            yield kept.plane
        finally:
            task = asyncio.current_task()
            if not (task and task.cancelling()) and await _is_restored(kept):
                idle.append(kept)
            else:
                await kept.stack.aclose()

    async def _start(self, definitions: Path, controllers: bool, scheduler_config: Obj | None) -> _Kept:
        if self._broken:  # Do not wait for the same failure once for each borrower.
            raise self._broken
        stack = await self._stack.enter_async_context(AsyncExitStack())
        try:
            plane = await stack.enter_async_context(
                control_plane(controllers=controllers, scheduler_config=scheduler_config)
            )
        except InputError as error:
            self._broken = error
            raise
        await install_definitions(plane.api, definitions)
        return _Kept(plane, await Baseline.take(plane.api), stack)


async def _is_restored(kept: _Kept) -> bool:
    try:
        kept.plane.workspace.check()
        return await kept.baseline.restore()
    except (InputError, ApiError) as error:
        log.warning("a control plane is replaced: %s", error)
        return False
