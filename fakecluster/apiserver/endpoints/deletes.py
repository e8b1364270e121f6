"""Delete and delete-collection: grace periods, finalizers and propagation.

As `k8s.io/apiserver/pkg/endpoints/handlers/delete.go`.
"""

from dataclasses import replace

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.auth.components import user_of
from fakecluster.apiserver.codec import encoding
from fakecluster.apiserver.endpoints import options, reads
from fakecluster.apiserver.registry.generic import Registry, until_committed
from fakecluster.apiserver.request import Response, RoutedRequest
from fakecluster.validation.metadata import FOREGROUND, ORPHAN
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj, is_deleting, key_of, name_of, uid_of
from schedcore.model.resources import NAMESPACES
from schedcore.model.times import parse_timestamp, timestamp

_FINALIZER_OF = {"Orphan": ORPHAN, "Foreground": FOREGROUND}
_LONGEST_GRACE = 2**32


async def delete(registry: Registry, request: RoutedRequest) -> Response:
    delete_options = options.of_delete(request)
    obj, is_gone = await delete_one(registry, request, delete_options)
    if not is_gone:
        return encoding.respond(
            request, 202 if delete_options.get("orphanDependents") is False else 200, obj, registry.now
        )
    if request.served.strategy.returns_deleted_object:
        return encoding.respond(request, 200, obj, registry.now)
    return request.success(200, details=errors.details(request.served.resource, name_of(obj)) | {"uid": uid_of(obj)})


async def delete_collection(registry: Registry, request: RoutedRequest) -> Response:
    delete_options = options.of_delete(request)
    page = await reads.page_of(registry, request)
    for record in page.records:
        try:
            await delete_one(registry, replace(request, key=key_of(record.load())), delete_options)
        except ApiError as error:
            if error.code != 404:  # The removal of one object can take another with it.
                raise
    return encoding.respond_with_list(request, page.records, page.metadata, registry.now)


async def delete_one(registry: Registry, request: RoutedRequest, delete_options: Obj) -> tuple[Obj, bool]:
    """The object, and whether it is gone. `delete_options` is checked DeleteOptions."""
    request = replace(request, is_dry_run="dryRun" in delete_options)

    async def attempt() -> tuple[Obj, bool]:
        record = await registry.read(request)
        old = request.served.load(record)
        check_preconditions(request, old, delete_options.get("preconditions", {}))
        attributes = registry.attributes(request, "DELETE", {}, old)
        attributes.delete_options = delete_options
        if attributes.resource == NAMESPACES:  # Its storage adds the precondition before admission.
            attributes.delete_options = delete_options | {
                "preconditions": delete_options.get("preconditions", {}) | {"uid": uid_of(old)}
            }
        return await delete_stored(registry, request, request.served.load(record), old, delete_options, attributes)

    return await until_committed(attempt)


async def delete_stored(
    registry: Registry, request: RoutedRequest, obj: Obj, old: Obj, delete_options: Obj, attributes: Attributes
) -> tuple[Obj, bool]:
    """`obj` is a copy of the stored object, and is changed. Raises Conflict.

    A DELETE passes admission before each of its writes. An eviction has passed it already.
    """
    strategy, asked = request.served.strategy, delete_options.get("gracePeriodSeconds")
    grace = strategy.begin_deletion(obj, 1 if (asked or 0) < 0 else asked, attributes)
    if grace is not None and not _set_deletion_timestamp(obj, grace, asked is not None, registry.now()):
        return old, False
    if grace is not None:
        attributes.delete_options = delete_options | {
            "gracePeriodSeconds": obj["metadata"]["deletionGracePeriodSeconds"]
        }
    await _admit(registry, attributes, old)
    _set_propagation(request, obj, delete_options)
    has_finalizers = strategy.has_finalizers(obj)
    if has_finalizers and not is_deleting(obj):
        _set_deletion_timestamp(obj, 0, True, registry.now())
    if has_finalizers or obj["metadata"].get("deletionGracePeriodSeconds"):
        return await registry.commit(request, obj, old, attributes), False
    if is_deleting(obj):  # Watchers see this state, even though the object goes at once.
        obj = registry.write(request, obj, old, stored=await registry.converter.to_storage(request, obj))
        if not request.is_dry_run and old["metadata"].get("deletionGracePeriodSeconds") != 0:
            await _admit(registry, attributes, obj)
    revision = await registry.remove(request, obj, attributes)
    return obj | {"metadata": obj["metadata"] | {"resourceVersion": str(revision)}}, True


async def _admit(registry: Registry, attributes: Attributes, old: Obj) -> None:
    """The server empties a terminating definition through its storage, past admission."""
    is_cleanup = attributes.request.served.is_custom and attributes.user == user_of("kube-apiserver")
    if attributes.operation == "DELETE" and not is_cleanup:
        attributes.old = old
        await registry.admission.admit(attributes)


def _set_deletion_timestamp(obj: Obj, grace: int, was_asked_for: bool, now: float) -> bool:
    """Set deletionTimestamp and the grace period. As `rest.BeforeDelete`.

    Returns False if the object is already terminating and the request does not shorten its grace period.
    """
    metadata = obj["metadata"]
    if is_deleting(obj):
        granted = metadata.get("deletionGracePeriodSeconds", 0)
        if not granted:
            return True
        if not was_asked_for or grace >= granted:
            return False
        deadline = parse_timestamp(metadata["deletionTimestamp"]) - min(granted, _LONGEST_GRACE) + grace
        if deadline < now:  # A grace of zero would skip the wait for the kubelet, which nobody asked for.
            deadline, grace = now, min(grace, 1)
    else:
        deadline = now + grace
        if "generation" in metadata:
            metadata["generation"] += 1
    metadata["deletionTimestamp"] = timestamp(min(deadline, now + _LONGEST_GRACE))
    metadata["deletionGracePeriodSeconds"] = grace
    return True


def _set_propagation(request: RoutedRequest, obj: Obj, delete_options: Obj) -> None:
    """The policy becomes a finalizer for the garbage collector. With no policy, a finalizer already there decides."""
    strategy, metadata = request.served.strategy, obj["metadata"]
    finalizers = metadata.get("finalizers", [])
    if strategy.default_propagation is None:
        return
    if "orphanDependents" in delete_options:
        policy = "Orphan" if delete_options["orphanDependents"] else "Background"
    elif "propagationPolicy" in delete_options:
        policy = delete_options["propagationPolicy"]
    else:
        request.warnings.extend(strategy.default_propagation_warnings)
        present = (policy for policy, finalizer in _FINALIZER_OF.items() if finalizer in finalizers)
        policy = next(present, strategy.default_propagation)
    wanted = [_FINALIZER_OF[policy]] if policy in _FINALIZER_OF else []
    changed = [finalizer for finalizer in finalizers if finalizer not in _FINALIZER_OF.values()] + wanted
    if not changed:
        metadata.pop("finalizers", None)
    elif set(changed) != set(finalizers):
        metadata["finalizers"] = changed


def check_preconditions(request: RoutedRequest, obj: Obj, expected: Obj) -> None:
    for field, title, fate in (
        ("uid", "UID", "deleted and then recreated"),
        ("resourceVersion", "ResourceVersion", "modified"),
    ):
        found = obj["metadata"][field]
        if expected.get(field, found) != found:
            why = f"the {title} in the precondition ({expected[field]}) does not match the {title} in record ({found})"
            by_kind = request.served.resource._replace(plural=request.served.resource.kind)
            raise errors.conflict(by_kind, request.key.name, f"{why}. The object might have been {fate}")
