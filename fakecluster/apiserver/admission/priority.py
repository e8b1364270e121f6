"""PriorityClass, and the priority that a pod gets from it."""

from typing import Any

from fakecluster import errors
from fakecluster.apiserver.admission.refusal import refuse_early
from fakecluster.apiserver.kinds.pods.validation.spec import validate_preemption_policy
from fakecluster.apiserver.kinds.strategy import Attributes, Strategy
from fakecluster.validation.field import Field
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import PRIORITY_CLASSES

_SYSTEM_CLASSES = {"system-node-critical": 2_000_001_000, "system-cluster-critical": 2_000_000_000}
_HIGHEST_FOR_USERS = 1_000_000_000
_NO_CLASS = {"value": 0, "preemptionPolicy": "PreemptLowerPriority"}


class PriorityClass(Strategy):
    def default(self, obj: Obj) -> None:
        obj.setdefault("preemptionPolicy", _NO_CLASS["preemptionPolicy"])

    def validate(self, obj: Field) -> None:
        if name_of(obj.value).startswith("system-"):
            if fault := _system_fault(obj.value):
                rule = "priority class names with 'system-' prefix are reserved for system use only"
                obj["metadata"]["name"].forbidden(f"{rule}. error: {fault}")
        elif obj.value["value"] > _HIGHEST_FOR_USERS:
            obj["value"].forbidden(f"maximum allowed value of a user defined priority is {_HIGHEST_FOR_USERS}")
        validate_preemption_policy(obj["preemptionPolicy"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if obj.value["value"] != old["value"]:
            obj["value"].forbidden("may not be changed in an update.")
        obj["preemptionPolicy"].immutable(old["preemptionPolicy"])

    def confirm(self, obj: Obj, old: Obj | None, call: Attributes) -> None:
        present = _default_class(call) if obj.get("globalDefault") else None
        if present and (old is None or name_of(present) != name_of(obj)):
            why = f"PriorityClass {name_of(present)} is already marked as default. Only one default can exist"
            raise errors.forbidden(PRIORITY_CLASSES, name_of(obj), why)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["value"]  # It cannot change, so the generation stays at 1.

    def begin_deletion(self, obj: Obj, grace: int | None, call: Attributes) -> int | None:
        if name_of(obj) in _SYSTEM_CLASSES:
            why = "this is a system priority class and cannot be deleted"
            raise errors.forbidden(PRIORITY_CLASSES, name_of(obj), why)
        return None


def admit_pod(pod: Obj, call: Attributes) -> None:
    spec = pod["spec"]
    if name := spec.get("priorityClassName"):
        chosen = call.cluster.get(PRIORITY_CLASSES, Key("", name))
        if chosen is None:
            raise refuse_early(pod, f"no PriorityClass with name {name} was found")
    elif chosen := _default_class(call):
        spec["priorityClassName"] = name_of(chosen)
    for field, source, title in (
        ("priority", "value", "integer value of priority"),
        ("preemptionPolicy", "preemptionPolicy", "string value of PreemptionPolicy"),
    ):
        computed = (chosen or _NO_CLASS)[source]
        if spec.setdefault(field, computed) != computed:
            origin = f"priority admission controller computed {computed} from the given PriorityClass name"
            raise refuse_early(pod, f"the {title} ({spec[field]}) must not be provided in pod spec; {origin}")


def keep_on_update(spec: Obj, old: Obj) -> None:
    for field in ("priority", "preemptionPolicy"):
        spec.setdefault(field, old[field])


def _default_class(call: Attributes) -> Obj | None:
    return next((each for each in call.cluster.all(PRIORITY_CLASSES) if each.get("globalDefault")), None)


def _system_fault(obj: Obj) -> str:
    name = name_of(obj)
    if name not in _SYSTEM_CLASSES:
        return f"{name} is not a known system priority class"
    if obj["value"] != _SYSTEM_CLASSES[name]:
        return f"value of {name} PriorityClass must be {_SYSTEM_CLASSES[name]}"
    return f"globalDefault of {name} PriorityClass must be false" if obj.get("globalDefault") else ""
