"""Sends one ConversionReview, and checks the answer. As `k8s.io/apiextensions-apiserver/pkg/apiserver/conversion`."""

import uuid
from typing import Any

import msgspec

from fakecluster import errors
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.webhook.client import WebhookClient
from fakecluster.apiserver.webhook.replies import Review, Status, WebhookError, decode
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_annotations, validate_labels
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import Resource

SECONDS = 30
_V1 = "apiextensions.k8s.io/v1"
_NO_RESPONSE: Obj = {"uid": "", "convertedObjects": None, "result": {"metadata": {}}}


class _Response(msgspec.Struct, rename="camel"):
    uid: str | None = None
    converted_objects: list[Any] | None = None
    result: Status | None = None


async def convert(client: WebhookClient, webhook: Obj, source: Resource, objects: list[Obj], version: str) -> list[Obj]:
    """Of their metadata, the webhook can change only labels and annotations. Raises ApiError."""
    desired = f"{source.group}/{version}"

    def failure(why: str) -> ApiError:
        return ApiError(500, "", f"conversion webhook for {source.api_version}, Kind={source.kind} {why}")

    try:
        converted = await _ask(client, webhook, [source.typed(_as_stored(each)) for each in objects], desired)
    except WebhookError as error:
        raise failure(f"failed: {error}") from None
    if len(converted) != len(objects):
        raise failure(f"returned {len(converted)} objects, expected {len(objects)}")
    for original, obj in zip(objects, converted, strict=True):
        if problem := _problem(original, obj, desired, source.kind):
            raise failure(f"returned invalid {problem}")
    return list(map(_with_own_metadata, objects, converted))


async def _ask(client: WebhookClient, webhook: Obj, objects: list[Obj], desired: str) -> list[Any]:
    version = next((each for each in webhook["conversionReviewVersions"] if each in ("v1", "v1beta1")), "v1")
    api_version, uid = f"apiextensions.k8s.io/{version}", str(uuid.uuid4())
    request = {"uid": uid, "desiredAPIVersion": desired, "objects": objects}
    review = {"kind": "ConversionReview", "apiVersion": api_version, "request": request, "response": _NO_RESPONSE}
    reply = decode(await client.call(webhook["clientConfig"], review, SECONDS), Review[_Response])
    response = reply.response
    if api_version == _V1 and (problem := reply.type_problem(_V1, "ConversionReview")):
        raise WebhookError(problem)
    if response is None:
        raise WebhookError("no response provided")
    if api_version == _V1 and response.uid != uid:
        raise WebhookError(f'expected response.uid="{uid}", got {show(response.uid or "")}')
    result = response.result or Status()
    if result.status != "Success":
        raise WebhookError(result.message or f"response.result.status was '{result.status or ''}', not 'Success'")
    return response.converted_objects or []


def _as_stored(obj: Obj) -> Obj:
    """etcd keeps the revision beside an object, and not in it."""
    return obj | {"metadata": {name: value for name, value in obj["metadata"].items() if name != "resourceVersion"}}


def _problem(original: Obj, obj: Any, api_version: str, kind: str) -> str:
    for field, title, expected in (("apiVersion", "groupVersion", api_version), ("kind", "kind", kind)):
        if (found := dig(obj, field) or "") != expected:
            return f"object at index 0: invalid {title} (expected {expected}, received {found})"
    for field, title in (("name", "name"), ("namespace", "namespace"), ("uid", "UID")):
        if (expected := original["metadata"].get(field, "")) != (found := dig(obj, "metadata", field) or ""):
            return f"object: must have the same {title}: {expected} != {found}"
    if not isinstance(obj.get("metadata"), dict):
        return "metadata: missing metadata in converted object"
    metadata = Field(obj)["metadata"]
    try:
        decoding.check_depth(obj)
        for field in ("labels", "annotations"):
            msgspec.convert(obj["metadata"].get(field), dict[str, str] | None)
    except (ApiError, msgspec.ValidationError) as error:
        return f"object: {error}"
    validate_labels(metadata["labels"])
    validate_annotations(metadata["annotations"])
    return f"metadata: {errors.join(metadata.causes)}" if metadata.causes else ""


def _with_own_metadata(original: Obj, obj: Obj) -> Obj:
    metadata = original["metadata"] | {field: obj["metadata"].get(field) for field in ("labels", "annotations")}
    return {name: value for name, value in obj.items() if name not in ("apiVersion", "kind")} | {"metadata": metadata}
