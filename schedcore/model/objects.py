"""Readers for the fields that all objects share."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

Obj: TypeAlias = dict[str, Any]
NAMESPACE_FINALIZER = "kubernetes"


class Key(NamedTuple):
    """Names an object within its resource. The namespace of a cluster-scoped object is empty."""

    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def dig(value: Any, *path: str) -> Any:
    """Follow `path` through nested mappings. Gives None where it leads nowhere."""
    for step in path:
        if not isinstance(value, dict):
            return None
        value = value.get(step)
    return value


def _metadata(obj: Obj) -> Obj:
    metadata = obj.get("metadata") if isinstance(obj, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def name_of(obj: Obj) -> str:
    return _metadata(obj).get("name") or ""


def uid_of(obj: Obj) -> str:
    return _metadata(obj).get("uid") or ""


def key_of(obj: Obj) -> Key:
    metadata = _metadata(obj)
    # Calling Key would run Python code, and each write asks for dozens of keys.
    return tuple.__new__(Key, (metadata.get("namespace") or "", metadata.get("name") or ""))


def revision_of(obj: Obj) -> int:
    return int(_metadata(obj).get("resourceVersion") or 0)


def labels_of(obj: Obj) -> dict[str, str]:
    return _metadata(obj).get("labels") or {}


def annotations_of(obj: Obj) -> dict[str, str]:
    return _metadata(obj).get("annotations") or {}


def is_deleting(obj: Obj) -> bool:
    return bool(_metadata(obj).get("deletionTimestamp"))


def controller_of(obj: Obj) -> Obj | None:
    """The owner reference of the object's controller."""
    references: Iterable[Obj] = _metadata(obj).get("ownerReferences") or ()
    for reference in references:
        if reference.get("controller"):
            return reference
    return None


def condition_of(obj: Obj, kind: str) -> Obj | None:
    conditions: Iterable[Obj] = dig(obj, "status", "conditions") or ()
    for condition in conditions:
        if condition.get("type") == kind:
            return condition
    return None


def has_condition(obj: Obj, kind: str, status: str = "True") -> bool:
    return bool(dig(condition_of(obj, kind), "status") == status)


def reference_to(obj: Obj) -> Obj:
    """An ObjectReference to `obj`."""
    metadata = obj["metadata"]
    identity = {field: metadata[field] for field in ("namespace", "name", "uid") if field in metadata}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **identity}
