"""The real control plane behind the fixtures, for `--cluster-target local`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn, TypeVar

import pytest

from fakecluster.apiserver.registry.catalog import is_called
from fakecluster.cluster.accounts import Account
from fakecluster.cluster.base import Cluster
from fakecluster.cluster.instance import apply_all
from fakecluster.kubelet.answers import Answer
from fakecluster.real.plane import ControlPlane
from fakecluster.real.pool import Pool
from fakecluster.real.quiescence import pending_work
from fakecluster.real.stand_ins import RemoteManager
from fakecluster.runtime import loop
from fakecluster.runtime.credentials import Access
from fakecluster.runtime.manager import SETTLE_SECONDS
from fakecluster.runtime.routes import OFF, Target, is_service
from schedcore.files.documents import Located
from schedcore.inventory import crds
from schedcore.kube.api import Api, group_path
from schedcore.kube.discovery import group_versions
from schedcore.model.objects import Key, Obj, key_of
from schedcore.model.resources import NODES, Resource

_Result = TypeVar("_Result")
_ONLY_THE_FAKE_HAS = ("clock", "explain", "explore_faults", "faults", "fork", "load", "requests", "save", "seed")
_PAUSE_SECONDS = 0.05


def skip(what: str) -> NoReturn:
    pytest.skip(f"only the fake cluster has {what}")


class LocalCluster(Cluster):
    def __init__(self, pool: Pool) -> None:
        super().__init__()
        self._stand_ins = RemoteManager()

        async def start() -> ControlPlane:
            plane = await self._on_loop.enter_async_context(pool.lend(crds.PATH))
            self._on_loop.push_async_callback(plane.tunnel.clear)
            await (await self._on_loop.enter_async_context(self._stand_ins)).stand_in(plane.api)
            return plane

        self._plane = loop.run(start())

    def __getattr__(self, name: str) -> NoReturn:
        if name in _ONLY_THE_FAKE_HAS:
            skip(name)
        raise AttributeError(f"a cluster has no attribute {name!r}")

    @contextmanager
    def as_service_account(self, name: str, namespace: str = "default") -> Iterator[Account]:
        if name == "default":  # A controller makes it, a moment after its namespace.
            self.get("namespace", namespace)
            self.wait_for("serviceaccount", name, namespace=namespace)
        with super().as_service_account(name, namespace) as account:
            yield account

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        loop.run(self._settle(timeout))

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        await loop.arun(self._settle(timeout))

    async def _settle(self, timeout: float) -> None:
        self._check_usable()
        deadline = time.monotonic() + timeout
        while work := await pending_work(self._plane.api):
            self._stand_ins.raise_failure()
            if time.monotonic() > deadline:
                raise TimeoutError(f"the cluster did not settle in {timeout:g} s: {work}")
            await asyncio.sleep(_PAUSE_SECONDS)

    @property
    def _access(self) -> Access:
        return self._plane.access

    def _route(self, source: str, target: Target) -> None:
        self._check_usable()
        if target == OFF or not is_service(source):
            skip("webhooks that are switched off" if target == OFF else "routes for URLs")
        loop.run(self._plane.tunnel.route(source, target))

    def _answer(self, answer: Answer) -> None:
        skip("exec, attach and port-forward")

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

        self._check_usable()
        return loop.run(run())

    async def _write(self, manifests: Sequence[Located]) -> list[Obj]:
        return await apply_all(self._plane.api, manifests)

    async def _nodes(self, api: Api) -> Container[Key]:
        return set(map(key_of, await api.list(NODES)))
