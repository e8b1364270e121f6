"""Create, update, patch and apply: from a body to the object that the registry is given."""

from fakecluster import errors
from fakecluster.apiserver.codec import decoding, encoding
from fakecluster.apiserver.endpoints import options
from fakecluster.apiserver.fieldmanager.manager import FieldManager
from fakecluster.apiserver.fieldmanager.shapes import Shape
from fakecluster.apiserver.patch import json
from fakecluster.apiserver.registry.generic import SET_BY_SERVER, Registry
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.validation.field import show
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, dig, name_of, uid_of
from schedcore.model.times import timestamp


def create(registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    return _reply(registry, request, _decoded(request), None)


def update(registry: Registry, request: RoutedRequest) -> Response:
    options.check_write(request)
    obj = _decoded(request)
    if request.served.kind.creates_on_update and not request.subresource and not registry.find(request):
        obj["metadata"].pop("resourceVersion", None)
        return _reply(registry, request, obj, None)
    return _reply(registry, request, obj, request.served.load(registry.get(request)))


def patch(registry: Registry, request: RoutedRequest) -> Response:
    served = request.served
    json.check_form(request)
    options.check_write(request)
    if request.message.media_type == options.APPLY_PATCH:
        configuration = applied_configuration(request, served.resource.api_version, served.resource.kind, served.shape)
        return encoding.reply(request, *apply(registry, request, configuration), registry.now)
    old = served.load(registry.get(request))
    obj = _decoded(request, json.patched(request, served.resource.typed(old), served.schema))
    return _reply(registry, request, obj, old)


def write(registry: Registry, request: RoutedRequest, obj: Obj, old: Obj | None, takes_ownership: bool = True) -> Obj:
    """Store a decoded object, of which the request's manager comes to own what it changed."""
    for name in SET_BY_SERVER if old is None else ():
        obj["metadata"].pop(name, None)
    _field_manager(registry, request, obj).update(old, obj, takes_ownership)
    return registry.create(request, obj) if old is None else registry.update(request, obj, old)


def apply(registry: Registry, request: RoutedRequest, configuration: Obj) -> tuple[int, Obj]:
    """The status code and the stored object."""
    served = request.served
    record = registry.get(request) if request.subresource else registry.find(request)
    old = served.load(record) if record else None
    if old is None and uid_of(configuration):
        why = (
            f"uid mismatch: the provided object specified uid {uid_of(configuration)}, and no existing object was found"
        )
        raise errors.conflict(served.resource, request.key.name, why)
    manager = _field_manager(registry, request, configuration)
    obj = _decoded(request, served.resource.typed(manager.apply(old, configuration, request.message.flag("force"))))
    if old is not None:
        return 200, registry.update(request, obj, old)
    obj["metadata"].pop("resourceVersion", None)
    return 201, registry.create(request, obj)


def applied_configuration(request: RoutedRequest, api_version: str, kind: str, shape: Shape) -> Obj:
    """The body of a server-side apply."""
    configuration = decoding.parse_yaml(request.message.body)
    if not isinstance(configuration, dict):
        raise errors.bad_request("error decoding YAML: the body must be an object")
    given_version, given_kind = configuration.get("apiVersion") or "", configuration.get("kind") or ""
    if (given_version, given_kind) != (api_version, kind):
        raise errors.bad_request(f"invalid object type: {_type_name(str(given_version), str(given_kind))}")
    if dig(configuration, "metadata", "managedFields") is not None:
        raise errors.bad_request("metadata.managedFields must be nil")
    if faults := list(shape.faults(configuration)):
        subject = f"{dig(configuration, 'metadata', 'namespace') or ''}/{name_of(configuration)}"
        text = faults[0] if len(faults) == 1 else "\n  ".join(["errors:", *faults])
        # A real server calls this its own failure, and so do we.
        raise ApiError(
            500, "", f"failed to create typed patch object ({subject}; {_type_name(api_version, kind)}): {text}"
        )
    return configuration


def _type_name(api_version: str, kind: str) -> str:
    group, _, version = api_version.rpartition("/")
    return f"{group}/{version}, Kind={kind}"


def _decoded(request: RoutedRequest, raw: Obj | None = None) -> Obj:
    obj = decoding.resource_object(request, raw)
    _drop_repeated_owners(obj["metadata"], request.warnings)
    request.served.kind.default(obj)
    return obj


def _drop_repeated_owners(metadata: Obj, warnings: list[str]) -> None:
    owners = metadata.get("ownerReferences", ())
    if len({owner["uid"] for owner in owners}) == len(owners):
        return
    distinct, repeated = {}, []
    for owner in owners:
        if (text := show(owner)) in distinct:
            repeated.append(owner["uid"])
        distinct[text] = owner
    if repeated:
        metadata["ownerReferences"] = list(distinct.values())
        warnings.append(
            ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and "
            "may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: "
            + ", ".join(repeated)
        )


def _reply(registry: Registry, request: RoutedRequest, obj: Obj, old: Obj | None) -> Response:
    return encoding.reply(request, 201 if old is None else 200, write(registry, request, obj, old), registry.now)


def _field_manager(registry: Registry, request: RoutedRequest, obj: Obj) -> FieldManager:
    served = request.served
    return FieldManager(
        served.shape,
        options.manager_of(request),
        served.resource.api_version,
        request.subresource,
        served.kind.reset_fields(request.subresource, served.has_status, obj),
        "" if request.subresource == "scale" else timestamp(registry.now()),  # A real server notes no time there.
        served.blank,
    )
