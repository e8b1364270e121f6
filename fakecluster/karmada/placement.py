"""The part of Karmada's Placement that the hub follows. As its `pkg/apis/policy/v1alpha1`."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

import msgspec

from fakecluster import errors
from fakecluster.karmada.clusters import Cluster, Taint
from fakecluster.karmada.reading import Count, Name, Strict, read
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model import nodes, selectors
from schedcore.model.objects import Obj


class Expression(Strict, frozen=True):
    key: str
    operator: str
    values: list[str] = []


class LabelSelector(Strict, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: list[Expression] = []

    def __post_init__(self) -> None:
        if not validate_selector(selector := Field(msgspec.to_builtins(self))):
            raise ValueError(errors.join(selector.causes))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return selectors.matches_labels(msgspec.to_builtins(self), labels)


class _FieldExpression(Strict, frozen=True):
    key: Literal["provider", "region", "zone"]
    operator: Literal["In", "NotIn"]
    values: Annotated[list[Name], msgspec.Meta(min_length=1)]

    def matches(self, cluster: Cluster) -> bool:
        own = cluster.spec.zones if self.key == "zone" else [getattr(cluster.spec, self.key)]
        return set(own).isdisjoint(self.values) == (self.operator == "NotIn")


class _FieldSelector(Strict, frozen=True):
    match_expressions: list[_FieldExpression] = []


class Affinity(Strict, frozen=True):
    cluster_names: list[str] = []
    exclude: list[str] = []
    label_selector: LabelSelector = LabelSelector()
    field_selector: _FieldSelector = _FieldSelector()

    def admits(self, cluster: Cluster) -> bool:
        return (
            cluster.name in (self.cluster_names or [cluster.name])
            and cluster.name not in self.exclude
            and self.label_selector.matches(cluster.metadata.labels)
            and all(each.matches(cluster) for each in self.field_selector.match_expressions)
        )


class _Term(Affinity, frozen=True, kw_only=True):
    affinity_name: Annotated[str, msgspec.Meta(min_length=1, max_length=32)]


class _Toleration(Strict, frozen=True):
    key: str = ""
    operator: Literal["", "Equal", "Exists"] = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] | None = None


class Spread(Strict, frozen=True):
    spread_by_field: Literal["cluster", "region"] = "cluster"
    min_groups: Count = 1
    max_groups: Count = 0

    def __post_init__(self) -> None:
        if 0 < self.max_groups < self.min_groups:
            raise ValueError("maxGroups lower than minGroups is not allowed")


class _Weight(Strict, frozen=True):
    target_cluster: Affinity
    weight: Annotated[int, msgspec.Meta(ge=1)]


class _Weights(Strict, frozen=True):
    dynamic_weight: Literal["", "AvailableReplicas"] = ""
    static_weight_list: list[_Weight] = []


class _Scheduling(Strict, frozen=True):
    replica_scheduling_type: Literal["Duplicated", "Divided"] = "Divided"
    replica_division_preference: Literal["Aggregated", "Weighted"] = "Weighted"
    weight_preference: _Weights | None = None


class Placement(Strict, frozen=True):
    cluster_affinity: Affinity | None = None
    cluster_affinities: list[_Term] = []
    cluster_tolerations: list[_Toleration] = []
    spread_constraints: list[Spread] = []
    replica_scheduling: _Scheduling = _Scheduling("Duplicated")

    def __post_init__(self) -> None:
        if self.cluster_affinity and self.cluster_affinities:
            raise ValueError("clusterAffinities cannot co-exist with clusterAffinity")
        if len(self.affinities) < len(self.cluster_affinities):
            raise ValueError("each affinity term in a policy must have a unique name")
        fields = [each.spread_by_field for each in self.spread_constraints]
        if len(set(fields)) < len(fields):
            raise ValueError("multiple spread constraints by one field are not allowed")
        if fields and "cluster" not in fields:
            raise ValueError("the cluster spread constraint must be enabled in one of the constraints")

    @property
    def affinities(self) -> dict[str, Affinity]:
        """By name, in the order in which they are tried. A lone `clusterAffinity` has the empty name."""
        terms: dict[str, Affinity] = {term.affinity_name: term for term in self.cluster_affinities}
        return terms or {"": self.cluster_affinity or Affinity()}

    @property
    def strategy(self) -> Literal["duplicated", "aggregated", "dynamic", "static"]:
        scheduling = self.replica_scheduling
        if scheduling.replica_scheduling_type == "Duplicated":
            return "duplicated"
        if scheduling.replica_division_preference == "Aggregated":
            return "aggregated"
        return "dynamic" if (scheduling.weight_preference or _Weights()).dynamic_weight else "static"

    @property
    def spread(self) -> dict[str, Spread]:
        """The constraints that apply, by field. Karmada passes over them under static weights."""
        weights = self.replica_scheduling.weight_preference
        if self.strategy == "static" and (weights is None or weights.static_weight_list):
            return {}
        return {each.spread_by_field: each for each in self.spread_constraints}

    def static_weights(self, clusters: Iterable[Cluster]) -> dict[str, int]:
        """If the list gives none of them a weight, all are equal."""
        listed = (self.replica_scheduling.weight_preference or _Weights()).static_weight_list
        weights = {
            cluster.name: max((each.weight for each in listed if each.target_cluster.admits(cluster)), default=0)
            for cluster in clusters
        }
        return weights if any(weights.values()) else dict.fromkeys(weights, 1)

    def tolerates_until(self, taint: Taint) -> float:
        """The moment at which the first toleration that matches runs out. With none, it lies in the past."""
        for toleration in self.cluster_tolerations:
            if nodes.tolerates(
                {"spec": {"tolerations": [msgspec.to_builtins(toleration)]}}, msgspec.to_builtins(taint)
            ):
                if taint.effect == "NoExecute" and taint.time_added and toleration.toleration_seconds is not None:
                    return taint.time_added.timestamp() + toleration.toleration_seconds
                return math.inf
        return -math.inf

    def differs(self, applied: "Placement", affinity: str) -> bool:
        """Whether the change calls for scheduling. Of several affinities, only the one in use matters."""

        def essence(placement: Placement) -> object:
            return placement.affinities.get(affinity), msgspec.structs.replace(placement, cluster_affinities=[])

        return self != applied and (affinity not in self.affinities or essence(self) != essence(applied))


def read_placement(text: str) -> Placement:
    """Raises ValueError."""
    try:
        return read(msgspec.json.decode(text), Placement, "placement")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the placement is malformed, or asks for what is not modelled: {error}") from None


def placement_for(strategy: str | Mapping[str, int], clusters: Iterable[str] = ()) -> Obj:
    """`strategy` is dynamic, aggregated, duplicated, or a weight for each cluster. Raises ValueError."""
    weighted = {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted"}
    named: dict[str, Obj] = {
        "dynamic": weighted | {"weightPreference": {"dynamicWeight": "AvailableReplicas"}},
        "aggregated": weighted | {"replicaDivisionPreference": "Aggregated"},
        "duplicated": {"replicaSchedulingType": "Duplicated"},
    }
    scheduling: Obj
    if not isinstance(strategy, str):
        listed = [{"targetCluster": {"clusterNames": [name]}, "weight": weight} for name, weight in strategy.items()]
        scheduling = weighted | {"weightPreference": {"staticWeightList": listed}}
    elif strategy in named:
        scheduling = named[strategy]
    else:
        raise ValueError(f"there is no strategy {strategy!r}; give weights, or one of {', '.join(named)}")
    names = [clusters] if isinstance(clusters, str) else list(clusters)
    placement = {"replicaScheduling": scheduling, **({"clusterAffinity": {"clusterNames": names}} if names else {})}
    read_placement(msgspec.json.encode(placement).decode())
    return placement
