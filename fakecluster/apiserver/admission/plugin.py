"""What an admission plugin is. As `Interface` of `k8s.io/apiserver/pkg/admission`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes, FollowUp, Operation
from schedcore.kube.api import ApiError
from schedcore.model.resources import Resource


class Plugin(ABC):
    """A plugin refuses a request by raising ApiError. It may wait, and may make requests of its own meanwhile.

    If another write reaches the object first, the request passes admission again.
    """

    name: ClassVar[str]
    """As for `--enable-admission-plugins`."""

    @abstractmethod
    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        """Whether the plugin wants such requests. The answer is cached, so it must not change."""

    async def mutate(self, attributes: Attributes) -> None:  # noqa: B027 (most plugins have one of the two)
        """Change `attributes.obj`. It is not validated yet, and a new one has no UID and no generated name.

        It runs a second time after a webhook has changed the object, so it must not repeat its own changes.
        """

    async def validate(self, attributes: Attributes) -> None:  # noqa: B027
        """Accept or refuse the object. It has passed validation, and must not be changed."""

    def follow_ups(self, attributes: Attributes) -> Iterable[FollowUp]:
        """The requests to make once the object is stored."""
        return ()


def forbidden(attributes: Attributes, why: str, cause: errors.Cause | None = None) -> ApiError:
    """As `admission.NewForbidden`: an object whose name is still to be generated goes by its prefix."""
    name = attributes.name or attributes.obj.get("metadata", {}).get("generateName", "Unknown")
    return errors.forbidden(attributes.resource, name, why, cause)
