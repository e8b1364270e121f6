"""The part of Karmada's Placement that the hub follows."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import msgspec

from schedcore.descheduler.eligibility import APPLIED_PLACEMENT
from schedcore.model import selectors
from schedcore.model.objects import Obj, annotations_of, dig, labels_of, name_of


class _Part(msgspec.Struct, rename="camel", forbid_unknown_fields=True, frozen=True):
    """A field that the hub would ignore is refused, so that no test relies on it."""


class _Expression(_Part, frozen=True):
    key: str
    operator: str
    values: list[str] = []


class _Selector(_Part, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: list[_Expression] = []


class Affinity(_Part, frozen=True):
    cluster_names: list[str] = []
    exclude: list[str] = []
    label_selector: _Selector = _Selector()

    def admits(self, cluster: Obj) -> bool:
        name = name_of(cluster)
        is_named = name in (self.cluster_names or [name]) and name not in self.exclude
        return is_named and selectors.matches_labels(msgspec.to_builtins(self.label_selector), labels_of(cluster))


class _Weight(_Part, frozen=True):
    target_cluster: Affinity
    weight: Annotated[int, msgspec.Meta(ge=1)]


class _Weights(_Part, frozen=True):
    dynamic_weight: Literal["", "AvailableReplicas"] = ""
    static_weight_list: list[_Weight] = []


class _Scheduling(_Part, frozen=True):
    replica_scheduling_type: Literal["Duplicated", "Divided"] = "Divided"
    replica_division_preference: Literal["Aggregated", "Weighted"] = "Weighted"
    weight_preference: _Weights = _Weights()


class Placement(_Part, frozen=True):
    cluster_affinity: Affinity = Affinity()
    replica_scheduling: _Scheduling = _Scheduling("Duplicated")
    cluster_tolerations: list[Any] = []
    """Karmada adds these to every placement. No cluster here has a taint."""

    @property
    def strategy(self) -> Literal["duplicated", "aggregated", "dynamic", "static"]:
        scheduling = self.replica_scheduling
        if scheduling.replica_scheduling_type == "Duplicated":
            return "duplicated"
        if scheduling.replica_division_preference == "Aggregated":
            return "aggregated"
        return "dynamic" if scheduling.weight_preference.dynamic_weight else "static"

    def static_weights(self, clusters: Iterable[Obj]) -> dict[str, int]:
        """With no list, all are equal."""
        listed = self.replica_scheduling.weight_preference.static_weight_list or [_Weight(Affinity(), 1)]
        return {
            name_of(cluster): max((each.weight for each in listed if each.target_cluster.admits(cluster)), default=0)
            for cluster in clusters
        }


def placement_text(binding: Obj) -> str:
    """`spec.placement` or, for a binding that has none, the one that was last applied."""
    placement = dig(binding, "spec", "placement")
    if placement is None:
        return annotations_of(binding).get(APPLIED_PLACEMENT, "{}")
    return msgspec.json.encode(placement, order="sorted").decode()


def read_placement(text: str) -> Placement:
    """Raises ValueError."""
    try:
        return msgspec.json.decode(text, type=Placement)
    except (msgspec.DecodeError, RecursionError) as error:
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
    names = list(clusters)
    placement = {"replicaScheduling": scheduling, **({"clusterAffinity": {"clusterNames": names}} if names else {})}
    read_placement(msgspec.json.encode(placement).decode())
    return placement
