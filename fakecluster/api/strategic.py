"""Strategic merge patch: a merge patch whose lists merge as their schema says."""

from typing import Any

from fakecluster.schema import tables
from schedcore.model.objects import Obj

_ORDER = "$setElementOrder/"
_DELETE_VALUES = "$deleteFromPrimitiveList/"


def merge(target: Any, patch: Obj, schema: Obj) -> Obj:
    """A patched copy of `target`. Raises ValueError for a malformed patch."""
    directive = patch.get("$patch", "merge")
    if directive not in ("merge", "replace", "delete"):
        raise ValueError(f"unknown patch type: {directive}")
    if directive == "delete":
        return {}
    merged = dict(target) if isinstance(target, dict) and directive == "merge" else {}
    if "$retainKeys" in patch:
        merged = {name: value for name, value in merged.items() if name in _list(patch, "$retainKeys")}
    schema = tables.resolve(schema)
    named = (name.removeprefix(_ORDER).removeprefix(_DELETE_VALUES) for name in patch)
    for name in dict.fromkeys(name for name in named if name not in ("$patch", "$retainKeys")):
        field = schema.get("properties", {}).get(name) or schema.get("additionalProperties") or {}
        value = patch.get(name, [])
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            merged[name] = merge(merged.get(name), value, field)
        elif isinstance(value, list) and "merge" in field.get("x-kubernetes-patch-strategy", ""):
            kept = [item for item in merged.get(name) or () if item not in _list(patch, _DELETE_VALUES + name)]
            merged[name] = _merge_list(kept, value, field, _list(patch, _ORDER + name))
        elif name in patch:
            merged[name] = value
    return merged


def _list(patch: Obj, name: str) -> list[Any]:
    value = patch.get(name, [])
    if not isinstance(value, list):
        raise ValueError(f"{name} must be a list")
    return value


def _merge_list(target: list[Any], patch: list[Any], field: Obj, order: list[Any]) -> list[Any]:
    merge_key = field.get("x-kubernetes-patch-merge-key")

    def identity(item: Any) -> Any:
        value = item.get(merge_key) if merge_key and isinstance(item, dict) else item
        if value is None or isinstance(value, dict | list) or (merge_key and not isinstance(item, dict)):
            raise ValueError(f"{item} does not contain declared merge key: {merge_key}")
        return value

    if {"$patch": "replace"} in patch:
        return [item for item in patch if item != {"$patch": "replace"}]
    items = list(target)
    for change in patch:
        places = [i for i, item in enumerate(items) if identity(item) == identity(change)]
        if isinstance(change, dict) and change.get("$patch") == "delete":
            items = [item for i, item in enumerate(items) if i not in places]
        elif not places:
            items.append(merge({}, change, field["items"]) if isinstance(change, dict) else change)
        elif merge_key:
            items[places[0]] = merge(items[places[0]], change, field["items"])
    wanted = _ranks(list(map(identity, order or patch)))
    before = _ranks(list(map(identity, target)))
    # Named items follow the patch's order. Each of the others stays ahead of those that it preceded.
    others = [item for item in items if identity(item) not in wanted]
    result = []
    for item in sorted((item for item in items if identity(item) in wanted), key=lambda i: wanted[identity(i)]):
        while others and before.get(identity(others[0]), len(target)) < before.get(identity(item), -1):
            result.append(others.pop(0))
        result.append(item)
    return result + others


def _ranks(identities: list[Any]) -> dict[Any, int]:
    return {identity: rank for rank, identity in enumerate(dict.fromkeys(identities))}
