"""Sends one AdmissionReview, and checks the answer. As `plugin/webhook/request` and `plugin/webhook/errors`."""

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from fakecluster import errors
from fakecluster.apiserver.admission.versioned import Versioned
from fakecluster.apiserver.admission.webhooks.configuration import Webhook
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.webhook.replies import Review, Status, WebhookError, decode
from fakecluster.validation.field import show
from schedcore.kube.api import ApiError

log = logging.getLogger(__name__)

_V1 = "admission.k8s.io/v1"
_MAX_WARNINGS_LENGTH, _SHORTENED_WARNING = 4096, 256


class _Response(msgspec.Struct, rename="camel"):
    uid: str | None = None
    allowed: bool | None = None
    status: Status | None = None
    patch: bytes | None = None
    patch_type: str | None = None
    warnings: list[str | None] | None = None


@contextmanager
def failure_policy(webhook: Webhook, attributes: Attributes) -> Iterator[None]:
    """Turns a WebhookError into an ApiError, or ignores it."""
    try:
        yield
    except WebhookError as error:
        text = ": ".join(filter(None, [f'failed calling webhook "{webhook.name}"', error.stage, str(error)]))
        if time.monotonic() >= attributes.deadline:
            raise errors.timed_out() from None
        if not webhook.ignores_failure:
            raise errors.internal(text) from None
        log.info("%r, which its failurePolicy ignores", text)


async def ask(webhook: Webhook, versioned: Versioned, may_patch: bool) -> bytes:
    """The webhook's patch, if it gives one. Raises ApiError if it refuses, and WebhookError."""
    attributes, spec, uid = versioned.attributes, webhook.spec, str(uuid.uuid4())
    version = next((each for each in spec["admissionReviewVersions"] or () if each in ("v1", "v1beta1")), "v1")
    api_version = f"admission.k8s.io/{version}"
    review = {"kind": "AdmissionReview", "apiVersion": api_version, "request": {"uid": uid} | versioned.request()}
    seconds = min(spec.get("timeoutSeconds", 10), attributes.deadline - time.monotonic())
    reply = decode(await attributes.webhooks.call(spec["clientConfig"], review, seconds), Review[_Response])
    response = reply.response
    if reply.kind == "AdmissionReview" and {reply.api_version, api_version} == {_V1, f"{_V1}beta1"}:
        given = "v1beta1" if version == "v1" else "v1"
        raise WebhookError(f"converting ({given}.AdmissionReview) to ({version}.AdmissionReview): unknown conversion")
    if response is None:
        raise WebhookError("webhook response was absent", "received invalid webhook response")
    if api_version == _V1:  # The older version checks nothing, and has one type of patch.
        if problem := _problem(reply, response, uid, may_patch):
            raise WebhookError(problem, "received invalid webhook response")
    else:
        response.patch_type = "JSONPatch"
    attributes.warnings.extend(_shortened([each for each in response.warnings or () if each]))
    if not response.allowed:
        raise _refusal(webhook, response.status or Status())
    if may_patch and response.patch and response.patch_type != "JSONPatch":
        raise WebhookError(f"unsupported patch type {show(response.patch_type)}", stage="")
    return response.patch or b""


def _problem(reply: Review[_Response], response: _Response, uid: str, may_patch: bool) -> str:
    if response.uid != uid:
        return f'expected response.uid="{uid}", got {show(response.uid or "")}'
    if problem := reply.type_problem(_V1, "AdmissionReview"):
        return problem
    has_patch, has_type = bool(response.patch), response.patch_type is not None
    if not may_patch and (has_patch or has_type):
        return f"validating webhook may not return response.{'patch' if has_patch else 'patchType'}"
    if has_patch != has_type:
        given, missing = ("patch", "patchType") if has_patch else ("patchType", "patch")
        return f"webhook returned response.{given} but not response.{missing}"
    return 'webhook returned invalid response.patchType of ""' if response.patch_type == "" else ""


def _shortened(warnings: list[str]) -> Iterator[str]:
    """As `k8s.io/apiserver/pkg/endpoints/filters/warning.go`, which also drops those with control characters."""
    distinct = [each for each in dict.fromkeys(warnings) if not any(c < " " or "\x7f" <= c <= "\x9f" for c in each)]
    is_too_long, written = sum(map(len, distinct)) > _MAX_WARNINGS_LENGTH, 0
    for text in distinct:
        if written >= _MAX_WARNINGS_LENGTH:
            return
        yield (shown := text[:_SHORTENED_WARNING] if is_too_long else text)
        written += len(shown)


def _refusal(webhook: Webhook, status: Status) -> ApiError:
    why = status.message or status.reason
    message = f'admission webhook "{webhook.name}" denied the request' + (f": {why}" if why else " without explanation")
    return ApiError(
        min(max(status.code or 0, 400), 999), status.reason or "", message, msgspec.to_builtins(status.details)
    )
