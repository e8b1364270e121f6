"""The part of Karmada's propagation policies that the hub follows, and which policy an object falls to.

As Karmada's `pkg/apis/policy/v1alpha1` and `pkg/detector/compare.go`.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated, Literal, NamedTuple

import msgspec

from fakecluster.karmada.placement import LabelSelector, Placement
from fakecluster.karmada.reading import Count, Name, Strict, read
from fakecluster.karmada.resources import CLUSTER_POLICIES, POLICIES
from fakecluster.runtime.edits import with_annotations, with_fields
from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Obj, is_deleting, key_of, labels_of, name_of, uid_of

ID_LABELS = {
    POLICIES.kind: "propagationpolicy.karmada.io/permanent-id",
    CLUSTER_POLICIES.kind: "clusterpropagationpolicy.karmada.io/permanent-id",
}
"""A policy has this label, and so have the objects that it has claimed and their bindings."""
_NAME, _NAMESPACE = "propagationpolicy.karmada.io/name", "propagationpolicy.karmada.io/namespace"
_CLUSTER_NAME = "clusterpropagationpolicy.karmada.io/name"


class Selector(Strict, frozen=True):
    api_version: Name
    kind: Name
    namespace: str = ""
    name: str = ""
    label_selector: LabelSelector | None = None

    def closeness(self, obj: Obj) -> int:
        """3 for a match by name, 2 by labels, 1 by kind alone, and 0 for none."""
        namespace, name = key_of(obj)
        if (self.api_version, self.kind) != (obj["apiVersion"], obj["kind"]) or self.namespace not in ("", namespace):
            return 0
        if self.name:
            return 3 * (self.name == name)
        return 2 * self.label_selector.matches(labels_of(obj)) if self.label_selector else 1


class _Decision(Strict, frozen=True):
    toleration_seconds: Count = 300


class _ApplicationFailover(Strict, frozen=True):
    decision_conditions: _Decision
    purge_mode: Literal["Directly", "Gracefully", "Never"] = "Gracefully"
    grace_period_seconds: Annotated[int, msgspec.Meta(gt=0, lt=2**31)] | None = None

    def __post_init__(self) -> None:
        if self.grace_period_seconds and self.purge_mode != "Gracefully":
            raise ValueError("gracePeriodSeconds only takes effect when purgeMode is gracefully")


class _ClusterFailover(Strict, frozen=True):
    purge_mode: Literal["Directly", "Gracefully"] = "Gracefully"


class Failover(Strict, frozen=True):
    application: _ApplicationFailover | None = None
    cluster: _ClusterFailover = _ClusterFailover()


class _Named(Strict, frozen=True):
    cluster_names: list[str] = []


class Suspension(Strict, frozen=True):
    dispatching: bool = False
    dispatching_on_clusters: _Named = _Named()

    def __post_init__(self) -> None:
        if self.dispatching and self.dispatching_on_clusters.cluster_names:
            raise ValueError("suspension dispatching cannot co-exist with dispatchingOnClusters.clusterNames")

    def holds(self, cluster: str) -> bool:
        return self.dispatching or cluster in self.dispatching_on_clusters.cluster_names


class PolicySpec(Strict, frozen=True):
    resource_selectors: Annotated[list[Selector], msgspec.Meta(min_length=1)]
    placement: Placement = Placement()
    priority: Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)] = 0
    preemption: Literal["Always", "Never"] = "Never"
    propagate_deps: bool = False
    scheduler_name: str = ""
    conflict_resolution: Literal["Abort", "Overwrite"] = "Abort"
    failover: Failover = Failover()
    suspension: Suspension = Suspension()
    preserve_resources_on_deletion: bool = False

    def __post_init__(self) -> None:
        if self.failover.application and not self.propagate_deps:
            raise ValueError("application failover is set, propagateDeps must be true")
        if self.preemption == "Always" and not all(each.name for each in self.resource_selectors):
            raise ValueError("the name in resourceSelectors cannot be empty if preemption is Always")


def selectors_of(policy: Obj) -> list[Selector]:
    """None if the policy cannot be read. One that was loaded from a dump has not passed admission."""
    with suppress(ValueError):
        return read(policy.get("spec"), PolicySpec, "spec").resource_selectors
    return []


def _selected(policy: Obj) -> Iterable[str]:
    return (f"{key_of(policy).namespace}/{each.kind}/{each.name}" for each in selectors_of(policy))


class _Match(NamedTuple):
    policy: Obj
    spec: PolicySpec
    closeness: int

    @property
    def standing(self) -> tuple[bool, int]:
        """A PropagationPolicy stands above any ClusterPropagationPolicy."""
        return self.policy["kind"] == POLICIES.kind, self.spec.priority


def policy_for(lister: Lister, obj: Obj) -> Obj | None:
    """The policy that has claimed the object keeps it while it selects it, unless another preempts it."""
    matches = sorted(_matches(lister, obj), key=lambda match: name_of(match.policy))
    if holder := next((each for each in matches if _id_label(each.policy).items() <= labels_of(obj).items()), None):
        preempting = (each for each in matches if each.spec.preemption == "Always" and each.standing > holder.standing)
        matches = [holder, *preempting]
    return max(matches, key=lambda match: (match.standing, match.closeness)).policy if matches else None


def _matches(lister: Lister, obj: Obj) -> Iterator[_Match]:
    namespace, name = key_of(obj)
    for resource, home in ((POLICIES, namespace), (CLUSTER_POLICIES, "")):
        for wanted in (name, ""):
            for policy in lister.find(Index(resource, _selected), f"{home}/{obj['kind']}/{wanted}"):
                spec = read(policy["spec"], PolicySpec, "spec")
                closeness = max(selector.closeness(obj) for selector in spec.resource_selectors)
                if closeness and not is_deleting(policy):
                    yield _Match(policy, spec, closeness)


def _id_label(policy: Obj) -> dict[str, str]:
    label = ID_LABELS[policy["kind"]]
    return {label: labels_of(policy).get(label, uid_of(policy))}


def is_claimed(obj: Obj) -> bool:
    return not labels_of(obj).keys().isdisjoint(ID_LABELS.values())


def claimed(obj: Obj, policy: Obj | None) -> Obj:
    """A copy with the marks of this policy, and of no other."""
    labels = {name: value for name, value in labels_of(obj).items() if name not in ID_LABELS.values()}
    annotations: dict[str, str | None] = dict.fromkeys((_NAME, _NAMESPACE, _CLUSTER_NAME))
    if policy:
        namespace, name = key_of(policy)
        labels |= _id_label(policy)
        annotations |= {_NAME: name, _NAMESPACE: namespace} if namespace else {_CLUSTER_NAME: name}
    return with_annotations(with_fields(obj, "metadata", labels=labels or None), annotations)
