"""Somebody else's extender, descheduler or estimator, or several of them."""

import asyncio
import shlex
import socket
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, ExitStack, asynccontextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from yarl import URL

from conformance.settings import Dialect, ExtenderSettings, Settings
from conformance.subjects import programs
from conformance.subjects.subject import ESTIMATED, Misbehaved, Program, RunningEstimator, RunningExtender, Sweeper
from conformance.subjects.sweeps import observed_descheduler
from conformance.targets.target import Cluster, Environment
from fakecluster.real.workspace import Workspace
from schedcore.files.atomic import write_file
from schedcore.kube.api import Api, ApiError, WatchingApi
from schedcore.model.objects import Obj, uid_of
from schedcore.model.resources import LEASES
from schedcore.process.serving import LOOPBACK

_PAUSE = 0.02


class Foreign:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stack = ExitStack()
        self._published = b""
        self._never_listens: Misbehaved | None = None
        self.programs: list[Program] = []
        extender, command = settings.extender, settings.descheduler
        self.dialect = extender.dialect if extender else Dialect({})
        features = set(self.dialect.verbs) - {"filter"}
        if extender:
            features |= {"extender"} | ({"node-names"} if self.dialect.form != "nodes" else set())
            features |= set() if extender.url or extender.port else {"extender-per-member", "replicas"}
        if command:
            features |= {"descheduler"} | ({"threshold-choice"} if "{threshold}" in shlex.join(command) else set())
        features |= {"estimator"} if settings.estimator else set()
        features |= set() if extender and extender.url else {"restarts", "outages"}
        self.features = frozenset(features)
        names = [_name(extender)] if extender else []
        self.name = " and ".join(filter(None, [*names, shlex.join(command), shlex.join(settings.estimator)]))

    async def close(self) -> None:
        self._stack.close()

    @cached_property
    def _workspace(self) -> Workspace:
        return self._stack.enter_context(Workspace())

    @asynccontextmanager
    async def extender(self, cluster: Cluster, predicates: Sequence[str] | None) -> AsyncIterator[RunningExtender]:
        given, title = self._settings.extender, "the extender"
        assert given
        async with AsyncExitStack() as stack:
            program, port, kubeconfig = None, given.port or _free_port(), cluster.kubeconfig()
            if not given.url:
                await stack.enter_async_context(_removing_new_leases(cluster.api))
            if given.url:
                self._publish(Path(given.kubeconfig), kubeconfig)
            elif given.image:
                starting = programs.container(self._workspace, title, given.image, given.command, kubeconfig, port)
                program, port = await stack.enter_async_context(starting)
            else:
                program = stack.enter_context(
                    programs.process(self._workspace, title, given.command, kubeconfig, port=port)
                )
            if program:
                self.programs.append(program)
                stack.callback(self.programs.remove, program)
            url = given.url or f"http://{LOOPBACK}:{port}"
            yield RunningExtender(url, started=lambda: self._until_listening(URL(url), program))

    def _publish(self, path: Path, kubeconfig: bytes) -> None:
        if not self._published:
            self._stack.callback(path.unlink, missing_ok=True)
        if kubeconfig != self._published:
            write_file(path, kubeconfig, private=True)
            self._published = kubeconfig

    async def _until_listening(self, url: URL, program: Program | None) -> None:
        """Or until the program has ended, which the runner reports."""
        seconds = self._settings.start_timeout
        if self._never_listens:  # Do not wait for the same failure once for each scenario.
            raise self._never_listens
        deadline = time.monotonic() + seconds
        while not (program and program.exit_code() is not None):
            try:
                _, writer = await asyncio.wait_for(asyncio.open_connection(url.host, url.port), seconds)
            except OSError:
                if time.monotonic() > deadline:
                    found = f"nothing does after {seconds:g} s"
                    self._never_listens = Misbehaved(f"the extender listens on {url.host}, port {url.port}", found)
                    raise self._never_listens from None
                await asyncio.sleep(_PAUSE)
            else:
                writer.close()
                return

    def descheduler(self, environment: Environment, timeout: float) -> AbstractAsyncContextManager[Sweeper]:
        def start(stack: ExitStack, threshold: float) -> Program:
            values = {"threshold": f"{threshold:.10g}s", "port": _free_port()}
            return self._start(stack, "the descheduler", self._settings.descheduler, environment.main, **values)

        return observed_descheduler(environment, start, timeout, self._settings.start_timeout)

    @asynccontextmanager
    async def estimator(self, cluster: Cluster) -> AsyncIterator[RunningEstimator]:
        port, command = _free_port(), self._settings.estimator
        with ExitStack() as stack:
            self._start(stack, "the estimator", command, cluster, port=port, cluster=ESTIMATED)
            yield RunningEstimator(f"{LOOPBACK}:{port}", self._settings.start_timeout)

    def _start(self, stack: ExitStack, title: str, command: Sequence[str], on: Cluster, **values: object) -> Program:
        program = stack.enter_context(programs.process(self._workspace, title, command, on.kubeconfig(), **values))
        self.programs.append(program)
        stack.callback(self.programs.remove, program)
        return program

    async def drain(self, api: WatchingApi, node: str, options: Mapping[str, Any], now: float) -> Obj:
        raise Misbehaved("a drain plan", "only schedcore plans drains")


@asynccontextmanager
async def _removing_new_leases(api: Api) -> AsyncIterator[None]:
    """A killed program leaves its Lease, which its successor would wait out. kind's reset spares this namespace."""
    before = set(map(uid_of, await api.list(LEASES, "kube-system")))
    try:
        yield
    finally:
        with suppress(ApiError):
            for lease in await api.list(LEASES, "kube-system"):
                if uid_of(lease) not in before:
                    await api.delete(LEASES, lease)


def _name(extender: ExtenderSettings) -> str:
    if extender.url:
        return str(URL(extender.url).with_user(None))
    return extender.image or shlex.join(extender.command)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])
