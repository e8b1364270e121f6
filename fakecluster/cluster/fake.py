"""A fake cluster's Python API, which is synchronous and thread-safe."""

import os
import re
from collections.abc import Awaitable, Callable, Collection, Container, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from fakecluster.apiserver.filters.request_log import RequestLog
from fakecluster.cluster import components, kind_start, loading, snapshots
from fakecluster.cluster.base import Cluster
from fakecluster.cluster.faults import Faults
from fakecluster.cluster.inputs import documents_of
from fakecluster.cluster.instance import ForkState, Instance, run_instance
from fakecluster.kubelet.answers import Answer
from fakecluster.runtime import gaps, loop
from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.credentials import Access, certificates
from fakecluster.runtime.manager import SETTLE_SECONDS, Manager
from fakecluster.runtime.owner import Owner
from fakecluster.runtime.routes import Target
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.explain import explain
from fakecluster.scheduler.explanation import Explanation
from schedcore.errors import InputError
from schedcore.files.atomic import write_file
from schedcore.files.documents import Located
from schedcore.files.json_text import collector_paused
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

    def __init__(self, manager: Manager) -> None:
        self._manager = manager
        self._owner = Owner()

    def now(self) -> datetime:
        self._owner.check()
        return datetime.fromtimestamp(self._manager.clock.now(), UTC)

    def advance(self, duration: str | float | timedelta) -> None:
        """Move on by `"6m"`, seconds or a timedelta. What falls due happens in order, and the cluster settles."""
        self._owner.check()
        loop.run(self._manager.advance(seconds_of(duration)))


class _Options(NamedTuple):
    scheduler_config: SchedulerConfig
    controllers: list[components.Factory]
    seed: int
    like_kind: bool


class FakeCluster(Cluster):
    """An API server on a loopback port, with a scheduler and controllers. It runs until it is closed.

    `controllers` is `all`, `none`, `a,b` or `all,-a`. `scheduler_config` is a KubeSchedulerConfiguration, as
    a path, YAML text or a dict. `seed` decides names, UIDs and ties. A frozen clock moves only by `advance`.
    With `host` set to `0.0.0.0`, containers and other machines can reach it too. `like_kind` gives it the node, the
    default StorageClass and the user of a new kind cluster.
    """

    def __init__(
        self,
        *,
        controllers: str = "all",
        scheduler_config: Any = None,
        seed: int = 0,
        frozen_clock: bool = False,
        like_kind: bool = False,
        port: int = 0,
        host: str = LOOPBACK,
    ) -> None:
        config = _scheduler_config(scheduler_config)
        options = _Options(config, components.select(controllers, config), seed, like_kind)
        self._start(options, self._new_manager(frozen_clock), port, host=host)
        if like_kind:
            self.apply(kind_start.manifests())
            self.settle()

    def _start(
        self, options: _Options, manager: Manager, port: int = 0, state: ForkState | None = None, host: str = LOOPBACK
    ) -> None:
        if host not in (LOOPBACK, "0.0.0.0"):
            raise InputError(f"a cluster listens on {LOOPBACK} or on 0.0.0.0, not on {host}")
        super().__init__()
        self._options = options
        self._manager = manager
        self.seed = options.seed
        self.clock = Clock(manager)
        self._running: Instance | None = loop.run(
            self._on_loop.enter_async_context(
                run_instance(manager, options.controllers, options.seed, port, state, host)
            )
        )
        self._on_loop.push_async_callback(manager.stop)
        if options.like_kind:
            self._instance.server.authenticator.admin = kind_start.USER
        self._faults, self._requests = self._instance.faults, self._instance.requests

    def close(self) -> None:
        """Stop, and free the port and the kubeconfig. Raises the exception of a controller that threw unnoticed."""
        if self._owner.is_here:
            super().close()
            self._running = None
            self._manager.raise_failure()
            if fatal := gaps.take_fatal():
                raise fatal

    @property
    def faults(self) -> Faults:
        """Breaks the requests of clients on demand."""
        self._owner.check()
        return self._faults

    @property
    def requests(self) -> RequestLog:
        """What clients have asked over HTTP."""
        self._owner.check()
        return self._requests

    def explain(self, pod: Any, namespace: str = "default") -> Explanation:
        """What the scheduler makes of a pod on each node. Nothing is written.

        `pod` is the name of a stored pod, or one manifest in any form that `apply` takes.
        """
        subject: Key | Sequence[Located]
        if isinstance(pod, str) and (match := _POD_NAME.fullmatch(pod)):
            subject = Key(match[1] or namespace, match[2])
        else:
            subject = documents_of(pod)
        return self._call(lambda instance: explain(instance.context, self._options.scheduler_config, subject))

    def fork(self) -> "FakeCluster":
        """Settle, and start an independent cluster with the same objects, time and options. Faults are not copied."""
        return self._template().start()

    def explore_faults(
        self,
        *,
        faults: str | Collection[str] | None = None,
        verb: str | Collection[str] | None = None,
        resource: str | None = None,
        only: str | None = None,
    ) -> Iterator["FakeCluster"]:
        """Forks for a `for` loop, each the default cluster for one round of its body.

        The first is undisturbed. Each later one has one fault at one of the requests that clients made in the first.
        `faults`, `verb` and `resource` narrow the choice. `only` repeats the one round that a failure has named.
        """
        from fakecluster.cluster.exploring.loop import explore

        return explore(self, faults, verb, resource, only)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every object and the time to a snapshot, in one step."""

        async def encode(instance: Instance) -> bytes:
            return snapshots.encode(instance.server, instance.context.clock.now())

        write_file(Path(path), self._call(encode), private=True)

    @collector_paused()
    def load(self, source: Any) -> None:
        """Take in snapshots, dumps and manifests, in any order and in any form that `apply` takes.

        An object that has a UID keeps it, and its status. If one is refused, InputError says where; none is written.
        """
        items = loading.read(documents_of(source))
        self._call(lambda instance: loading.load(instance, items))

    def settle(self, timeout: float = SETTLE_SECONDS) -> None:
        """Return when no controller has work. Raises TimeoutError, naming those that keep going."""
        self._owner.check()
        loop.run(self._manager.settle(timeout))

    async def asettle(self, timeout: float = SETTLE_SECONDS) -> None:
        """`settle` for async tests. Their loop keeps running, so it can serve an extender meanwhile."""
        self._owner.check()
        await loop.arun(self._manager.settle(timeout))

    def _template(self) -> "Template":
        async def settled(instance: Instance) -> ForkState:
            await self._manager.settle()
            return instance.fork_state()

        return Template(self._options, self._call(settled))

    @property
    def _access(self) -> Access:
        return loop.run(self._instance.listener.open())

    @property
    def _token(self) -> str:
        return self._instance.server.authenticator.admin_token

    def _tls_options(self) -> dict[str, Any]:
        """A context that trusts our authority already, and resumes the session of an earlier cluster."""
        return {"ssl_context": certificates().official_client, "ca_certs": None}

    def _route(self, source: str, target: Target) -> None:
        async def add(instance: Instance) -> None:
            instance.server.outbound.routes.add(source, target)
            self._manager.retry_now()  # A controller may have failed for lack of this route.

        self._call(add)

    def _answer(self, answer: Answer) -> None:
        self._instance.server.answers.append(answer)

    def _resource(self, kind: str) -> Resource | None:
        served = self._instance.server.catalog.find(kind)
        return served.resource if served else None

    def _request(self, work: Callable[[Api], Awaitable[_Result]]) -> _Result:
        return self._call(lambda instance: work(instance.server.api))

    async def _write(self, manifests: Sequence[Located]) -> _Objects:
        return await self._instance.apply(manifests)

    async def _nodes(self, api: Api) -> Container[Key]:
        return self._instance.server.store.records(NODES.name)

    def _new_manager(self, frozen_clock: bool) -> Manager:
        return Manager(Timeline(frozen_clock))

    def _call(self, work: Callable[[Instance], Awaitable[_Result]]) -> _Result:
        """Every call that reads or writes objects goes through here, which is what makes a frozen run repeat."""
        instance = self._instance

        async def in_turn() -> _Result:
            await self._manager.finish_local_work()
            return await work(instance)

        with gaps.collecting() as warnings:
            result = loop.run(in_turn())
        gaps.warn(warnings)
        return result

    @property
    def _instance(self) -> Instance:
        self._check_usable()
        assert self._running
        return self._running


class Template(NamedTuple):
    """A settled cluster at one moment. Forks can start from it even after that cluster is closed."""

    options: _Options
    state: ForkState

    def start(self, port: int = 0, host: str = LOOPBACK) -> FakeCluster:
        fork = FakeCluster.__new__(FakeCluster)
        fork._start(self.options, Manager(self.state.clock.fork()), port, self.state, host)
        return fork


def _scheduler_config(source: Any) -> SchedulerConfig:
    if source is None:
        return SchedulerConfig()
    documents = documents_of(source)
    if len(documents) != 1:
        raise InputError(f"{source}: expected one KubeSchedulerConfiguration, found {len(documents)} documents")
    return SchedulerConfig.read(documents[0])
