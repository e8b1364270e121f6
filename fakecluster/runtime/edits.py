"""Changes to objects that several controllers make. None alters its argument."""

from schedcore.kube.api import Api
from schedcore.model.objects import Obj, annotations_of, condition_of, dig, labels_of, name_of, uid_of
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


def with_condition(obj: Obj, kind: str, status: bool | str, now: float, **fields: object) -> Obj:
    """A copy with the condition set. Its transition time moves only when its status does."""
    condition = {"type": kind, "status": str(status), "lastTransitionTime": timestamp(now), **fields}
    conditions = dig(obj, "status", "conditions") or []
    old = condition_of(obj, kind)
    if old is None:
        return with_fields(obj, "status", conditions=[*conditions, condition])
    condition = {name: None for name, value in old.items() if value is None} | condition  # The server adds these.
    if old["status"] == condition["status"] and old.get("lastTransitionTime"):
        condition["lastTransitionTime"] = old["lastTransitionTime"]
    return with_fields(obj, "status", conditions=[condition if each is old else each for each in conditions])


def with_labels(obj: Obj, labels: dict[str, str]) -> Obj:
    return with_fields(obj, "metadata", labels=labels_of(obj) | labels or None)


def with_owners(obj: Obj, references: list[Obj]) -> Obj:
    return with_fields(obj, "metadata", ownerReferences=references or None)


def with_counts(obj: Obj, **counts: int) -> Obj:
    """A copy with these status fields set. As in the API, a zero is left out."""
    return with_fields(obj, "status", **{name: count or None for name, count in counts.items()})


def without_condition(obj: Obj, kind: str) -> Obj:
    others = [each for each in dig(obj, "status", "conditions") or () if each["type"] != kind]
    return with_fields(obj, "status", conditions=others or None)


def owners_of(obj: Obj | None) -> list[Obj]:
    return dig(obj, "metadata", "ownerReferences") or []


def finalizers_of(obj: Obj) -> list[str]:
    return dig(obj, "metadata", "finalizers") or []


async def save(api: Api, resource: Resource, old: Obj, new: Obj, subresource: str = "") -> Obj:
    """Write `new` if it differs from `old`, and return what is stored."""
    return old if new == old else await api.update(resource, new, subresource)


async def remove_finalizer(api: Api, resource: Resource, obj: Obj, finalizer: str) -> Obj:
    others = [each for each in finalizers_of(obj) if each != finalizer]
    return await save(api, resource, obj, with_fields(obj, "metadata", finalizers=others or None))
