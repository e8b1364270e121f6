"""The API server's errors, with Kubernetes' codes, reasons and texts. As `k8s.io/apimachinery/pkg/api/errors`."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource

NOT_MODELLED = "fakecluster does not model"


class NotModelledWarning(UserWarning):
    """A request succeeded, but a real cluster would have done more. The message names what."""


REDACTED = "<secret contents redacted>"
"""It stands wherever an error would quote a Secret's data, also where a real server's does."""


class Cause(NamedTuple):
    """What is wrong with one field."""

    field: str
    reason: str
    message: str


def details(resource: Resource, name: str) -> Obj:
    fields = {"name": name, "group": resource.group, "kind": resource.plural}
    return {key: value for key, value in fields.items() if value}


def join(causes: Sequence[Cause]) -> str:
    return aggregate(f"{cause.field}: {cause.message}" for cause in causes)


def aggregate(messages: Iterable[str]) -> str:
    """As Go's `errors.NewAggregate` prints them."""
    texts = list(dict.fromkeys(messages))
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def invalid(resource: Resource, name: str, causes: Sequence[Cause]) -> ApiError:
    return invalid_kind(resource.kind, name, causes, resource.group)


def invalid_kind(kind: str, name: str, causes: Sequence[Cause], group: str = "") -> ApiError:
    about = {"name": name, "group": group, "kind": kind, "causes": [cause._asdict() for cause in causes]}
    message = f'{kind}{"." if group else ""}{group} "{name}" is invalid: {join(causes)}'
    return ApiError(422, "Invalid", message, {key: value for key, value in about.items() if value})


def not_found(resource: Resource, name: str) -> ApiError:
    return ApiError(404, "NotFound", f'{resource.name} "{name}" not found', details(resource, name))


def no_route(message: str = "the server could not find the requested resource") -> ApiError:
    return ApiError(404, "NotFound", message, {})


def already_exists(resource: Resource, name: str, is_deleting: bool) -> ApiError:
    message = f'{"object is being deleted: " if is_deleting else ""}{resource.name} "{name}" already exists'
    return ApiError(409, "AlreadyExists", message, details(resource, name))


def conflict(resource: Resource, name: str, why: str) -> ApiError:
    message = f'Operation cannot be fulfilled on {resource.name} "{name}": {why}'
    return ApiError(409, "Conflict", message, details(resource, name))


def forbidden(resource: Resource, name: str, why: str, cause: Cause | None = None) -> ApiError:
    about = details(resource, name) | ({"causes": [cause._asdict()]} if cause else {})
    subject = f'{resource.name} "{name}" is ' if name else f"{resource.name} is " if resource.name else ""
    return ApiError(403, "Forbidden", f"{subject}forbidden: {why}", about)


def bad_request(message: str) -> ApiError:
    return ApiError(400, "BadRequest", message)


def internal(cause: str) -> ApiError:
    return ApiError(500, "InternalError", f"Internal error occurred: {cause}", {"causes": [{"message": cause}]})


def timed_out() -> ApiError:
    why = "request did not complete within requested timeout - context deadline exceeded"
    return ApiError(504, "Timeout", f"Timeout: {why}", {})


def not_allowed() -> ApiError:
    return ApiError(405, "MethodNotAllowed", "the server does not allow this method on the requested resource", {})


def unsupported_media_type(accepted: Iterable[str]) -> ApiError:
    message = "the body of the request was in an unknown format"
    return ApiError(415, "UnsupportedMediaType", f"{message} - accepted media types include: {', '.join(accepted)}")


def body_too_large(limit: int) -> ApiError:
    return ApiError(413, "RequestEntityTooLarge", f"Request entity too large: limit is {limit}")


def expired(revision: int, oldest: int) -> ApiError:
    return ApiError(410, "Expired", f"too old resource version: {revision} ({oldest})")


class ExpiredPage(ApiError):
    """The snapshot of a paged list is gone. The Status offers a token that goes on without one."""

    def __init__(self, message: str, token: str) -> None:
        super().__init__(410, "Expired", message)
        self._token = token

    def to_status(self) -> Obj:
        return super().to_status() | {"metadata": {"continue": self._token}}


def not_modelled(feature: str) -> ApiError:
    """For what Kubernetes does and the fake does not. It is a 4xx so that clients do not retry."""
    return bad_request(f"{NOT_MODELLED} {feature}")
