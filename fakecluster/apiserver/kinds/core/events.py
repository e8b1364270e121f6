"""Events. Both API groups serve one store, which has the shape of `v1`."""

from collections.abc import Mapping
from typing import Any

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig
from schedcore.model.resources import EVENTS

_STORED_NAMES = {
    "regarding": "involvedObject",
    "note": "message",
    "reportingController": "reportingComponent",
    "deprecatedSource": "source",
    "deprecatedFirstTimestamp": "firstTimestamp",
    "deprecatedLastTimestamp": "lastTimestamp",
    "deprecatedCount": "count",
}
_NEWER_NAMES = {stored: newer for newer, stored in _STORED_NAMES.items()}
_REPORTER = ("reportingComponent", "reportingInstance")
_OF_A_REFERENCE = ("apiVersion", "kind", "namespace", "name", "uid", "resourceVersion", "fieldPath")
_LONGEST = {"reportingInstance": 128, "action": 128, "reason": 128, "message": 1024}
_DEPRECATED = ("firstTimestamp", "lastTimestamp", "count", "source")
_FIXED = (*_DEPRECATED, *_LONGEST, "involvedObject", "related", "type", "eventTime", "reportingController")


def _selectable(reference: str, *others: str) -> Mapping[str, str]:
    return dict.fromkeys([*(f"{reference}.{name}" for name in _OF_A_REFERENCE), "reason", "type", *others], "")


class CoreEvent(Strategy):
    name_rule = staticmethod(names.path_segment)
    selectable = _selectable("involvedObject", "reportingComponent", "source")
    creates_on_update = True
    default_propagation = None

    def validate(self, obj: Field) -> None:
        _validate_shared(obj, "reportingComponent")

    def field_value(self, obj: Obj, field: str) -> Any:
        if field == "source":
            return dig(obj, "source", "component") or obj["reportingComponent"]
        return super().field_value(obj, field)


class Event(Strategy):
    """`events.k8s.io/v1`. Its faults name the fields as the server has them inside, which is mostly as `v1` does."""

    selectable = _selectable("regarding", "reportingController")
    creates_on_update = True
    default_propagation = None
    stored_as = EVENTS

    def to_storage(self, obj: Obj) -> Obj:
        stored: Obj = dict.fromkeys(_REPORTER, "")
        stored |= {_STORED_NAMES.get(name, name): value for name, value in obj.items()}
        if "series" in stored and not stored["series"]["count"]:
            stored["series"] = {"lastObservedTime": stored["series"]["lastObservedTime"]}
        return stored

    def from_storage(self, obj: Obj) -> Obj:
        shown = {_NEWER_NAMES.get(name, name): value for name, value in obj.items() if value or name not in _REPORTER}
        if "series" in shown:
            shown["series"] = {"count": 0} | shown["series"]
        return shown

    def validate(self, obj: Field) -> None:
        event = obj.holding(_inner(obj.value))
        _validate_shared(event, "reportingController")
        _validate_series(event["series"])
        event["eventTime"].require()
        if event["type"].value not in ("Normal", "Warning"):
            event["type"].invalid(f"has invalid value: {event['type'].value or ''}", "")
        for name in _DEPRECATED:
            if event[name]:
                event[name].invalid("needs to be unset", "")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        event, before = obj.holding(_inner(obj.value)), _inner(old)
        _validate_shared(event, "reportingController")
        if event["series"].value != before.get("series"):
            _validate_series(event["series"])
        for name in _FIXED:
            if name.endswith(("Time", "Timestamp")) and event[name].value != before.get(name):
                event[name].invalid("field is immutable")
            else:
                event[name].immutable(before.get(name))


def _inner(event: Obj) -> Obj:
    renamed = {_STORED_NAMES.get(name, name): value for name, value in event.items()}
    return {"count": 0, "reportingController": event.get("reportingController")} | renamed


def _validate_shared(event: Field, reporter: str) -> None:
    """An event with an `eventTime` is of the newer sort, and must say more."""
    home, about = event["metadata"]["namespace"].value, event["involvedObject"]["namespace"]
    is_newer = bool(event["eventTime"])
    homes = [about.value or "default", *(["kube-system"] if is_newer else ())]
    if home not in homes and not (is_newer and about):
        about.invalid("does not match event.namespace", about.value or "")
    if not is_newer:
        return
    for name in (reporter, "reportingInstance", "action", "reason"):
        event[name].require()
    event[reporter].matches(names.qualified_name)
    for name, limit in _LONGEST.items():
        if len((event[name].value or "").encode(errors="replace")) > limit:
            event[name].invalid(f"can have at most {limit} characters", "")


def _validate_series(series: Field) -> None:
    if series:
        if series["count"].value < 2:
            series["count"].invalid("should be at least 2", "")
        series["lastObservedTime"].require()
