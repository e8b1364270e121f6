"""What admission plugins and strategies are told of a write. As `Attributes` of `k8s.io/apiserver/pkg/admission`."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from fakecluster.apiserver.auth.users import UserInfo
from fakecluster.apiserver.storage.lister import StoreLister
from schedcore.kube.api import ApiError
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import NAMESPACES, Resource

if TYPE_CHECKING:
    from fakecluster.apiserver.registry.conversion import Converter
    from fakecluster.apiserver.request import RoutedRequest
    from fakecluster.apiserver.webhook.client import WebhookClient

Operation: TypeAlias = Literal["CREATE", "UPDATE", "DELETE", "CONNECT"]


class FollowUp(NamedTuple):
    """A request that the server makes itself after a write. The body of a PATCH is a merge patch."""

    method: str
    path: str
    body: Obj | None = None


class Prerequisite(NamedTuple):
    """An object that the server creates just before it stores another, and deletes again if that fails."""

    resource: Resource
    obj: Obj
    refusal: Callable[[ApiError], ApiError]
    """Gives the client's error from the one with which this object was refused."""


@dataclass(slots=True)
class Reservations:
    """Cluster IPs and node ports that are allocated to objects which are not stored yet."""

    _of_all: set[str]
    _own: list[str] = field(default_factory=list)

    def __contains__(self, value: str) -> bool:
        return value in self._of_all

    def add(self, value: str) -> None:
        """Hold the value until this request is stored, refused, retried or cancelled."""
        self._of_all.add(value)
        self._own.append(value)

    def release(self) -> None:
        self._of_all.difference_update(self._own)
        self._own.clear()


@dataclass(slots=True)
class Reinvocation:
    """What the first round of mutating webhooks leaves for the second. The sets hold those that ask for one."""

    up_to_date: set[tuple[str, str]] = field(default_factory=set)
    outdated: set[tuple[str, str]] = field(default_factory=set)
    result: Obj | None = None

    def note_change(self) -> None:
        self.outdated |= self.up_to_date


@dataclass(slots=True)
class Attributes:
    operation: Operation
    resource: Resource
    subresource: str
    key: Key
    """From the URL. For a POST to a collection the name is empty here, and only `obj` has it."""
    user: UserInfo
    obj: Obj
    """What is to be stored, or the body of a subresource such as a Binding. Empty for a delete."""
    old: Obj | None
    is_dry_run: bool
    warnings: list[str]
    cluster: StoreLister
    now: str
    rng: random.Random
    reservations: Reservations
    request: "RoutedRequest"
    converter: "Converter"
    webhooks: "WebhookClient"
    deadline: float
    """When the request times out, by `time.monotonic`."""
    delete_options: Obj | None = None
    reinvocation: Reinvocation | None = None
    """Set once a webhook has changed the object."""
    companions: list[Callable[[], list[tuple[Resource, Obj]]]] = field(default_factory=list)
    """Each gives other objects to store in the same step as this one. It is called just before, and may refuse."""
    prerequisites: list[Prerequisite] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Empty while the name is still to be generated, and for each object of a delete-collection."""
        return "" if self.request.verb == "deletecollection" else self.key.name or name_of(self.obj)

    @property
    def namespace(self) -> str:
        """A Namespace counts as being in itself."""
        return self.key.name or self.name if self.resource == NAMESPACES else self.key.namespace
