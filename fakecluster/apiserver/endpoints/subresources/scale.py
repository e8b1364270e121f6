"""The `scale` subresource: one field of an object, as a Scale."""

from functools import partial
from typing import Any

from fakecluster import errors
from fakecluster.apiserver.codec import decoding
from fakecluster.apiserver.endpoints import options, writes
from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from fakecluster.apiserver.patch import json
from fakecluster.apiserver.registry.generic import Registry, until_committed
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.schema import tables
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError
from schedcore.model import selectors
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import Resource

_SCALE = Resource("autoscaling/v1", "scale", "Scale")
_SHOWN = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")


async def handle(registry: Registry, request: RoutedRequest) -> Response:
    if request.verb == "patch":
        json.check_patch_type(request)
    if request.verb != "get":
        options.check_write(request)
        obj = await until_committed(lambda: _write(registry, request))
        return request.respond(200, _scale_of(request, obj))
    obj = request.served.load(await registry.read(request))
    if dig(obj, *request.served.strategy.scale_paths.spec_replicas) is None:
        path = ".".join(("", *request.served.strategy.scale_paths.spec_replicas))
        raise ApiError(
            500, "InternalError", f'Internal error occurred: the spec replicas field "{path}" does not exist'
        )
    return request.respond(200, _scale_of(request, obj))


async def _write(registry: Registry, request: RoutedRequest) -> Obj:
    served, schema = request.served, tables.schema_of(_SCALE.api_version, _SCALE.kind) or {}
    record = await registry.read(request)
    old = served.load(record)
    is_apply = request.raw.media_type == decoding.APPLY_PATCH
    raw: Obj | None
    if is_apply:
        raw = writes.applied_configuration(request, _SCALE.api_version, _SCALE.kind, MergeSchema.of_resource(schema))
    else:
        raw = json.patched(request, _scale_of(request, old), schema) if request.verb == "patch" else None
    scale = decoding.other_object(request, _SCALE.api_version, _SCALE.kind, raw)
    decoding.check_name_and_namespace(request, scale["metadata"])
    attributes = registry.attributes(request, "UPDATE", scale, _scale_of(request, old))
    await registry.admission.mutate(attributes)
    scale = attributes.obj
    replicas = Field(scale)["spec"]["replicas"]
    if not served.is_custom and not replicas.at_least(0):
        raise errors.invalid(_SCALE, request.key.name, replicas.causes)
    identity = {name: value for name, value in scale["metadata"].items() if name in ("name", "uid", "resourceVersion")}
    if is_apply:
        claim = {"metadata": identity}
        if dig(raw, "spec", "replicas") is not None:
            claim = _with(claim, served.strategy.scale_paths.spec_replicas, replicas.value or 0)
        obj = writes.applied(registry, request, claim, old)
    else:
        obj = _with(served.load(record), served.strategy.scale_paths.spec_replicas, replicas.value or 0)
        obj["metadata"] |= identity
        writes.with_ownership(registry, request, obj, old, takes_ownership=bool(replicas))  # A Scale omits a zero.
    return await registry.update(request, obj, old, as_admitted=partial(_scale_of, request))


def _with(obj: Any, path: tuple[str, ...], value: int) -> Obj:
    within = obj if isinstance(obj, dict) else {}
    return within | {path[0]: _with(within.get(path[0]), path[1:], value) if path[1:] else value}


def _scale_of(request: RoutedRequest, obj: Obj) -> Obj:
    spec_replicas, status_replicas, selector = (
        dig(obj, *path) if path else None for path in request.served.strategy.scale_paths
    )
    if isinstance(selector, dict):  # A ReplicationController's is a plain map of labels.
        is_plain = request.served.resource.kind == "ReplicationController"
        selector = selectors.as_query({"matchLabels": selector} if is_plain else selector)
    return _SCALE.typed(
        {
            "metadata": {name: obj["metadata"][name] for name in _SHOWN if name in obj["metadata"]},
            "spec": {"replicas": spec_replicas} if spec_replicas else {},
            "status": {"replicas": status_replicas or 0, **({"selector": selector} if selector else {})},
        }
    )
