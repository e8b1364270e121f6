"""The synchronous, thread-safe face of a fake cluster."""

import itertools
import re
import tempfile
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar

from fakecluster import builders, loop
from fakecluster.api.selector_syntax import parse_labels
from fakecluster.controllers import registry
from fakecluster.controllers.engine import SETTLE_SECONDS, Engine
from fakecluster.controllers.kubelet.steering import Kubelet
from fakecluster.controllers.scheduler.config import SchedulerConfig
from fakecluster.controllers.scheduler.explain import explain
from fakecluster.controllers.scheduler.explanation import Explanation
from fakecluster.instance import Instance, run_instance
from fakecluster.schema.manifests import ManifestChecker
from fakecluster.sources import documents_of
from fakecluster.timeline import Timeline
from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.manifests import objects_in
from schedcore.model.objects import Key, Obj
from schedcore.model.quantity import Quantity
from schedcore.model.resources import NODES, Resource
from schedcore.model.times import seconds_of

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

_Objects: TypeAlias = list[Obj]
_Result = TypeVar("_Result")
_POD_NAME = re.compile(r"(?:([a-z0-9-]+)/)?([a-z0-9.-]+)(?<!\.yaml)(?<!\.yml)(?<!\.json)")


class Clock:
    """The source of every timestamp and timer in a cluster."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._engine.clock.now(), UTC)

    def advance(self, duration: str | float | timedelta) -> None:
        """Move on by `"6m"`, seconds or a timedelta. What falls due happens in order, and the cluster settles."""
        loop.run(self._engine.advance(seconds_of(duration)))


class FakeCluster:
    """An API server on a loopback port, with a scheduler and controllers. It runs until it is closed.

    `controllers` is `all`, `none`, `a,b` or `all,-a`. `scheduler_config` is a KubeSchedulerConfiguration, as
    a path, YAML text or a dict. `seed` decides names, UIDs and ties. A frozen clock moves only by `advance`.
    """

    def __init__(
        self,
        *,
        controllers: str = "all",
        scheduler_config: Any = None,
        seed: int = 0,
        frozen_clock: bool = False,
        port: int = 0,
    ) -> None:
        self._scheduler_config = _scheduler_config(scheduler_config)
        factories = registry.select(controllers, self._scheduler_config)
        self._engine = self._new_engine(frozen_clock)
        self.clock = Clock(self._engine)
        self.kubelet = Kubelet(lambda work: self._call(lambda instance: work(instance.server)), parse_labels)
        self._on_loop = AsyncExitStack()
        self._off_loop = ExitStack()
        self._lock = threading.Lock()
        self._kubeconfig: str | None = None
        self._running: Instance | None = loop.run(
            self._on_loop.enter_async_context(run_instance(self._engine, factories, seed, port))
        )
        self._on_loop.push_async_callback(self._engine.stop)
        self.faults = self._instance.faults
        self.requests = self._instance.requests

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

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

    def api_client(self) -> "ApiClient":
        """A new client of the official library. It is closed with the cluster."""
        from kubernetes import config

        client = config.new_client_from_config(self.kubeconfig, persist_config=False)
        self._off_loop.callback(client.rest_client.pool_manager.clear)
        return self._off_loop.enter_context(client)

    def add_nodes(
        self,
        count: int = 1,
        *,
        cpu: Quantity = "4",
        memory: Quantity = "8Gi",
        pods: int = 110,
        labels: Mapping[str, str] | None = None,
    ) -> _Objects:
        """Add nodes under the first free names of `node-1`, `node-2` and so on."""

        async def add(instance: Instance) -> _Objects:
            taken = instance.server.store.records(NODES.name)
            names = (name for number in itertools.count(1) if Key("", name := f"node-{number}") not in taken)
            nodes = [builders.node(next(names), cpu=cpu, memory=memory, pods=pods, labels=labels) for _ in range(count)]
            return await instance.apply([Located.of(node, "add_nodes") for node in nodes])

        return self._call(add)

    def apply(self, source: Any) -> _Objects:
        """Create objects, or merge them into those that exist, and return them as stored.

        `source` is a file, a folder, YAML text, a dict, a model of the official client, or a list of those.
        If any object is refused, InputError names its place and nothing is written.
        """
        manifests = objects_in(documents_of(source))
        checker = ManifestChecker()
        for manifest in manifests:
            checker.check(manifest)
        return self._call(lambda instance: instance.apply(manifests))

    def get(self, kind: str, name: str, namespace: str = "default") -> Obj:
        """One object. `kind` is spelt as for kubectl: `Pod`, `pods`, `po`. Raises LookupError."""
        resource = self._resource(kind)
        key = Key(namespace if resource.namespaced else "", name)
        obj = self._call(lambda instance: instance.server.find(resource, key))
        if obj is None:
            raise LookupError(f"{resource.kind} {key} not found")
        return obj

    def list(self, kind: str, namespace: str | None = None, *, labels: str = "") -> _Objects:
        """The objects of one namespace, or of all. `labels` is a selector such as `app=web`."""
        resource = self._resource(kind)
        return self._call(lambda instance: instance.server.list(resource, namespace or "", labelSelector=labels))

    def explain(self, pod: Any, namespace: str = "default") -> Explanation:
        """What the scheduler makes of a pod on each node. Nothing is written.

        `pod` is the name of a stored pod, or one manifest in any form that `apply` takes.
        """
        subject: Key | Sequence[Located]
        if isinstance(pod, str) and (match := _POD_NAME.fullmatch(pod)):
            subject = Key(match[1] or namespace, match[2])
        else:
            subject = documents_of(pod)
        return self._call(lambda instance: explain(instance.context, self._scheduler_config, subject))

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Return when no controller has work. Raises TimeoutError, naming those that keep going."""
        loop.run(self._engine.settle(timeout))

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        """`settle` for async tests. Their loop keeps running, so it can serve an extender meanwhile."""
        await loop.arun(self._engine.settle(timeout))

    def _new_engine(self, frozen_clock: bool) -> Engine:
        return Engine(Timeline(frozen_clock))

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

    def _resource(self, kind: str) -> Resource:
        served = self._instance.server.catalog.find(kind)
        if served is None:
            raise LookupError(f'the cluster has no kind "{kind}"')
        return served.resource


def _scheduler_config(source: Any) -> SchedulerConfig:
    if source is None:
        return SchedulerConfig()
    documents = documents_of(source)
    if len(documents) != 1:
        raise InputError(f"{source}: expected one KubeSchedulerConfiguration, found {len(documents)} documents")
    return SchedulerConfig.read(documents[0])
