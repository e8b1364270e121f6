"""Checks and completes what users write to a hub. As Karmada's `pkg/webhook`."""

import random
import uuid

from fakecluster import errors
from fakecluster.karmada.cluster_lifecycle import TaintPolicySpec
from fakecluster.karmada.clusters import read_cluster
from fakecluster.karmada.policies import ID_LABELS, PolicySpec
from fakecluster.karmada.reading import read, without_nulls
from fakecluster.karmada.resources import CLUSTER_POLICIES, NOT_MODELLED, POLICIES, TAINT_POLICIES
from schedcore.model import pods
from schedcore.model.objects import Obj, dig, labels_of
from schedcore.model.resources import CLUSTERS, PODS, Resource

CHECKED = (CLUSTERS, POLICIES, CLUSTER_POLICIES, TAINT_POLICIES, *NOT_MODELLED)

_DEFAULTS = {
    "schedulerName": pods.DEFAULT_SCHEDULER,
    "priority": 0,
    "preemption": "Never",
    "conflictResolution": "Abort",
}


def admit(resource: Resource, obj: Obj, old: Obj | None, namespace: str, now: str, rng: random.Random) -> None:
    """Sets the defaults in `obj`, whose resource is one of `CHECKED`. Raises ApiError."""
    if resource in NOT_MODELLED:
        raise errors.not_modelled(f"Karmada's {resource.kind}")
    try:
        if resource == CLUSTERS:
            _admit_cluster(obj, now)
        elif resource == TAINT_POLICIES:
            read(obj.get("spec"), TaintPolicySpec, "spec")
        else:
            _admit_policy(obj, namespace)
            _keep_identity(obj, old, ID_LABELS[resource.kind], rng)
    except ValueError as error:
        why = f"the {resource.kind} is malformed, or asks for what fakecluster does not model: {error}"
        raise errors.bad_request(why) from None


def _admit_cluster(cluster: Obj, now: str) -> None:
    read_cluster(cluster)
    for taint in dig(cluster, "spec", "taints") or ():
        if taint["effect"] == "NoExecute" and not taint.get("timeAdded"):
            taint["timeAdded"] = now


def _admit_policy(policy: Obj, namespace: str) -> None:
    """Karmada's own scheduler relies on these defaults in the placement of a binding."""
    for index, selector in enumerate(read(policy.get("spec"), PolicySpec, "spec").resource_selectors):
        if namespace and selector.namespace not in ("", namespace):
            raise ValueError(f"`spec.resourceSelectors[{index}].namespace` must be the namespace of the policy")
        if (selector.api_version, selector.kind) == (PODS.api_version, PODS.kind):
            raise ValueError(f"`spec.resourceSelectors[{index}].kind` is Pod; select a workload instead")
    spec = policy["spec"] = _DEFAULTS | without_nulls(policy["spec"])
    for entry in spec["resourceSelectors"] if namespace else ():
        entry["namespace"] = namespace
    for constraint in dig(spec, "placement", "spreadConstraints") or ():
        constraint.setdefault("spreadByField", "cluster")
        constraint["minGroups"] = constraint.get("minGroups") or 1
    scheduling = dig(spec, "placement", "replicaScheduling")
    if scheduling is not None and scheduling.setdefault("replicaSchedulingType", "Divided") == "Divided":
        scheduling.setdefault("replicaDivisionPreference", "Weighted")


def _keep_identity(policy: Obj, old: Obj | None, label: str, rng: random.Random) -> None:
    if old is None:
        identity = str(uuid.UUID(int=rng.getrandbits(128), version=4))
        policy.setdefault("metadata", {})["labels"] = labels_of(policy) | {label: identity}
    elif labels_of(policy).get(label) != labels_of(old).get(label):
        raise ValueError(f"label {label} is immutable, it can only be set by the system during creation")
    elif policy["spec"]["schedulerName"] != dig(old, "spec", "schedulerName"):
        raise ValueError("the schedulerName should not be updated")
