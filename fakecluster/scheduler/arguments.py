"""The `args` of each plugin, as keywords for its rules."""

from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from fakecluster.scheduler.settings import Strict
from schedcore.model import selectors
from schedcore.model.times import parse_duration
from schedcore.priorities import resource_fit

Percent = Annotated[int, Meta(ge=0, le=100)]
_Positive = Annotated[int, Meta(ge=1)]
_Natural = Annotated[int, Meta(ge=0)]
_Policy = Literal["Honor", "Ignore"]


class Arguments(Strict, frozen=True):
    api_version: Literal["kubescheduler.config.k8s.io/v1"] = "kubescheduler.config.k8s.io/v1"
    kind: str = ""

    def for_filter(self) -> dict[str, Any]:
        return {}

    def for_score(self) -> dict[str, Any]:
        return {}


class _Resource(Strict, frozen=True):
    name: str
    weight: Percent = 1


def _weights(resources: tuple[_Resource, ...]) -> dict[str, int]:
    return {each.name: each.weight or 1 for each in resources} or dict(resource_fit.DEFAULT_WEIGHTS)


class _Point(Strict, frozen=True):
    utilization: Percent = 0
    score: Annotated[int, Meta(ge=0, le=10)] = 0


class _Curve(Strict, frozen=True):
    shape: Annotated[tuple[_Point, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        if any(left.utilization >= right.utilization for left, right in pairwise(self.shape)):
            raise ValueError("the points of the shape must be in order of rising utilization")


class _ScoringStrategy(Strict, frozen=True):
    type: Literal["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]
    resources: tuple[_Resource, ...] = ()
    requested_to_capacity_ratio: _Curve | None = None

    def __post_init__(self) -> None:
        if self.type == "RequestedToCapacityRatio" and self.requested_to_capacity_ratio is None:
            raise ValueError("this type needs requestedToCapacityRatio.shape")

    def function(self) -> resource_fit.Strategy:
        if self.type == "RequestedToCapacityRatio" and (curve := self.requested_to_capacity_ratio):
            return resource_fit.along([(point.utilization, point.score * 10) for point in curve.shape])
        return resource_fit.most_allocated if self.type == "MostAllocated" else resource_fit.least_allocated


class Fit(Arguments, frozen=True):
    ignored_resources: tuple[str, ...] = ()
    ignored_resource_groups: tuple[Annotated[str, Meta(pattern="^[^/]+$")], ...] = ()
    scoring_strategy: _ScoringStrategy = _ScoringStrategy("LeastAllocated")

    def for_filter(self) -> dict[str, Any]:
        return {"ignored": self.ignored_resources, "ignored_groups": self.ignored_resource_groups}

    def for_score(self) -> dict[str, Any]:
        return {"strategy": self.scoring_strategy.function(), "weights": _weights(self.scoring_strategy.resources)}


class _Balance(Arguments, frozen=True):
    resources: tuple[_Resource, ...] = ()

    def __post_init__(self) -> None:
        if any(each.weight > 1 for each in self.resources):
            raise ValueError("each resource must have the weight 1")

    def for_score(self) -> dict[str, Any]:
        return {"resources": _weights(self.resources)}


class _PodAffinity(Arguments, frozen=True):
    hard_pod_affinity_weight: Percent = 1
    ignore_preferred_terms_of_existing_pods: bool = False

    def for_score(self) -> dict[str, Any]:
        return {
            "required_weight": self.hard_pod_affinity_weight,
            "only_with_preferences": self.ignore_preferred_terms_of_existing_pods,
        }


class _Requirement(Strict, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: tuple[str, ...] = ()


class _NodeTerm(Strict, frozen=True):
    match_expressions: tuple[_Requirement, ...] = ()
    match_fields: tuple[_Requirement, ...] = ()


class _NodeSelector(Strict, frozen=True):
    node_selector_terms: tuple[_NodeTerm, ...]


class _Preference(Strict, frozen=True):
    weight: Percent
    preference: _NodeTerm


class _AddedAffinity(Strict, frozen=True):
    required_during_scheduling_ignored_during_execution: _NodeSelector | None = None
    preferred_during_scheduling_ignored_during_execution: tuple[_Preference, ...] = ()


class _NodeAffinity(Arguments, frozen=True):
    added_affinity: _AddedAffinity = _AddedAffinity()

    def for_filter(self) -> dict[str, Any]:
        required = self.added_affinity.required_during_scheduling_ignored_during_execution
        return {"enforced": selectors.node_test(msgspec.to_builtins(required.node_selector_terms))} if required else {}

    def for_score(self) -> dict[str, Any]:
        return {"added": msgspec.to_builtins(self.added_affinity.preferred_during_scheduling_ignored_during_execution)}


class _Constraint(Strict, frozen=True):
    max_skew: _Positive
    topology_key: Annotated[str, Meta(min_length=1)]
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    min_domains: _Positive = 1
    node_affinity_policy: _Policy = "Honor"
    node_taints_policy: _Policy = "Ignore"


class _Spread(Arguments, frozen=True):
    default_constraints: tuple[_Constraint, ...] = ()
    defaulting_type: Literal["System", "List"] = "System"

    def __post_init__(self) -> None:
        if self.default_constraints and self.defaulting_type == "System":
            raise ValueError("defaultConstraints need `defaultingType: List`")

    def for_filter(self) -> dict[str, Any]:
        return {"defaults": msgspec.to_builtins(self.default_constraints)} if self.defaulting_type == "List" else {}

    def for_score(self) -> dict[str, Any]:
        return self.for_filter()


class VolumeBinding(Arguments, frozen=True):
    bind_timeout_seconds: _Natural = 600


class Preemption(Arguments, frozen=True):
    min_candidate_nodes_percentage: Percent = 10
    min_candidate_nodes_absolute: _Natural = 100

    def __post_init__(self) -> None:
        if not self.min_candidate_nodes_percentage and not self.min_candidate_nodes_absolute:
            raise ValueError("minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be 0")

    def enough(self, node_count: int) -> int:
        """How many candidates to find before choosing one."""
        return max(node_count * self.min_candidate_nodes_percentage // 100, self.min_candidate_nodes_absolute)


class _DynamicResources(Arguments, frozen=True):
    filter_timeout: str = "10s"
    """It concerns only pods with resource claims, which are refused."""

    def __post_init__(self) -> None:
        parse_duration(self.filter_timeout)


FORMS: dict[str, type[Arguments]] = {
    "DefaultPreemption": Preemption,
    "DynamicResources": _DynamicResources,
    "InterPodAffinity": _PodAffinity,
    "NodeAffinity": _NodeAffinity,
    "NodeResourcesBalancedAllocation": _Balance,
    "NodeResourcesFit": Fit,
    "PodTopologySpread": _Spread,
    "VolumeBinding": VolumeBinding,
}
