"""The synchronous, thread-safe face of a fake cluster."""

import os
import re
import tempfile
import threading
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from fakecluster.cluster import components, snapshots
from fakecluster.cluster.base import Cluster
from fakecluster.cluster.inputs import documents_of
from fakecluster.cluster.instance import ForkState, Instance, run_instance
from fakecluster.runtime import loop
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.manager import SETTLE_SECONDS, Manager
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.explain import explain
from fakecluster.scheduler.explanation import Explanation
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.files.documents import Located
from schedcore.kube.api import Api
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import NODES, Resource
from schedcore.model.times import seconds_of
from schedcore.process.serving import LOOPBACK

_Objects: TypeAlias = list[Obj]
_Result = TypeVar("_Result")
_POD_NAME = re.compile(r"(?:([a-z0-9-]+)/)?([a-z0-9.-]+)(?<!\.yaml)(?<!\.yml)(?<!\.json)")


class Clock:
    """The source of every timestamp and timer in a cluster."""

    def __init__(self, engine: Manager) -> None:
        self._engine = engine

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._engine.clock.now(), UTC)

    def advance(self, duration: str | float | timedelta) -> None:
        """Move on by `"6m"`, seconds or a timedelta. What falls due happens in order, and the cluster settles."""
        loop.run(self._engine.advance(seconds_of(duration)))


class _Options(NamedTuple):
    scheduler_config: SchedulerConfig
    controllers: list[components.Factory]
    seed: int


class FakeCluster(Cluster):
    """An API server on a loopback port, with a scheduler and controllers. It runs until it is closed.

    `controllers` is `all`, `none`, `a,b` or `all,-a`. `scheduler_config` is a KubeSchedulerConfiguration, as
    a path, YAML text or a dict. `seed` decides names, UIDs and ties. A frozen clock moves only by `advance`.
    With `host` set to `0.0.0.0`, containers and other machines can reach it too.
    """

    def __init__(
        self,
        *,
        controllers: str = "all",
        scheduler_config: Any = None,
        seed: int = 0,
        frozen_clock: bool = False,
        port: int = 0,
        host: str = LOOPBACK,
    ) -> None:
        if host not in (LOOPBACK, "0.0.0.0"):
            raise InputError(f"a cluster listens on {LOOPBACK} or on 0.0.0.0, not on {host}")
        config = _scheduler_config(scheduler_config)
        recipe = _Options(config, components.select(controllers, config), seed)
        self._start(recipe, self._new_engine(frozen_clock), port, host=host)

    def _start(
        self, recipe: _Options, engine: Manager, port: int = 0, origin: ForkState | None = None, host: str = LOOPBACK
    ) -> None:
        super().__init__()
        self._recipe = recipe
        self._engine = engine
        self.seed = recipe.seed
        self.clock = Clock(engine)
        self._on_loop = AsyncExitStack()
        self._lock = threading.Lock()
        self._kubeconfig: str | None = None
        self._running: Instance | None = loop.run(
            self._on_loop.enter_async_context(run_instance(engine, recipe.controllers, recipe.seed, port, origin, host))
        )
        self._on_loop.push_async_callback(engine.stop)
        self.faults = self._instance.faults
        self.requests = self._instance.requests

    def close(self) -> None:
        """Stop, and free the port and the kubeconfig. Raises the exception of a controller that threw unnoticed."""
        with self._lock, self._off_loop:
            self._running = None
            loop.run(self._on_loop.aclose())
        self._engine.raise_failure()

    @property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig file, which lasts as long as the cluster."""
        with self._lock:
            access = self._instance.access
            if self._kubeconfig is None:
                folder = self._off_loop.enter_context(tempfile.TemporaryDirectory(prefix="fakecluster-"))
                access.write_kubeconfig(Path(folder, "kubeconfig"))
                self._kubeconfig = str(Path(folder, "kubeconfig"))
            return self._kubeconfig

    def explain(self, pod: Any, namespace: str = "default") -> Explanation:
        """What the scheduler makes of a pod on each node. Nothing is written.

        `pod` is the name of a stored pod, or one manifest in any form that `apply` takes.
        """
        subject: Key | Sequence[Located]
        if isinstance(pod, str) and (match := _POD_NAME.fullmatch(pod)):
            subject = Key(match[1] or namespace, match[2])
        else:
            subject = documents_of(pod)
        return self._call(lambda instance: explain(instance.context, self._recipe.scheduler_config, subject))

    def fork(self) -> "FakeCluster":
        """Settle, and start an independent cluster with the same objects, time and options. Faults are not copied."""
        return self._template()()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every object and the time to a snapshot, in one step."""

        async def encode(instance: Instance) -> bytes:
            return snapshots.encode(instance)

        write_file(Path(path), self._call(encode), private=True)

    def load(self, source: Any) -> None:
        """Take in snapshots, dumps and manifests, in any order and in any form that `apply` takes.

        An object that has a UID keeps it, and its status. If one is refused, InputError says where; none is written.
        """
        items = snapshots.read(documents_of(source))
        self._call(lambda instance: snapshots.load(instance, items))

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Return when no controller has work. Raises TimeoutError, naming those that keep going."""
        loop.run(self._engine.settle(timeout))

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        """`settle` for async tests. Their loop keeps running, so it can serve an extender meanwhile."""
        await loop.arun(self._engine.settle(timeout))

    def _template(self) -> Callable[[], "FakeCluster"]:
        """Each call of the result starts a fork of the cluster as it is now, even after it is closed."""

        async def settled(instance: Instance) -> ForkState:
            await self._engine.settle()
            return instance.origin(self._engine)

        recipe, origin = self._recipe, self._call(settled)

        def new_fork() -> FakeCluster:
            fork = FakeCluster.__new__(FakeCluster)
            fork._start(recipe, Manager(origin.clock.fork()), origin=origin)
            return fork

        return new_fork

    def _resource(self, kind: str) -> Resource | None:
        served = self._instance.server.catalog.find(kind)
        return served.resource if served else None

    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result:
        return self._call(lambda instance: work(instance.server))

    async def _write(self, manifests: Sequence[Located]) -> _Objects:
        return await self._instance.apply(manifests)

    async def _nodes(self, api: Api) -> Container[Key]:
        return self._instance.server.store.records(NODES.name)

    def _new_engine(self, frozen_clock: bool) -> Manager:
        return Manager(Timeline(frozen_clock))

    def _call(self, work: Callable[[Instance], Awaitable[_Result]]) -> _Result:
        """Every call that reads or writes objects goes through here, which is what makes a frozen run repeat."""
        instance = self._instance

        async def in_turn() -> _Result:
            await self._engine.finish_local_work()
            return await work(instance)

        return loop.run(in_turn())

    @property
    def _instance(self) -> Instance:
        if self._running is None:
            raise RuntimeError("the cluster is closed")
        return self._running


def _scheduler_config(source: Any) -> SchedulerConfig:
    if source is None:
        return SchedulerConfig()
    documents = documents_of(source)
    if len(documents) != 1:
        raise InputError(f"{source}: expected one KubeSchedulerConfiguration, found {len(documents)} documents")
    return SchedulerConfig.read(documents[0])
