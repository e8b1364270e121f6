"""Which bindings the descheduler may change: those whose replicas Karmada would move elsewhere."""

import msgspec

from schedcore.model.objects import Obj, annotations_of, dig, is_deleting
from schedcore.model.resources import DEPLOYMENTS

APPLIED_PLACEMENT = "policy.karmada.io/applied-placement"


class _Weights(msgspec.Struct, rename="camel"):
    dynamic_weight: str | None = None


class _Scheduling(msgspec.Struct, rename="camel"):
    replica_scheduling_type: str | None = None
    replica_division_preference: str | None = None
    weight_preference: _Weights | None = None


class _Placement(msgspec.Struct, rename="camel"):
    replica_scheduling: _Scheduling | None = None


def is_eligible(binding: Obj) -> bool:
    """Raises ValueError if the placement annotation is malformed."""
    resource = dig(binding, "spec", "resource")
    text = annotations_of(binding).get(APPLIED_PLACEMENT)
    if (dig(resource, "apiVersion"), dig(resource, "kind")) != (DEPLOYMENTS.api_version, DEPLOYMENTS.kind):
        return False
    if is_deleting(binding) or not text:
        return False
    try:
        placement = msgspec.json.decode(text, type=_Placement)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"the annotation {APPLIED_PLACEMENT} is malformed: {error}") from None
    match placement.replica_scheduling:
        case _Scheduling("Divided", "Aggregated"):
            return True
        case _Scheduling("Divided", "Weighted", _Weights(dynamic_weight)):
            return bool(dynamic_weight)
    return False
