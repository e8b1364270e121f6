"""What a subject offers to the runner."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from conformance.settings import Dialect
from conformance.subjects.estimators import Panel
from conformance.targets.target import Cluster, Environment
from schedcore.kube.api import WatchingApi
from schedcore.model.objects import Obj

ESTIMATED = "member"
"""The name of the cluster that an estimator is started for."""


class Misbehaved(Exception):
    """The subject did not do what every scenario needs of it."""

    def __init__(self, expected: str, found: str) -> None:
        super().__init__(f"expected {expected}, found {found}")
        self.expected = expected
        self.found = found


class Program(Protocol):
    """A subject's process or container."""

    title: str

    def exit_code(self) -> int | None: ...

    def output(self) -> str:
        """The last of it."""


@dataclass(frozen=True)
class RunningExtender:
    url: str
    catch_up: Callable[[], Awaitable[None]] | None = None
    """Returns once the extender reflects every write made before the call. Without it, the runner probes."""
    started: Callable[[], Awaitable[None]] | None = None
    """Returns once it listens. Raises Misbehaved."""


@dataclass(frozen=True)
class RunningEstimator:
    address: str
    start_seconds: float = 0
    """For how long its calls may fail with UNAVAILABLE."""


class Subject(Protocol):
    name: str
    features: frozenset[str]
    dialect: Dialect
    programs: list[Program]
    """Those that it has started for the present scenario."""

    def extender(
        self, cluster: Cluster, predicates: Sequence[str] | None
    ) -> AbstractAsyncContextManager[RunningExtender]:
        """Run an extender for the cluster, with its default predicates or with those named."""

    def descheduler(self, environment: Environment, timeout: float) -> AbstractAsyncContextManager["Sweeper"]: ...

    def estimator(self, cluster: Cluster) -> AbstractAsyncContextManager[RunningEstimator]: ...

    async def drain(self, api: WatchingApi, node: str, options: Mapping[str, Any], now: float) -> Obj:
        """Plan the node's drain. The options and the plan are those of `schedcore drain -o json`."""

    async def close(self) -> None: ...


class Sweeper(Protocol):
    async def __call__(self, panel: Panel, threshold: float, *, afresh: bool = False) -> None:
        """Have every binding judged once with the panel's answers, if `afresh` by a new process. Raises Misbehaved."""
