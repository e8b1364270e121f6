"""What a plugin is. As `pkg/scheduler/framework`.

The filters and scores themselves are in schedcore, because the extender, `explain` and `drain` use them too.
"""

import random
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import msgspec

from schedcore.kube.api import Api
from schedcore.kube.lister import Lister
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource
from schedcore.model.selectors import Selector
from schedcore.predicates.verdict import Predicate, Verdict
from schedcore.preemption import Candidate
from schedcore.priorities.score import Ranking
from schedcore.state import ClusterState

if TYPE_CHECKING:
    from fakecluster.scheduler.cycle import Cycle
    from fakecluster.scheduler.profile import Profile

FILTERING, SCORING = ("preFilter", "filter"), ("preScore", "score")

ROOM_FREED = "room freed"
"""The event that a pod has left a node, shrunk, changed its labels, or lost its nominated node."""

Percent = Annotated[int, msgspec.Meta(ge=0, le=100)]


class Strict(msgspec.Struct, rename="camel", forbid_unknown_fields=True, frozen=True):
    """A part of the configuration file. Its `__post_init__` may raise ValueError."""


class Args(Strict, frozen=True):
    """A plugin's entry in `pluginConfig`. The methods give the keyword arguments of its filter and its score."""

    api_version: Literal["kubescheduler.config.k8s.io/v1"] = "kubescheduler.config.k8s.io/v1"
    kind: str = ""

    def for_filter(self) -> dict[str, Any]:
        return {}

    def for_score(self) -> dict[str, Any]:
        return {}


class AssumedPod(NamedTuple):
    """A pod that counts on its `spec.nodeName`, but is not bound yet."""

    pod: Obj
    profile: "Profile"
    since: float


class Write(NamedTuple):
    """A change that counts in the scheduler's cache at once, and that the binding cycle writes before `pre_bind`."""

    plugin: str
    resource: Resource
    old: Obj
    new: Obj


class Wait(NamedTuple):
    """Asks for `pre_bind` to be called again after one of the events, and at the latest at the deadline."""

    events: tuple[Hashable, ...]
    deadline: float


class PluginError(Exception):
    """Fails the attempt, which is repeated after a back-off. The text becomes the pod's message."""


class NoCandidate(Exception):
    """A postFilter plugin could not help the pod. The next one is asked, unless this is an error."""

    def __init__(self, why: str, *, keeps_nomination: bool = True, is_error: bool = False) -> None:
        super().__init__(why)
        self.keeps_nomination = keeps_nomination
        self.is_error = is_error


@dataclass(frozen=True)
class Plugin:
    """A function is called only if the profile enables the plugin at the extension point of that name."""

    name: str
    points: tuple[str, ...]
    """All at which a configuration may name it, also those at which the simulation has nothing to do."""
    weight: int = 0
    args: type[Args] = Args
    self_contained: tuple[str, ...] = ()
    """The points at which it works although the point that prepares for them is disabled."""

    pre_enqueue: Callable[[Obj], str] | None = None
    """Says why the pod may not be tried yet, or nothing."""
    queue_sort: Callable[[Obj], int] | None = None
    """The pod with the highest result is tried first."""
    pre_filter: Callable[[Obj], set[str] | Verdict | None] | None = None
    """Gives the names of the only nodes to look at, a refusal of them all, or None."""
    filter: Predicate | None = None
    """It is prepared at preFilter and applied at filter."""
    post_filter: Callable[["Cycle", Lister, random.Random], Awaitable[Candidate]] | None = None
    """Finds a node and victims for a pod that fits nowhere. Raises NoCandidate."""
    score: Ranking | None = None
    reserve: Callable[[AssumedPod, ClusterState], list[Write]] | None = None
    """Raises PluginError."""
    pre_bind: Callable[[AssumedPod, ClusterState, float], Wait | None] | None = None
    """Is given the time, and returns None once the pod may be bound. Raises PluginError."""
    bind: Callable[[Obj, Api], Awaitable[None]] | None = None
    """Raises PluginError."""

    events: tuple[Hashable, ...] = ()
    """What could help a pod that the filter refused: `ROOM_FREED`, or a change to a resource. Nodes always count."""
    awaited_pods: Callable[[Obj], Iterable[Selector]] | None = None
    """For a pod that the filter refused, selects the other pods whose placement could help it."""
