"""PodDisruptionBudgets. As `pkg/registry/policy/poddisruptionbudget`."""

from typing import Any

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.apiserver.kinds.workload import validate_counts
from fakecluster.validation import names
from fakecluster.validation.conditions import validate_conditions
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from fakecluster.validation.percentages import validate_bounded_amount
from schedcore.model.objects import Obj


class PodDisruptionBudget(Strategy):
    name_rule = staticmethod(names.path_segment)
    requires_resource_version = True

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        if spec["minAvailable"].is_set and spec["maxUnavailable"].is_set:
            spec.invalid("minAvailable and maxUnavailable cannot be both set")
        validate_bounded_amount(spec["minAvailable"])
        validate_bounded_amount(spec["maxUnavailable"])
        validate_selector(spec["selector"])
        spec["unhealthyPodEvictionPolicy"].one_of(["AlwaysAllow", "IfHealthyBudget"])

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource != "status":
            self.validate(obj)
            return
        validate_conditions(obj["status"]["conditions"])
        validate_counts(obj["status"], "disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods")

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]
