"""Events of the core group, whose storage and basic rules events.k8s.io shares. As `pkg/registry/core/event`."""

from collections.abc import Mapping
from typing import Any

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig

_OF_A_REFERENCE = ("apiVersion", "kind", "namespace", "name", "uid", "resourceVersion", "fieldPath")
MAX_LENGTHS = {"reportingInstance": 128, "action": 128, "reason": 128, "message": 1024}


def selectable_fields(reference: str, *others: str) -> Mapping[str, str]:
    return dict.fromkeys([*(f"{reference}.{name}" for name in _OF_A_REFERENCE), "reason", "type", *others], "")


class Event(Strategy):
    name_rule = staticmethod(names.path_segment)
    selectable = selectable_fields("involvedObject", "reportingComponent", "source")
    allows_create_on_update = True
    default_propagation = None

    def validate(self, obj: Field) -> None:
        validate_event(obj, "reportingComponent")

    def field_value(self, obj: Obj, field: str) -> Any:
        if field == "source":
            return dig(obj, "source", "component") or obj["reportingComponent"]
        return super().field_value(obj, field)


def validate_event(event: Field, reporter: str) -> None:
    """An event that has an `eventTime` counts as one of events.k8s.io, and has more required fields."""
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
    for name, limit in MAX_LENGTHS.items():
        if len((event[name].value or "").encode(errors="replace")) > limit:
            event[name].invalid(f"can have at most {limit} characters", "")
