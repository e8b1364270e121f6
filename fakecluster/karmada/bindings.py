"""What the hub's controllers read of a binding. As Karmada's `pkg/apis/work/v1alpha2`."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from fakecluster.karmada.placement import Expression
from fakecluster.karmada.policies import Failover, Suspension
from fakecluster.karmada.reading import Condition, Count, Loose, Moment, read
from fakecluster.karmada.resources import CLUSTER_BINDINGS
from schedcore.descheduler.eligibility import APPLIED_PLACEMENT
from schedcore.model.objects import Key, Obj, annotations_of, dig
from schedcore.model.resources import RESOURCE_BINDINGS, Resource

MANAGED_BY = "binding.karmada.io/managed-by"
"""Karmada's scheduler takes a binding that no policy has claimed only if it has this label."""
RELEASED = "fakecluster.dev/released"
"""The annotation of a binding whose policy has gone, which tells it from one that never had a policy."""


class _Reference(Loose, frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""


class _Target(Loose, frozen=True):
    name: str
    replicas: Count = 0


class _Dependent(Loose, frozen=True):
    clusters: list[_Target] = []


class EvictionTask(Loose, frozen=True):
    from_cluster: str
    purge_mode: str = "Gracefully"
    creation_timestamp: Moment | None = None
    grace_period_seconds: Count | None = None
    suppress_deletion: bool | None = None


class _Term(Loose, frozen=True):
    match_expressions: list[Expression] = []
    match_fields: list[Expression] = []


class _NodeSelector(Loose, frozen=True):
    node_selector_terms: list[_Term] = []


class _NodeClaim(Loose, frozen=True):
    node_selector: dict[str, str] = {}
    hard_node_affinity: _NodeSelector | None = None
    tolerations: list[dict[str, str | int]] = []


class _Requirements(Loose, frozen=True):
    """The estimator takes these as they are written, so only their shape is checked here."""

    resource_request: dict[str, str | int | float] = {}
    node_claim: _NodeClaim | None = None
    namespace: str = ""
    priority_class_name: str = ""


class _Suspension(Suspension, frozen=True):
    scheduling: bool = False


class Spec(Loose, frozen=True):
    resource: _Reference = _Reference()
    replicas: Count = 0
    replica_requirements: Obj | None = None
    clusters: list[_Target] = []
    required_by: list[_Dependent] = []
    graceful_eviction_tasks: list[EvictionTask] = []
    reschedule_triggered_at: Moment | None = None
    scheduler_name: str = ""
    conflict_resolution: str = ""
    failover: Failover = Failover()
    suspension: _Suspension = _Suspension()
    preserve_resources_on_deletion: bool = False

    def __post_init__(self) -> None:
        read(self.replica_requirements, _Requirements, "spec.replicaRequirements")
        if len(self.shares) < len(self.clusters):
            raise ValueError("spec.clusters names a cluster twice")

    @property
    def is_workload(self) -> bool:
        return self.replicas > 0 or self.replica_requirements is not None

    @property
    def shares(self) -> dict[str, int]:
        return {target.name: target.replicas for target in self.clusters}

    @property
    def targets(self) -> set[str]:
        """Where the object belongs: by its own placement, or because something there depends on it."""
        return {*self.shares, *(target.name for each in self.required_by for target in each.clusters)}

    @property
    def evictions(self) -> dict[str, EvictionTask]:
        return {task.from_cluster: task for task in self.graceful_eviction_tasks}


class Status(Loose, frozen=True):
    conditions: list[Condition] = []
    last_scheduled_time: Moment | None = None
    scheduler_observed_generation: int = 0
    scheduler_observing_affinity_name: str = ""

    @property
    def is_scheduled(self) -> bool:
        return Condition("Scheduled", "True") in self.conditions


def spec_of(binding: Obj) -> Spec:
    """Raises ValueError."""
    return read(binding.get("spec"), Spec, "spec")


def readable_spec(binding: Obj | None) -> Spec | None:
    with suppress(ValueError):
        return spec_of(binding) if binding else None
    return None


def status_of(binding: Obj) -> Status | None:
    """None if it cannot be read."""
    with suppress(ValueError):
        return read(binding.get("status"), Status, "status")
    return None


def reports_of(binding: Obj) -> dict[str, Obj]:
    """The entries of `status.aggregatedStatus`, by cluster."""
    entries = dig(binding, "status", "aggregatedStatus")
    return {str(dig(each, "clusterName")): each for each in entries} if isinstance(entries, list) else {}


def placement_text(binding: Obj) -> str | None:
    """`spec.placement` or, for a binding that has none, the one that was last applied."""
    placement = dig(binding, "spec", "placement")
    if placement is None:
        return annotations_of(binding).get(APPLIED_PLACEMENT)
    return msgspec.json.encode(placement, order="sorted").decode()


def is_released(binding: Obj) -> bool:
    """Whether its policy has gone. What runs in the members then stays as it is, until another policy claims it."""
    return RELEASED in annotations_of(binding) and not dig(binding, "spec", "requiredBy")


def resource_at(key: Key) -> Resource:
    """The binding of an object that has no namespace is a ClusterResourceBinding."""
    return RESOURCE_BINDINGS if key.namespace else CLUSTER_BINDINGS


def clusters_named(binding: Obj) -> Iterable[str]:
    """Each cluster that has a share of the binding, or a report in it."""
    spec = readable_spec(binding)
    return {*(spec.shares if spec else ()), *reports_of(binding)}
