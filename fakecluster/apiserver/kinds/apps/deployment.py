"""Deployments. As `pkg/registry/apps/deployment`."""

from typing import Any

from fakecluster.apiserver.kinds import workload
from fakecluster.apiserver.kinds.apps.replica_set import ReplicaSet
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.validation.field import Field
from fakecluster.validation.percentages import number_in, validate_amount, validate_bounded_amount
from schedcore.model.objects import Obj, annotations_of


class Deployment(ReplicaSet):
    kept_by_status = ("labels",)

    def default(self, obj: Obj) -> None:
        super().default(obj)
        spec = fill(obj["spec"], revisionHistoryLimit=10, progressDeadlineSeconds=600)
        strategy = fill(spec["strategy"], type="RollingUpdate")
        if strategy["type"] == "RollingUpdate":
            rolling = strategy.get("rollingUpdate", {})
            strategy["rollingUpdate"] = {"maxUnavailable": "25%", "maxSurge": "25%"} | rolling

    def validate(self, obj: Field) -> None:
        super().validate(obj)
        spec = obj["spec"]
        _validate_strategy(spec["strategy"])
        workload.validate_counts(spec, "revisionHistoryLimit", "progressDeadlineSeconds")
        if spec["progressDeadlineSeconds"].value <= (spec["minReadySeconds"].value or 0):
            spec["progressDeadlineSeconds"].invalid("must be greater than minReadySeconds")

    def validate_status(self, status: Field, old: Obj) -> None:
        workload.validate_replica_counts(status, "updatedReplicas")
        workload.validate_counts(status, "unavailableReplicas")
        workload.validate_collision_count(status, old)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"], annotations_of(obj)  # Annotations count, because ReplicaSets inherit them.


def _validate_strategy(strategy: Field) -> None:
    rolling = strategy["rollingUpdate"]
    if strategy["type"].value == "RollingUpdate":
        unavailable, surge = rolling["maxUnavailable"], rolling["maxSurge"]
        validate_bounded_amount(unavailable)
        validate_amount(surge)
        if number_in(unavailable.value) == number_in(surge.value) == 0:
            unavailable.invalid("may not be 0 when `maxSurge` is 0")
    elif strategy["type"].value != "Recreate":
        strategy.unsupported(["Recreate", "RollingUpdate"])
    elif rolling.is_set:
        rolling.forbidden("may not be specified when strategy `type` is 'Recreate'")
