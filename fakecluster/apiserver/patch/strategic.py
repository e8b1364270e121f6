"""Strategic merge patch: a merge patch whose lists merge as their schema says.

A real server reports most malformed patches as its own failure, with code 500, and so do we.

As `k8s.io/apimachinery/pkg/util/strategicpatch`.
"""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from fakecluster import errors
from fakecluster.schema import tables
from schedcore.kube.api import ApiError
from schedcore.model.objects import Obj

_DIRECTIVE, _RETAIN = "$patch", "$retainKeys"
_ORDER, _DELETE_VALUES = "$setElementOrder/", "$deleteFromPrimitiveList/"


def merge(target: Obj, patch: Obj, schema: Obj) -> Obj:
    """A patched copy of `target`. Raises ApiError."""
    if _DIRECTIVE in patch:
        if patch[_DIRECTIVE] not in ("replace", "delete"):
            raise _unknown_directive(patch)
        return {k: v for k, v in patch.items() if k != _DIRECTIVE} if patch[_DIRECTIVE] == "replace" else {}
    merged, schema = _retained(target, patch), tables.resolve(schema)

    def field(name: str) -> Obj:
        return schema.get("properties", {}).get(name) or schema.get("additionalProperties") or {}

    for name, value in patch.items():
        if name == _RETAIN or name.startswith((_ORDER, _DELETE_VALUES)):
            continue
        if value is None:
            merged.pop(name, None)
        elif type(merged.get(name)) is not type(value):
            merged.pop(name, None)
            if not _has_directive(value):
                merged[name] = _literal(value)
        elif type(value) is dict and _strategy(field(name)) != "replace":
            merged[name] = merge(merged[name], value, field(name))
        elif type(value) is list and "merge" in _strategy(field(name)):
            merged[name] = _merge_list(merged[name], value, field(name))
        else:
            merged[name] = value
    for key, value in patch.items():
        name = key.partition("/")[2]
        if key.startswith(_ORDER):
            _set_order(merged, name, value, target.get(name), patch.get(name), field(name))
        elif key.startswith(_DELETE_VALUES) and type(value) is list and type(merged.get(name)) is list:
            unwanted = set(map(_hashable, value))
            merged[name] = [item for item in merged[name] if _hashable(item) not in unwanted]
    return merged


def _strategy(field: Obj) -> str:
    return str(field.get("x-kubernetes-patch-strategy", ""))


def _retained(target: Obj, patch: Obj) -> Obj:
    if _RETAIN not in patch:
        return dict(target)
    written = (key for key, value in patch.items() if value is not None and not key.startswith("$"))
    if type(patch[_RETAIN]) is not list or not (kept := set(map(_hashable, patch[_RETAIN]))).issuperset(written):
        raise errors.bad_request("invalid patch format of retainKeys")
    return {name: value for name, value in target.items() if name in kept}


def _has_directive(value: Any) -> bool:
    return type(value) is dict and _DIRECTIVE in value


def _literal(value: Any) -> Any:
    """A part of a patch that has nothing to merge with. Its nulls, and whatever holds a directive, are dropped."""
    if type(value) is dict:
        return {name: _literal(item) for name, item in value.items() if item is not None and not _has_directive(item)}
    return [_literal(item) for item in value if not _has_directive(item)] if type(value) is list else value


def _merge_list(target: list[Any], patch: list[Any], field: Obj) -> list[Any]:
    if len({type(item) for item in (*target, *patch)}) > 1:
        raise ApiError(500, "", f"list element types are not identical: {_go([target, patch])}")
    identity = _identifier(field)
    changes = [item for item in patch if not _has_directive(item)]
    deleted = set()
    for item in filter(_has_directive, patch):
        if item[_DIRECTIVE] == "replace":
            return changes
        if item[_DIRECTIVE] == "merge":
            raise ApiError(500, "", "merging lists cannot yet be specified in the patch")
        if item[_DIRECTIVE] != "delete":
            raise _unknown_directive(item)
        deleted.add(identity(item))
    items = [item for item in target if identity(item) not in deleted]
    before = list(items)
    places = {identity(item): place for place, item in reversed(list(enumerate(items)))}
    for change in changes:
        place = places.setdefault(identity(change), len(items))
        if place == len(items):
            items.append(change)
        elif type(change) is dict:
            items[place] = merge(items[place], change, field["items"])
    return _arranged(items, changes, before, identity)


def _set_order(merged: Obj, name: str, order: Any, before: Any, changes: Any, field: Obj) -> None:
    if type(order) is not list:
        raise ApiError(500, "", f"expected a []interface {{}}, but received a {type(order).__name__}")
    identity = _identifier(field)
    unread = map(identity, order)
    named = [item for item in changes if not _has_directive(item)] if order and type(changes) is list else []
    if not all(identity(item) in unread for item in named):  # Each must come after the one before.
        raise ApiError(
            500, "", f"The order in patch list:\n{_go(changes)}\n doesn't match {_ORDER[:-1]} list:\n{_go(order)}\n"
        )
    if type(merged.get(name)) is list:
        merged[name] = _arranged(merged[name], order, before if type(before) is list else [], identity)


def _arranged(items: list[Any], order: list[Any], before: list[Any], identity: Callable[[Any], Hashable]) -> list[Any]:
    """Items that `order` names follow it. Each of the others stays ahead of those that it preceded before."""
    wanted, earlier = (
        {key: rank for rank, key in enumerate(dict.fromkeys(map(identity, each)))} for each in (order, before)
    )
    others = deque(
        sorted((i for i in items if identity(i) not in wanted), key=lambda i: earlier.get(identity(i), len(earlier)))
    )
    result = []
    for item in sorted((item for item in items if identity(item) in wanted), key=lambda item: wanted[identity(item)]):
        while others and earlier.get(identity(others[0]), len(earlier)) < earlier.get(identity(item), -1):
            result.append(others.popleft())
        result.append(item)
    return [*result, *others]


def _identifier(field: Obj) -> Callable[[Any], Hashable]:
    merge_key = field.get("x-kubernetes-patch-merge-key")

    def identity(item: Any) -> Hashable:
        if type(item) is not dict or not merge_key:
            return _hashable(item)
        if merge_key not in item:
            raise ApiError(500, "", f"map: {_go(item)} does not contain declared merge key: {merge_key}")
        return _hashable(item[merge_key])

    return identity


def _hashable(value: Any) -> Hashable:
    return _go(value) if type(value) in (dict, list) else value


def _unknown_directive(patch: Obj) -> ApiError:
    return ApiError(500, "", f"unknown patch type: {patch[_DIRECTIVE]} in map: {_go(patch)}")


def _go(value: Any) -> str:
    """As Go prints it."""
    if type(value) is dict:
        return f"map[{' '.join(f'{name}:{_go(item)}' for name, item in sorted(value.items()))}]"
    return f"[{' '.join(map(_go, value))}]" if type(value) is list else str(value)
