"""Create, update, patch and apply: from a body to the object that the registry is given.

As `create.go`, `update.go` and `patch.go` of `k8s.io/apiserver/pkg/endpoints/handlers`.
"""

import re
from collections.abc import Callable

from fakecluster import errors
from fakecluster.apiserver.auth.authorization import require_create
from fakecluster.apiserver.codec import decoding, encoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.fieldmanager.manager import FieldManager
from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from fakecluster.apiserver.fieldmanager.versions import NotConverted, OtherVersions
from fakecluster.apiserver.patch import json
from fakecluster.apiserver.registry.generic import Registry, until_committed
from fakecluster.apiserver.registry.preparation import SET_BY_SERVER, drop_repeated_owners
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.apiserver.storage.store import Conflict
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig, is_deleting, name_of, uid_of
from schedcore.model.resources import SECRETS
from schedcore.model.times import timestamp

_GO_VALUE = re.compile(r"&value\.valueUnstructured.*|(?s:map\[.*)")
"""How the errors of server-side apply and of a strategic merge patch quote a part of the object."""


async def create(registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    obj = with_ownership(registry, request, _decoded(request), None)
    try:
        return encoding.respond(request, 201, await registry.create(request, obj), registry.now)
    except Conflict as conflict:
        namesake = conflict.found.load() if conflict.found else obj
        raise errors.already_exists(request.served.resource, name_of(namesake), is_deleting(namesake)) from None


async def update(registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)

    def replaced(old: Obj | None) -> Obj:
        obj = _decoded(request)
        if old is None and (request.subresource or not request.served.strategy.allows_create_on_update):
            raise errors.not_found(request.served.resource, request.key.name)
        return with_ownership(registry, request, obj, old)

    return await _write(registry, request, replaced)


async def patch(registry: Registry, request: RoutedRequest) -> Response:
    try:
        return await _patch(registry, request)
    except ApiError as error:
        if error.code == 500 and request.served.resource == SECRETS:
            raise ApiError(500, error.reason, _GO_VALUE.sub(errors.REDACTED, error.message), error.details) from None
        raise


async def _patch(registry: Registry, request: RoutedRequest) -> Response:
    served = request.served
    json.check_patch_type(request)
    options.check_write(request)
    if request.raw.media_type == decoding.APPLY_PATCH:
        configuration = applied_configuration(
            request, served.resource.api_version, served.resource.kind, served.merge_schema
        )
        return await _write(registry, request, lambda old: applied(registry, request, configuration, old))

    def patched(old: Obj | None) -> Obj:
        if old is None:
            raise errors.not_found(served.resource, request.key.name)
        obj = _decoded(request, json.patched(request, served.resource.typed(old), served.schema))
        return with_ownership(registry, request, obj, old)

    return await _write(registry, request, patched)


async def _write(registry: Registry, request: RoutedRequest, change: Callable[[Obj | None], Obj]) -> Response:
    """`change` makes the new object from the stored one, or from None. It runs again if another write comes first."""

    async def attempt() -> Response:
        record = registry.find(request)
        old = request.served.load(await registry.converter.one_from_storage(request, record)) if record else None
        obj = await with_conversions(registry, request, lambda: change(old))
        if old is not None:
            return encoding.respond(request, 200, await registry.update(request, obj, old), registry.now)
        require_create(registry.lister, request.raw)
        obj["metadata"].pop("resourceVersion", None)
        return encoding.respond(request, 201, await registry.create(request, obj), registry.now)

    return await until_committed(attempt)


async def with_conversions(registry: Registry, request: RoutedRequest, make: Callable[[], Obj]) -> Obj:
    """Run `make` until its field manager has each version of the object that it needs from a conversion webhook."""
    if not request.served.conversion:
        return make()
    served = {each.resource.api_version: each for each in registry.converter.catalog.versions_of(request.served)}
    served[request.served.resource.api_version] = request.served
    others = request.other_versions = OtherVersions({version: each.merge_schema for version, each in served.items()})
    while True:
        try:
            return make()
        except NotConverted as need:
            others.supply(
                need, await registry.converter.convert(request, need.obj, served[need.source], served[need.target])
            )


def with_ownership(
    registry: Registry, request: RoutedRequest, obj: Obj, old: Obj | None, takes_ownership: bool = True
) -> Obj:
    """Record in the managedFields of `obj` that the request's manager owns what it changed, and return `obj`."""
    for name in SET_BY_SERVER if old is None else ():
        obj["metadata"].pop(name, None)
    _field_manager(registry, request, obj).update(old, obj, takes_ownership)
    return obj


def applied(registry: Registry, request: RoutedRequest, configuration: Obj, old: Obj | None) -> Obj:
    """The outcome of a server-side apply."""
    resource, uid = request.served.resource, uid_of(configuration)
    if old is None and request.subresource:
        raise errors.not_found(resource, request.key.name)
    if old is None and uid:
        why = f"uid mismatch: the provided object specified uid {uid}, and no existing object was found"
        raise errors.conflict(resource, request.key.name, why)
    manager = _field_manager(registry, request, configuration)
    return _decoded(request, resource.typed(manager.apply(old, configuration, request.raw.flag("force"))))


def applied_configuration(request: RoutedRequest, api_version: str, kind: str, merge_schema: MergeSchema) -> Obj:
    """The body of a server-side apply."""
    configuration = decoding.parse_yaml(request.raw.body)
    if not isinstance(configuration, dict):
        raise errors.bad_request("error decoding YAML: the body must be an object")
    given_version, given_kind = configuration.get("apiVersion") or "", configuration.get("kind") or ""
    if (given_version, given_kind) != (api_version, kind):
        raise errors.bad_request(f"invalid object type: {decoding.type_name(str(given_version), str(given_kind))}")
    if dig(configuration, "metadata", "managedFields") is not None:
        raise errors.bad_request("metadata.managedFields must be nil")
    if problems := list(merge_schema.problems(configuration)):
        subject = decoding.applied_subject(configuration, api_version, kind)
        text = problems[0] if len(problems) == 1 else "\n  ".join(["errors:", *problems])
        # A real server calls this its own failure, and so do we.
        raise ApiError(500, "", f"failed to create typed patch object ({subject}): {text}")
    return configuration


def _decoded(request: RoutedRequest, raw: Obj | None = None) -> Obj:
    obj = decoding.resource_object(request, raw)
    drop_repeated_owners(obj["metadata"], request.warnings)
    request.served.strategy.default(obj)
    return obj


def _field_manager(registry: Registry, request: RoutedRequest, obj: Obj) -> FieldManager:
    served = request.served
    return FieldManager(
        served.merge_schema,
        options.manager_of(request),
        served.resource.api_version,
        request.subresource,
        served.strategy.reset_fields(request.subresource, served.has_status, obj),
        "" if request.subresource == "scale" else timestamp(registry.now()),  # A real server notes no time there.
        served.blank,
        request.other_versions,
    )
