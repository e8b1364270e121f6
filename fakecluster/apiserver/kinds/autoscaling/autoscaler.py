"""The two versions of a HorizontalPodAutoscaler. Both are stored, and validated, as v2.

As `pkg/registry/autoscaling/horizontalpodautoscaler`.
"""

from collections.abc import Iterable

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.autoscaling import conversion
from fakecluster.apiserver.kinds.autoscaling.validation import validate_autoscaler_spec
from fakecluster.apiserver.kinds.strategy import Strategy, fill, not_modelled
from fakecluster.apiserver.kinds.workload import validate_counts
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj
from schedcore.model.resources import Resource


class HorizontalPodAutoscaler(Strategy):
    def default(self, obj: Obj) -> None:
        conversion.drop_round_trip_annotations(obj)
        spec = fill(obj["spec"], minReplicas=1, metrics=[conversion.cpu_metric()])
        if "behavior" in spec:
            _default_behavior(spec["behavior"])

    def validate(self, obj: Field) -> None:
        validate_autoscaler_spec(obj["spec"].with_value(self.to_storage(obj.value)["spec"]))

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource == "status":
            validate_counts(obj["status"], "currentReplicas", "desiredReplicas")
        else:
            self.validate(obj)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        yield not_modelled("the controller of HorizontalPodAutoscalers", "nothing is scaled")


class HorizontalPodAutoscalerV1(HorizontalPodAutoscaler):
    stored_as = Resource("autoscaling/v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler", True)

    def default(self, obj: Obj) -> None:
        fill(obj["spec"], minReplicas=1)
        obj |= conversion.to_v1(conversion.to_v2(obj))

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        obj |= conversion.to_v1(conversion.to_v2(obj) | {"status": {"desiredReplicas": 0}})

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        """Annotations carry parts of both spec and status, and the endpoint may write only one of the two."""
        kept = "spec" if attributes.subresource == "status" else "status"
        obj |= conversion.to_v1(conversion.to_v2(obj) | {kept: conversion.to_v2(old)[kept]})

    def default_on_read(self, obj: Obj, old: Obj | None) -> None:
        stored = conversion.to_v2(obj)
        super().default(stored)  # The real server applies the defaults of v2 to what it reads back from storage.
        obj |= conversion.to_v1(stored)

    def to_storage(self, obj: Obj) -> Obj:
        return conversion.to_v2(obj)

    def from_storage(self, obj: Obj) -> Obj:
        return conversion.to_v1(obj)


def _default_behavior(behavior: Obj) -> None:
    def policies(**values: int) -> list[Obj]:
        return [{"type": kind, "value": value, "periodSeconds": 15} for kind, value in values.items()]

    up = {"stabilizationWindowSeconds": 0, "selectPolicy": "Max", "policies": policies(Pods=4, Percent=100)}
    down = {"selectPolicy": "Max", "policies": policies(Percent=100)}
    for direction, defaults in (("scaleUp", up), ("scaleDown", down)):
        behavior[direction] = defaults | behavior.get(direction, {})
        behavior[direction].pop("tolerance", None)  # Its feature gate is off.
