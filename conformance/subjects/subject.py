"""What a subject offers to the runner."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from schedcore.kube.client import HttpApi
from schedcore.model.objects import Obj


@dataclass(frozen=True)
class RunningExtender:
    urls: Mapping[str, str]
    """By verb: filter, prioritize, preempt, bind."""
    catch_up: Callable[[], Awaitable[None]]
    """Returns once the extender reflects every write made before the call."""


class Subject(Protocol):
    features: frozenset[str]

    def extender(self, api: HttpApi, predicates: Sequence[str] | None) -> AbstractAsyncContextManager[RunningExtender]:
        """Run an extender for the cluster, with its default predicates or with those named."""

    async def sweep(
        self, hub: HttpApi, estimators: Mapping[str, str], threshold: float, now: Callable[[], float], timeout: float
    ) -> None:
        """Make one whole descheduling pass. `estimators` gives HOST:PORT for each member, and `timeout` is theirs."""

    async def drain(self, api: HttpApi, node: str, options: Mapping[str, Any], now: float) -> Obj:
        """Plan the node's drain. The options and the plan are those of `schedcore drain -o json`."""
