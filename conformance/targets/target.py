"""What a target offers. A scenario reaches it through API clients alone, so it cannot tell which one it is on."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass, field
from typing import ClassVar

from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj


@dataclass(frozen=True)
class Layout:
    """One cluster with this scheduler configuration or, if there are members, a hub over them."""

    scheduler_config: Obj
    members: Sequence[str]
    hub_controllers: Sequence[str]
    frozen_clock: bool
    member_configs: Mapping[str, Obj] = field(default_factory=dict)
    """The scheduler configuration of each member that has an extender."""


@dataclass(frozen=True)
class Stage:
    """Empty clusters for one scenario. A hub serves Karmada's resources, and the others the inventory's."""

    main: HttpApi
    members: Mapping[str, HttpApi]
    now: Callable[[], float]
    unrest: Callable[[], Awaitable[str | None]]
    """Names some work that is still under way, or gives None when the clusters are at rest."""
    refusing_updates: Callable[[str], AbstractContextManager[object]] | None = None
    """Within the block, the hub refuses to update a binding, with this message. It comes with the feature `faults`."""


class Target(ABC):
    features: ClassVar[frozenset[str]]
    patience: ClassVar[float]
    """The seconds for which an expectation may stay unmet."""

    @classmethod  # noqa: B027 (the embedded target needs nothing)
    def check_machine(cls) -> None:
        """Raises InputError if this machine lacks something, and says how to install it."""

    @abstractmethod
    def stage(self, layout: Layout) -> AbstractAsyncContextManager[Stage]: ...

    async def close(self) -> None:  # noqa: B027 (as above)
        """Release what is kept between scenarios."""
