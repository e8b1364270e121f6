"""What a controller is: a repeatable step from the present state to the wanted one.

As controller-runtime's `pkg/reconcile` and `pkg/handler`.
"""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from fakecluster.runtime.clock import Timeline
from fakecluster.runtime.pod_limit import PodLimit
from fakecluster.runtime.randomness import RandomStreams
from fakecluster.runtime.signing import Signer
from schedcore.kube.api import Api
from schedcore.kube.events import Correlator
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj, controller_of, key_of
from schedcore.model.resources import Resource


@dataclass(frozen=True)
class Context:
    """A cluster, fake or real, as a controller reaches it. The lister already shows the controller's own writes."""

    api: Api
    lister: Lister
    clock: Timeline
    streams: RandomStreams
    pod_limit: PodLimit = field(default_factory=PodLimit)
    signer: Signer = field(default_factory=Signer, kw_only=True)


class Watch(NamedTuple):
    """Turns a change, given as the object before and after, into the keys to look at again."""

    resource: Resource
    keys: Callable[[Obj | None, Obj | None], Iterable[Key]]
    lister: Lister | None = None
    """Where to watch, if not in the controller's own cluster."""
    is_pure: bool = False
    """Whether `keys` keeps no state. A fork then need not replay its pods and nodes to it."""
    replays: bool = True
    """Whether the objects that are there at the start count as changes."""


class WatchAll(NamedTuple):
    """A watch on all resources. Its function is first given the name of the one that changed."""

    keys: Callable[[str, Obj | None, Obj | None], Iterable[Key]]


class Requeue(Exception):
    """Asks for another attempt after a back-off."""


class Controller(ABC):
    component: ClassVar[str] = ""
    """The `source.component` of its events."""
    program: ClassVar[str] = "kube-controller-manager"
    """The field manager of its writes."""
    keeps_only_caches: ClassVar[bool] = False
    """Whether it can find all that it knows when a step needs it. A fork then replays no object to its watches."""
    enqueue: Callable[[Key], None]
    """Asks for a step from outside any watch. The work queue sets it."""

    def __init__(self, cluster: Context) -> None:
        self.api = cluster.api.named(f"{self.program}/{type(self).__name__}")
        self.lister = cluster.lister
        self.clock = cluster.clock
        self._streams = cluster.streams
        self.memory: dict[Any, Any] = {}
        """What no object shows, such as when a wait began. A fork gets a copy, and a snapshot does not."""

    @abstractmethod
    def watches(self) -> Iterable[Watch | WatchAll]: ...

    @abstractmethod
    async def reconcile(self, key: Key) -> float | None:
        """Take one step for `key`. A number asks for another after that many seconds.

        ApiError and Requeue lead to a retry. Any other exception is a bug, which `settle` raises.
        A step that keeps state about a pod or a node must ask for another, because a fork repeats only those steps.
        """

    def held_back(self) -> Iterable[Key]:
        """Give up the keys whose step was put off only so that clients could see a state. `settle` then runs them."""
        return ()

    async def close(self) -> None:  # noqa: B027 (few controllers hold anything)
        """Release what the controller holds."""

    @cached_property
    def rng(self) -> random.Random:
        return self._streams[type(self).__name__]

    @cached_property
    def recorder(self) -> Correlator:
        return Correlator(self.api, self.component, self.clock.now)


def until_next(now: float, moments: Iterable[float]) -> float | None:
    """The seconds until the first of the moments that is still to come, as `reconcile` returns them."""
    return min((moment - now for moment in moments if now < moment < math.inf), default=None)


def related(resource: Resource, keys: Callable[[Obj], Iterable[Key]]) -> Watch:
    """Enqueue the keys that the object gives, both before and after its change."""
    return Watch(
        resource, lambda old, new: [*keys(old), *keys(new)] if old and new else keys(new or old or {}), is_pure=True
    )


def itself(resource: Resource) -> Watch:
    return related(resource, lambda obj: [key_of(obj)])


def changed(resource: Resource, aspect: Callable[[Obj], object], keys: Callable[[Obj], Iterable[Key]]) -> Watch:
    """Like `related`, but only when the object comes, goes, or changes in this aspect."""
    every = related(resource, keys).keys
    return Watch(
        resource, lambda old, new: () if old and new and aspect(old) == aspect(new) else every(old, new), is_pure=True
    )


def only(resource: Resource, matters: Callable[[Obj], object]) -> Watch:
    """Like `itself`, for a controller that has nothing to do for most objects."""
    return Watch(resource, lambda _, new: [key_of(new)] if new and matters(new) else (), is_pure=True)


def owner(resource: Resource, kind: str) -> Watch:
    """Enqueue the object's controller, if it is of this kind."""

    def keys(obj: Obj) -> list[Key]:
        reference = controller_of(obj)
        return [Key(key_of(obj).namespace, reference["name"])] if reference and reference["kind"] == kind else []

    return related(resource, keys)
