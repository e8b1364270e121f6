"""What a controller is: a repeatable step from the present state to the wanted one."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from fakecluster.timeline import Timeline
from schedcore.kube.api import Api
from schedcore.kube.view import View
from schedcore.model.objects import Key, Obj, controller_of, key_of
from schedcore.model.resources import Resource


@dataclass(frozen=True)
class Context:
    """A cluster, fake or real, as a controller reaches it. The view shows the controller's own writes."""

    api: Api
    view: View
    clock: Timeline
    rng: random.Random


class Trigger(NamedTuple):
    """Turns a change, given as the object before and after, into the keys to look at again."""

    resource: Resource
    keys: Callable[[Obj | None, Obj | None], Iterable[Key]]
    view: View | None = None
    """Where to watch, if not in the controller's own cluster."""


class TryAgain(Exception):
    """Asks for another attempt after a back-off."""


class Controller(ABC):
    def __init__(self, cluster: Context) -> None:
        self.api = cluster.api
        self.view = cluster.view
        self.clock = cluster.clock
        self.rng = cluster.rng

    @abstractmethod
    def triggers(self) -> Iterable[Trigger]: ...

    @abstractmethod
    async def reconcile(self, key: Key) -> float | None:
        """Take one step for `key`. A number asks for another after that many seconds.

        ApiError and TryAgain lead to a retry. Any other exception is a bug, which `settle` raises.
        """

    async def close(self) -> None:  # noqa: B027 (few controllers hold anything)
        """Release what the controller holds."""


def related(resource: Resource, keys: Callable[[Obj], Iterable[Key]]) -> Trigger:
    """Wake the keys that the object gives, both before and after its change."""
    return Trigger(resource, lambda old, new: [key for obj in (old, new) if obj for key in keys(obj)])


def itself(resource: Resource) -> Trigger:
    return related(resource, lambda obj: [key_of(obj)])


def owner(resource: Resource, kind: str) -> Trigger:
    """Wake the object's controller, if it is of this kind."""

    def keys(obj: Obj) -> list[Key]:
        reference = controller_of(obj)
        return [Key(key_of(obj).namespace, reference["name"])] if reference and reference["kind"] == kind else []

    return related(resource, keys)
