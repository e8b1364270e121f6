"""Changes that several controllers make. Each leaves its argument as it is."""

from schedcore.kube.api import Api
from schedcore.model.objects import Obj, annotations_of, condition_of, dig, name_of, uid_of
from schedcore.model.resources import Resource
from schedcore.model.times import timestamp


def owned_by(owner: Obj) -> list[Obj]:
    """The ownerReferences of something that `owner` controls."""
    identity = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": uid_of(owner),
    }
    return [identity | {"controller": True, "blockOwnerDeletion": True}]


def with_fields(obj: Obj, section: str, /, **fields: object) -> Obj:
    """A copy with these fields set in one top-level section. None removes a field."""
    merged = (obj.get(section) or {}) | fields
    return {**obj, section: {name: value for name, value in merged.items() if value is not None}}


def with_annotations(obj: Obj, annotations: dict[str, str | None]) -> Obj:
    merged = annotations_of(obj) | annotations
    return with_fields(obj, "metadata", annotations={k: v for k, v in merged.items() if v is not None} or None)


def with_condition(obj: Obj, kind: str, status: bool, now: float, **fields: str) -> Obj:
    """A copy with the condition set. Its transition time moves only when its status does."""
    condition = {"type": kind, "status": str(status), "lastTransitionTime": timestamp(now), **fields}
    conditions = dig(obj, "status", "conditions") or []
    old = condition_of(obj, kind)
    if old is None:
        return with_fields(obj, "status", conditions=[*conditions, condition])
    if old["status"] == condition["status"] and old.get("lastTransitionTime"):
        condition["lastTransitionTime"] = old["lastTransitionTime"]
    return with_fields(obj, "status", conditions=[condition if each is old else each for each in conditions])


async def save(api: Api, resource: Resource, old: Obj, new: Obj, subresource: str = "") -> Obj:
    """Write `new` if it differs from `old`, and return what is stored."""
    return old if new == old else await api.update(resource, new, subresource)


async def remove_finalizer(api: Api, resource: Resource, obj: Obj, finalizer: str) -> None:
    others = [each for each in obj["metadata"].get("finalizers", ()) if each != finalizer]
    await save(api, resource, obj, with_fields(obj, "metadata", finalizers=others or None))
