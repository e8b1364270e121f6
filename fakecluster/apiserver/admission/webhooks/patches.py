"""Applies the patch of a mutating webhook, and makes the result an object that the registry can take."""

import msgspec

from fakecluster import errors
from fakecluster.apiserver.admission.versioned import Versioned
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.fieldmanager.managed_fields import ManagedFields
from fakecluster.apiserver.patch import json
from fakecluster.apiserver.registry.preparation import drop_repeated_owners
from fakecluster.apiserver.webhook.replies import WebhookError
from fakecluster.schema import builtin, tables
from fakecluster.schema.paths import Mismatch
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig, name_of
from schedcore.model.resources import Resource

_MAX_VALUES = 200_000
"""More would keep the event loop from other requests for seconds, and hardly fit into etcd."""


async def patched(versioned: Versioned, patch: bytes, webhook: str) -> Obj:
    """The object in the request's version, with its defaults set again. Raises ApiError and WebhookError."""
    attributes, served = versioned.attributes, versioned.served
    try:
        operations = msgspec.json.decode(patch, type=list[Obj] | None)
    except (ValueError, RecursionError) as error:
        raise WebhookError(str(error), "received undecodable patch in webhook response") from None
    if not operations:
        return attributes.obj
    if versioned.obj is None:
        why = "attempted to modify the object, which is not supported for this operation"
        raise errors.internal(f'admission webhook "{webhook}" {why}')
    if len(operations) > json.MAX_OPERATIONS or patch.count(b",") > _MAX_VALUES:
        limits = f"{json.MAX_OPERATIONS} operations and {_MAX_VALUES} values"
        raise errors.internal(f'the patch of admission webhook "{webhook}" is over fakecluster\'s limit of {limits}')
    kind = served.kind_of(attributes.subresource)
    try:
        result = json.apply_operations(versioned.obj, operations)
    except (json.PatchError, ApiError) as error:
        raise errors.internal(str(error)) from None
    _check_type(result, kind, is_custom=served.is_custom and kind == served.resource)
    try:
        if kind == served.resource:
            obj = served.conform(result, [])
        else:
            obj = builtin.conform(result, tables.schema_of(kind.api_version, kind.kind) or {}, [])
    except ApiError as error:
        raise errors.internal(str(error)) from None
    except Mismatch as error:
        raise errors.internal(error.go_text) from None
    obj = {name: value for name, value in obj.items() if name not in ("apiVersion", "kind")}
    if kind != served.resource:
        return obj
    served.strategy.default(obj)
    return await attributes.converter.convert(attributes.request, obj, served, attributes.request.served)


def _check_type(obj: Obj, expected: Resource, is_custom: bool) -> None:
    """A patch may not make the object one of another kind. Raises ApiError."""
    if is_custom and not obj.get("kind"):
        raise errors.internal(f"Object 'Kind' is missing in '{msgspec.json.encode(obj).decode()}'")
    api_version, kind = str(obj.get("apiVersion") or expected.api_version), str(obj.get("kind") or expected.kind)
    if (api_version, kind) == (expected.api_version, expected.kind):
        return
    group, _, version = api_version.rpartition("/")
    if not is_custom:
        if tables.schema_of(api_version, kind) is None:
            where = f'for version "{api_version}" in scheme "pkg/api/legacyscheme/scheme.go:30"'
            raise errors.internal(f'no kind "{kind}" is registered {where}')
        internal = f"{expected.group.partition('.')[0] or 'core'}.{expected.kind}"
        raise ApiError(500, "", f"converting ({version}.{kind}) to ({internal}): unknown conversion")
    if group != expected.group:
        why = f'is unstructured and is not suitable for converting to "{expected.api_version}"'
        raise ApiError(500, "", f"{decoding.type_name(api_version, kind)} {why}")
    if kind != expected.kind:
        whole = Field(obj)
        whole["kind"].invalid(f"must be {expected.kind}")
        raise errors.invalid(Resource(api_version, expected.plural, kind), name_of(obj), whole.causes)


def tidy_metadata(attributes: Attributes, before: Obj) -> None:
    """Repeat the checks that the client's own metadata has passed. Raises ApiError."""
    metadata = attributes.obj.get("metadata")
    if metadata is None:
        return
    decoding.check_namespace(attributes.key.namespace, metadata)
    drop_repeated_owners(metadata, attributes.warnings, " after mutating admission happens")
    former = dig(before, "metadata", "managedFields")
    try:
        if metadata.get("managedFields", former) != former:
            ManagedFields.from_client(metadata["managedFields"])
    except (ValueError, RecursionError) as error:
        metadata["managedFields"] = former or []
        attributes.warnings.append(
            ".metadata.managedFields was in an invalid state after admission; this could be caused by an outdated "
            f"mutating admission controller; please fix your requests: {error}"
        )
