"""The API group events.k8s.io: a second view of the core group's Events, which are stored as `v1`."""

from fakecluster.apiserver.kinds.core.events import MAX_LENGTHS, selectable_fields, validate_event
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj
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
_DEPRECATED = ("firstTimestamp", "lastTimestamp", "count", "source")
_IMMUTABLE = (*_DEPRECATED, *MAX_LENGTHS, "involvedObject", "related", "type", "eventTime", "reportingController")


class Event(Strategy):
    """Errors name the fields as the server's internal type does, which is mostly as `v1` does."""

    selectable = selectable_fields("regarding", "reportingController")
    allows_create_on_update = True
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
        event = obj.with_value(_internal(obj.value))
        validate_event(event, "reportingController")
        _validate_series(event["series"])
        event["eventTime"].require()
        if event["type"].value not in ("Normal", "Warning"):
            event["type"].invalid(f"has invalid value: {event['type'].value or ''}", "")
        for name in _DEPRECATED:
            if event[name]:
                event[name].invalid("needs to be unset", "")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        event, before = obj.with_value(_internal(obj.value)), _internal(old)
        validate_event(event, "reportingController")
        if event["series"].value != before.get("series"):
            _validate_series(event["series"])
        for name in _IMMUTABLE:
            if name.endswith(("Time", "Timestamp")) and event[name].value != before.get(name):
                event[name].invalid("field is immutable")
            else:
                event[name].immutable(before.get(name))


def _internal(event: Obj) -> Obj:
    renamed = {_STORED_NAMES.get(name, name): value for name, value in event.items()}
    return {"count": 0, "reportingController": event.get("reportingController")} | renamed


def _validate_series(series: Field) -> None:
    if series:
        if series["count"].value < 2:
            series["count"].invalid("should be at least 2", "")
        series["lastObservedTime"].require()
