"""Reads a webhook's reply, and says what is wrong with it in the words of `k8s.io/client-go/rest`."""

from typing import Generic, TypeVar

import msgspec

from fakecluster.validation.field import show
from schedcore.kube.api import JSON

_Response = TypeVar("_Response")
_MAX_QUOTED = 2048
_NO_MAPPING = (
    r'json: cannot unmarshal string into Go value of type struct { APIVersion string "json:\"apiVersion,omitempty\""; '
    r'Kind string "json:\"kind,omitempty\"" }'
)
"""A real server reads what is not JSON as YAML, in which most text is one string."""
_STATUS_TEXTS = {
    400: "the server rejected our request for an unknown reason",
    401: "the server has asked for the client to provide credentials",
    404: "the server could not find the requested resource",
    405: "the server does not allow this method on the requested resource",
    409: "the server reported a conflict",
    422: "the server rejected our request due to an error in our request",
    429: "the server has received too many requests and has asked us to try again later",
    503: "the server is currently unable to handle the request",
    504: "the server was unable to return a response in the time allotted, but may still be processing the request",
}


class WebhookError(Exception):
    """A call that gave no usable answer. For an admission webhook, the `failurePolicy` decides what follows."""

    def __init__(self, why: str, stage: str = "failed to call webhook") -> None:
        super().__init__(why)
        self.stage = stage


class _Cause(msgspec.Struct, omit_defaults=True):
    reason: str | None = None
    message: str | None = None
    field: str | None = None


class _Details(msgspec.Struct, omit_defaults=True, rename="camel"):
    name: str | None = None
    group: str | None = None
    kind: str | None = None
    uid: str | None = None
    causes: list[_Cause] | None = None
    retry_after_seconds: int | None = None


class Status(msgspec.Struct):
    """As everywhere in a reply, Go takes a null for an absent field."""

    kind: str | None = None
    status: str | None = None
    message: str | None = None
    reason: str | None = None
    details: _Details | None = None
    code: int | None = None


class Review(msgspec.Struct, Generic[_Response], rename="camel"):
    api_version: str | None = None
    kind: str | None = None
    response: _Response | None = None

    def type_problem(self, api_version: str, kind: str) -> str:
        if (self.api_version, self.kind) == (api_version, kind):
            return ""
        group, _, version = (self.api_version or "").rpartition("/")
        found = f"{group}/{version}, Kind={self.kind or ''}"
        return f"expected webhook response of {api_version}, Kind={kind}, got {found}"


def decode(body: bytes, form: type[Review[_Response]]) -> Review[_Response]:
    """Raises WebhookError."""
    try:
        review: Review[_Response] | None = msgspec.json.decode(body.decode(errors="replace"), type=form | None)
    except msgspec.ValidationError as error:
        raise WebhookError(f"json: cannot unmarshal the review: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        why = str(error) if body.lstrip().startswith(b"{") else _NO_MAPPING
        raise WebhookError(f"couldn't get version/kind; json parse error: {why}") from None
    return review or form()


def check_status(code: int, media_type: str, body: bytes) -> None:
    """Raises WebhookError unless the HTTP status is one of success, and there is a body."""
    if code > 206:
        raise WebhookError(_failure_in(body) or _text_for(code, media_type, body))
    if not body:
        raise WebhookError(f"0-length response with status code: {code} and content type: {media_type or JSON}")


def _failure_in(body: bytes) -> str:
    try:
        status = msgspec.json.decode(body, type=Status)
    except (ValueError, RecursionError):
        return ""
    return status.message or "" if (status.kind, status.status) == ("Status", "Failure") else ""


def _text_for(code: int, media_type: str, body: bytes) -> str:
    is_text = not media_type or media_type.startswith("text/")
    text = body[:_MAX_QUOTED].decode(errors="replace").strip() if is_text else "unknown"
    if code in _STATUS_TEXTS:
        return _STATUS_TEXTS[code]
    if code >= 500:
        return f"an error on the server ({show(text)}) has prevented the request from succeeding"
    if code in (403, 406, 415):
        return text
    return f"the server responded with the status code {code} but did not return more information"
