"""Prepares and validates an object through its strategy. As `BeforeCreate` and `BeforeUpdate` of `registry/rest`."""

from functools import partial

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.cel.offloading import without_stalling
from fakecluster.apiserver.kinds.strategy import name_suffix, new_uid
from fakecluster.apiserver.request import RoutedRequest
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_metadata, validate_metadata_update
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import Resource

SET_BY_SERVER = ("uid", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "selfLink")
_MODIFIED = "the object has been modified; please apply your changes to the latest version and try again"


async def before_create(request: RoutedRequest, obj: Obj, attributes: Attributes) -> Obj:
    served, strategy = request.served, request.served.strategy
    if served.has_status and not strategy.keeps_status_on_create and (served.is_custom or obj.get("status") != {}):
        obj = {name: value for name, value in obj.items() if name != "status"}
        obj = obj if served.is_custom else served.conform(obj, [])
        strategy.default(obj)
    metadata = obj["metadata"]
    for name in SET_BY_SERVER:
        metadata.pop(name, None)
    metadata["uid"] = new_uid(attributes.rng)
    metadata["creationTimestamp"] = attributes.now
    if not metadata.get("name") and metadata.get("generateName"):
        metadata["name"] = _free_name(metadata["generateName"], strategy.stored_as or served.resource, attributes)
    strategy.prepare_for_create(obj, attributes)
    if strategy.generation_basis(obj) is not None:
        obj["metadata"]["generation"] = 1
    request.warnings.extend(await without_stalling(partial(_validate, request, obj, None)))
    return obj


async def before_update(request: RoutedRequest, obj: Obj, old: Obj, attributes: Attributes) -> Obj:
    """The result may share parts with `old`."""
    strategy = request.served.strategy
    _check_resource_version(request, obj, old)
    _reset_fields(request, obj, old)
    metadata, before = obj["metadata"], old["metadata"]
    for name in ("resourceVersion", "generation", "creationTimestamp", "selfLink"):
        metadata.pop(name, None)
    obj["metadata"] = {name: before[name] for name in (*SET_BY_SERVER, "generation") if name in before} | metadata
    obj["metadata"] |= {name: before[name] for name in ("resourceVersion", "deletionTimestamp") if name in before}
    strategy.prepare_for_update(obj, old, attributes)
    if request.subresource != "status" and strategy.generation_basis(obj) != strategy.generation_basis(old):
        obj["metadata"]["generation"] = before.get("generation", 0) + 1
    request.warnings.extend(await without_stalling(partial(_validate, request, obj, old)))
    return obj


def check_preconditions(request: RoutedRequest, obj: Obj, expected: Obj) -> None:
    for field, title in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
        found = obj["metadata"][field]
        if expected.get(field, found) != found:
            why = f"Precondition failed: {title} in precondition: {expected[field]}, {title} in object meta: {found}"
            raise errors.conflict(request.served.resource, request.key.name, why)


def drop_repeated_owners(metadata: Obj, warnings: list[str], when: str = "") -> None:
    owners = metadata.get("ownerReferences", ())
    if len(owners) < 2 or len({owner["uid"] for owner in owners}) == len(owners):
        return
    distinct, repeated = {}, []
    for owner in owners:
        if (text := show(owner)) in distinct:
            repeated.append(owner["uid"])
        distinct[text] = owner
    if repeated:
        metadata["ownerReferences"] = list(distinct.values())
        warnings.append(
            f".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in "
            "1.20+, and may reject such requests as early as 1.24; please fix your requests; "
            f"duplicate UID(s) observed: {', '.join(repeated)}"
        )


def _free_name(prefix: str, stored_as: Resource, attributes: Attributes) -> str:
    while True:
        name = prefix[:58] + name_suffix(attributes.rng)
        if attributes.cluster.get(stored_as, Key(attributes.key.namespace, name)) is None:
            return name


def _validate(request: RoutedRequest, obj: Obj, old: Obj | None) -> list[str]:
    """Returns the warnings for a valid object."""
    resource, strategy = request.served.resource, request.served.strategy
    root = Field(resource.typed(obj))
    validate_metadata(root["metadata"], strategy.name_rule)
    if old is None:
        strategy.validate(root)
    else:
        validate_metadata_update(root["metadata"], old["metadata"])
        strategy.validate_update(root, old, request.subresource)
    if root.causes:
        raise errors.invalid(strategy.stored_as or resource, name_of(obj), root.causes)
    if request.subresource == "status":
        return list(strategy.status_warnings(obj))
    return [] if request.subresource else list(strategy.warnings(obj, old))


def _check_resource_version(request: RoutedRequest, obj: Obj, old: Obj) -> None:
    resource, name = request.served.resource, request.key.name
    revision = obj["metadata"].get("resourceVersion", "0")
    if revision == "0" and request.served.strategy.requires_resource_version:
        field = Field(0, "metadata.resourceVersion")
        field.invalid("must be specified for an update")
        raise errors.invalid_kind(resource.plural, name, field.causes, resource.group)
    if revision not in ("0", old["metadata"]["resourceVersion"]):
        raise errors.conflict(resource, name, _MODIFIED)


def _reset_fields(request: RoutedRequest, obj: Obj, old: Obj) -> None:
    """Restore the old values of the fields that this endpoint may not write. As `GetResetFields`."""
    served = request.served
    for *parents, name in served.strategy.reset_fields(request.subresource, served.has_status, obj | old):
        target, source = obj, old
        for step in parents:
            target, source = target[step], source[step]
        if name in source:
            target[name] = source[name]
        else:
            target.pop(name, None)
