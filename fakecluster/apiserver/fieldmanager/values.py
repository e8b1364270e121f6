"""Compares, merges and prunes objects part by part. No argument is changed.

As `sigs.k8s.io/structured-merge-diff/typed`.
"""

from collections import deque
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from fakecluster.apiserver.fieldmanager.fieldsets import FieldSet, is_member, node
from fakecluster.apiserver.fieldmanager.merge_schema import MergeSchema
from schedcore.model.objects import Obj

_CONTAINERS = (dict, list)
_LONGEST_KEPT = 2**14


class Changes(NamedTuple):
    written: FieldSet
    """Added or modified."""
    removed: FieldSet


def changes(schema: MergeSchema, old: Any, new: Any) -> Changes:
    """The fields that differ between two granular values. Null counts as having no parts."""
    if type(old) is dict and type(new) is dict and schema.is_granular_map:
        return _changes_of_map(schema, old, new)
    before, after = schema.parts(old) or {}, schema.parts(new) or {}
    found = Changes({}, {step: _all_fields(*part) for step, part in before.items() if step not in after})
    for step, (inner, value) in after.items():
        if step not in before:
            found.written[step] = _all_fields(inner, value)
        elif (earlier := before[step][1]) != value or type(earlier) is not type(value):
            _note_change(found, step, inner, earlier, value)
    return found


def _changes_of_map(schema: MergeSchema, old: Obj, new: Obj) -> Changes:
    """The usual case. It looks up no schema for a part that is the same in both, or is a new scalar."""
    found = Changes({}, {})
    for name, earlier in old.items():
        if name not in new:
            found.removed["f:" + name] = _all_fields(schema.child(name), earlier)
    for name, value in new.items():
        if name not in old:
            found.written["f:" + name] = _all_fields(schema.child(name), value) if type(value) in _CONTAINERS else {}
        elif (earlier := old[name]) != value or type(earlier) is not type(value):
            _note_change(found, "f:" + name, schema.child(name), earlier, value)
    return found


def _note_change(found: Changes, step: str, schema: MergeSchema, old: Any, new: Any) -> None:
    if not (_is_granular(schema, old) or _is_granular(schema, new)):
        found.written[step] = {}
        return
    within = (_cached_changes if step == "f:spec" else changes)(schema, old, new)
    is_replaced = type(old) is not type(new) and (_is_whole(schema, old, new) or _is_whole(schema, new, old))
    if (below := node(within.written, is_replaced)) is not None:
        found.written[step] = below
    if within.removed:
        found.removed[step] = within.removed


def _cached_changes(schema: MergeSchema, old: Any, new: Any) -> Changes:
    """As `changes`, but cached. It is used for `spec`, which all the replicas of a workload share."""
    text = msgspec.json.encode((old, new))
    return _changes_in(schema, text) if len(text) <= _LONGEST_KEPT else changes(schema, old, new)


@lru_cache(maxsize=256)
def _changes_in(schema: MergeSchema, text: bytes) -> Changes:
    return changes(schema, *msgspec.json.decode(text))


def _is_whole(schema: MergeSchema, value: Any, other: Any) -> bool:
    """Whether a change from or to `value` replaces the field itself, and not only some of its parts."""
    if value is None:
        return not (other and _is_granular(schema, other))
    return not _is_granular(schema, value)


def _is_granular(schema: MergeSchema, value: Any) -> bool:
    return schema.is_granular_map if type(value) is dict else type(value) is list and schema.is_granular_list


def _all_fields(schema: MergeSchema, value: Any) -> FieldSet:
    if type(value) is dict:
        if not (value and schema.is_granular_map):
            return {}
        fields: FieldSet = {".": {}}
        for name, item in value.items():
            fields["f:" + name] = _all_fields(schema.child(name), item) if type(item) in _CONTAINERS else {}
        return fields
    parts = schema.parts(value) if value and type(value) is list else None
    return {".": {}, **{step: _all_fields(*part) for step, part in parts.items()}} if parts else {}


def fields_in(schema: MergeSchema, configuration: Any) -> FieldSet:
    """What applying a configuration claims. A struct's field that only holds others is not claimed itself."""
    fields = {}
    for step, (inner, value) in (schema.parts(configuration) or {}).items():
        only_holds = step[0] == "f" and step[2:] in schema.properties and value != {} and _is_granular(inner, value)
        if (below := node(fields_in(inner, value), not only_holds)) is not None:
            fields[step] = below
    return fields


def merge(schema: MergeSchema, live: Any, configuration: Any) -> Any:
    if configuration is None and live and _is_granular(schema, live):
        return live
    if type(live) is not type(configuration) or not _is_granular(schema, live):
        return configuration
    if type(live) is dict:
        return live | {name: merge(schema.child(name), live.get(name), item) for name, item in configuration.items()}
    return _merge_items(schema, live, configuration)


def _merge_items(schema: MergeSchema, live: list[Any], configuration: list[Any]) -> list[Any]:
    """Applied items take the configuration's order. The others keep their places among them as far as can be."""
    applied = {schema.step_of(item): item for item in configuration}
    waiting = deque((schema.step_of(item), item) for item in live)
    present = dict(waiting)
    shared = deque(step for step in applied if step in present)
    merged = []
    for step, item in applied.items():
        while waiting and not (shared and waiting[0][0] == shared[0]):
            passed, other = waiting.popleft()
            if passed not in applied:
                merged.append(other)
        merged.append(merge(schema.item, present.get(step), item))
        if step in present:
            shared.popleft()
            if waiting:
                waiting.popleft()
    return merged + [item for step, item in waiting if step not in applied]


def prune(schema: MergeSchema, value: Any, given_up: FieldSet, owned: FieldSet) -> Any:
    """`value` without the parts that an applier has given up and that nobody owns."""
    if not (given_up and value and _is_granular(schema, value)):
        return value
    is_mapping = type(value) is dict
    kept = []
    for name, item in value.items() if is_mapping else ((None, item) for item in value):
        step, inner = (f"f:{name}", schema.child(name)) if name is not None else (schema.step_of(item), schema.item)
        if name in schema.properties:
            goes = step in given_up and step not in owned
        else:
            goes = is_member(given_up.get(step)) and not is_member(owned.get(step))
        if not goes:
            kept.append((name, prune(inner, item, given_up.get(step, {}), owned.get(step, {}))))
    return dict(kept) if is_mapping else [item for _, item in kept]
