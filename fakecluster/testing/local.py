"""The real control plane behind the fixtures, for `--cluster-target local`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import AsyncExitStack
from typing import NamedTuple, NoReturn, TypeVar

import pytest

from fakecluster import loop
from fakecluster.api.catalog import is_called
from fakecluster.controllers.engine import SETTLE_SECONDS
from fakecluster.controllers.remote import RemoteEngine
from fakecluster.facade import Cluster
from fakecluster.instance import apply_all
from fakecluster.real.plane import ControlPlane, control_plane
from fakecluster.real.reset import Baseline
from fakecluster.real.rest import unrest
from schedcore.files.documents import Located
from schedcore.inventory import crds
from schedcore.kube.api import Api, group_path
from schedcore.kube.discovery import group_versions, install_definitions
from schedcore.model.objects import Key, Obj, key_of
from schedcore.model.resources import NODES, Resource

_Result = TypeVar("_Result")
_ONLY_THE_FAKE_HAS = ("clock", "explain", "faults", "fork", "load", "requests", "save", "seed")
_PAUSE_SECONDS = 0.05


def skip(what: str) -> NoReturn:
    pytest.skip(f"only the fake cluster has {what}")


class _Kept(NamedTuple):
    plane: ControlPlane
    baseline: Baseline
    stack: AsyncExitStack


class Planes:
    """A plane starts when none is idle, and is emptied when its cluster is closed."""

    def __init__(self) -> None:
        self._idle: list[_Kept] = []
        self._stack = AsyncExitStack()

    async def close(self) -> None:
        await self._stack.aclose()

    async def take(self) -> _Kept:
        if self._idle:
            return self._idle.pop()
        stack = await self._stack.enter_async_context(AsyncExitStack())
        plane = await stack.enter_async_context(control_plane())
        await install_definitions(plane.api, crds.PATH)
        return _Kept(plane, await Baseline.take(plane.api), stack)

    async def give_back(self, kept: _Kept) -> None:
        if await kept.baseline.restore():
            self._idle.append(kept)
        else:
            await kept.stack.aclose()


class LocalCluster(Cluster):
    def __init__(self, planes: Planes) -> None:
        super().__init__()
        self._on_loop = AsyncExitStack()
        self._stand_ins = RemoteEngine()

        async def start() -> ControlPlane:
            kept = await planes.take()
            self._on_loop.push_async_callback(planes.give_back, kept)
            await (await self._on_loop.enter_async_context(self._stand_ins)).stand_in(kept.plane.api)
            return kept.plane

        self._plane = loop.run(start())

    def __getattr__(self, name: str) -> NoReturn:
        if name in _ONLY_THE_FAKE_HAS:
            skip(name)
        raise AttributeError(f"a cluster has no attribute {name!r}")

    def close(self) -> None:
        with self._off_loop:
            loop.run(self._on_loop.aclose())

    @property
    def kubeconfig(self) -> str:
        return str(self._plane.kubeconfig)

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        loop.run(self._settle(timeout))

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        await loop.arun(self._settle(timeout))

    async def _settle(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while work := await unrest(self._plane.api):
            self._stand_ins.raise_failure()
            if time.monotonic() > deadline:
                raise TimeoutError(f"the cluster did not settle in {timeout:g} s: {work}")
            await asyncio.sleep(_PAUSE_SECONDS)

    def _resource(self, kind: str) -> Resource | None:
        async def find(api: Api) -> Resource | None:
            for version in await group_versions(api):
                for entry in (await api.request("GET", group_path(version)))["resources"]:
                    resource = Resource(version, entry["name"], entry["kind"], entry["namespaced"])
                    if "/" not in resource.plural and is_called(kind, resource, entry):
                        return resource
            return None

        return self._request(find)

    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result:
        async def run() -> _Result:
            return await work(self._plane.api)

        return loop.run(run())

    async def _write(self, manifests: Sequence[Located]) -> list[Obj]:
        return await apply_all(self._plane.api, manifests)

    async def _nodes(self, api: Api) -> Container[Key]:
        return set(map(key_of, await api.list(NODES)))
