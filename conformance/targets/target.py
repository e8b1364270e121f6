"""What a target offers. A scenario reaches it through API clients alone, so it cannot tell which one it is on."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from conformance.settings import Settings
from fakecluster.schema import tables
from schedcore.kube.api import Api, WatchingApi
from schedcore.model.objects import Obj


class Unsupported(Exception):
    """A scenario cannot run here. The text names the feature."""


@dataclass(frozen=True)
class Layout:
    """One cluster with this scheduler configuration or, if there are members, a hub over them."""

    scheduler_config: Obj
    members: Sequence[str]
    hub_controllers: Sequence[str]
    frozen_clock: bool
    member_configs: Mapping[str, Obj] = field(default_factory=dict)
    """The scheduler configuration of each member that has an extender."""
    manifests: Mapping[str | None, Sequence[Obj]] = field(default_factory=dict)
    """All that the scenario will write or offer: by member, and under None for the main cluster."""


@dataclass(frozen=True)
class Cluster:
    """Subjects see it as it is. A scenario may see it in other terms, where a target cannot use the scenario's own."""

    api: WatchingApi
    kubeconfig: Callable[[], bytes]

    @property
    def seen(self) -> Api:
        """The cluster in the scenario's terms."""
        return self.api

    def outward(self, value: Any) -> Any:
        """From the scenario's terms into the cluster's."""
        return value

    def inward(self, text: bytes) -> bytes:
        """JSON, from the cluster's terms into the scenario's."""
        return text


class Faults(Protocol):
    """Of the main cluster. They come with the feature `faults`."""

    def refuse_updates(self, message: str) -> AbstractContextManager[object]:
        """Within the block, the hub refuses to update a binding, with this message."""

    def hit_next_write(self, fault: str) -> AbstractContextManager[object]:
        """Within the block, a client's first bind, or its first update of a binding, meets this value of `during`."""

    def slow_binds(self) -> AbstractContextManager[object]:
        """Within the block, a client's bind takes a moment, so binds that are sent together are under way together."""

    def expire_watches(self) -> None:
        """A client that has lost its watch then has to list again."""


class Write(NamedTuple):
    at: float
    """On the monotonic clock."""
    member: str
    verb: str
    resource: str
    name: str
    is_dry_run: bool
    code: int | None


@dataclass(frozen=True)
class Environment:
    """Empty clusters for one scenario. A hub serves Karmada's resources, and the others the inventory's."""

    main: Cluster
    members: Mapping[str, Cluster]
    now: Callable[[], float]
    pending_work: Callable[[], Awaitable[str | None]]
    """Names some work that is still under way, or gives None when the clusters are at rest."""
    faults: Faults | None = None
    save_logs: Callable[[str], Awaitable[str]] | None = None
    """Saves the clusters' logs under a scenario's name, and says where."""
    writes: Callable[[], Iterable[Write]] = tuple
    """What clients have written, where the target can tell."""


class Diagnosis(NamedTuple):
    """What `conformance doctor` says of a target, beside whether it is ready."""

    kubernetes: str
    """The version that it would run, or nothing if that cannot be told."""
    warnings: Sequence[str] = ()


def release_warnings(what: str, version: str, remedy: str) -> list[str]:
    """A warning if `version` is not of the release that the fake and the golden scenarios follow."""
    release = "{major}.{minor}".format_map(tables.version())
    if version.startswith(f"v{release}."):
        return []
    return [
        f"the version of {what} is {version or 'unknown'}, but the scenarios are for Kubernetes {release}. {remedy}"
    ]


class Target(ABC):
    features: ClassVar[frozenset[str]]
    timeout: ClassVar[float]
    """The seconds for which an expectation may stay unmet."""
    is_serial: ClassVar[bool] = False
    """Whether its clusters are so large that only one process may have them."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @classmethod  # noqa: B027 (the embedded target needs nothing)
    def check_machine(cls) -> None:
        """Raises InputError if this machine lacks something, and says how to install it."""

    @abstractmethod
    def diagnose(self) -> Diagnosis:
        """It starts no cluster, and works on a machine that lacks something too. Raises InputError."""

    def plan_for(self, layout: Layout) -> None:  # noqa: B027 (only some targets plan ahead)
        """Hear of an environment that will be asked for."""

    @abstractmethod
    def environment(self, layout: Layout) -> AbstractAsyncContextManager[Environment]:
        """Raises InputError or Unsupported."""

    async def close(self) -> None:  # noqa: B027 (as above)
        """Release what is kept between scenarios."""
