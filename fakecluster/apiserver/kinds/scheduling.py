"""The API group scheduling.k8s.io: PriorityClass. As `pkg/registry/scheduling/priorityclass`."""

from typing import Any

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.pods.validation.spec import validate_preemption_policy
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation.field import Field
from schedcore.admission.plugins import DEFAULT_PREEMPTION, SYSTEM_PRIORITIES
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import PRIORITY_CLASSES

_HIGHEST_FOR_USERS = 1_000_000_000


class PriorityClass(Strategy):
    def default(self, obj: Obj) -> None:
        obj.setdefault("preemptionPolicy", DEFAULT_PREEMPTION)

    def validate(self, obj: Field) -> None:
        if name_of(obj.value).startswith("system-"):
            if problem := _system_problem(obj.value):
                rule = "priority class names with 'system-' prefix are reserved for system use only"
                obj["metadata"]["name"].forbidden(f"{rule}. error: {problem}")
        elif obj.value["value"] > _HIGHEST_FOR_USERS:
            obj["value"].forbidden(f"maximum allowed value of a user defined priority is {_HIGHEST_FOR_USERS}")
        validate_preemption_policy(obj["preemptionPolicy"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if obj.value["value"] != old["value"]:
            obj["value"].forbidden("may not be changed in an update.")
        obj["preemptionPolicy"].immutable(old["preemptionPolicy"])

    def generation_basis(self, obj: Obj) -> Any:
        return obj["value"]  # It cannot change, so the generation stays at 1.

    def begin_deletion(self, obj: Obj, grace: int | None, attributes: Attributes) -> int | None:
        if name_of(obj) in SYSTEM_PRIORITIES:
            why = "this is a system priority class and cannot be deleted"
            raise errors.forbidden(PRIORITY_CLASSES, name_of(obj), why)
        return None


def _system_problem(obj: Obj) -> str:
    name = name_of(obj)
    if name not in SYSTEM_PRIORITIES:
        return f"{name} is not a known system priority class"
    if obj["value"] != SYSTEM_PRIORITIES[name]:
        return f"value of {name} PriorityClass must be {SYSTEM_PRIORITIES[name]}"
    return f"globalDefault of {name} PriorityClass must be false" if obj.get("globalDefault") else ""
