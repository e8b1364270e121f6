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
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig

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
        if kind == served.resource:
            obj = served.conform(result, [])
        else:
            obj = builtin.conform(result, tables.schema_of(kind.api_version, kind.kind) or {}, [])
    except (json.PatchError, ApiError) as error:
        raise errors.internal(str(error)) from None
    except Mismatch as error:
        raise errors.internal(error.go_text) from None
    obj = {name: value for name, value in obj.items() if name not in ("apiVersion", "kind")}
    if kind != served.resource:
        return obj
    served.strategy.default(obj)
    return await attributes.converter.convert(attributes.request, obj, served, attributes.request.served)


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
