"""What the hub knows of workloads: their replicas, what each replica needs, and their health.

As Karmada's `pkg/resourceinterpreter/default/native`. An object of any other kind is copied whole, and is healthy.
"""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from schedcore.model import pods, quantity
from schedcore.model.affinity import REQUIRED
from schedcore.model.objects import Obj, dig, key_of


class Workload(NamedTuple):
    replicas: str | None
    """The field of the spec that holds a member's share."""
    counts: tuple[str, ...]
    """The fields of the status that are summed over the members."""
    progress: tuple[str, str] | None = None
    """The two counts that a healthy one has brought up to what it wants: updated, and available."""


_COUNTS = "replicas", "readyReplicas", "availableReplicas"
_PROGRESS = "updatedReplicas", "availableReplicas"
_DAEMON_PROGRESS = "updatedNumberScheduled", "numberAvailable"
_DAEMON_COUNTS = "desiredNumberScheduled", "currentNumberScheduled", "numberMisscheduled", "numberReady"
_WORKLOADS = {
    ("apps/v1", "Deployment"): Workload("replicas", (*_COUNTS, "updatedReplicas", "unavailableReplicas"), _PROGRESS),
    ("apps/v1", "StatefulSet"): Workload("replicas", (*_COUNTS, "updatedReplicas", "currentReplicas"), _PROGRESS),
    ("apps/v1", "ReplicaSet"): Workload("replicas", _COUNTS, ("replicas", "availableReplicas")),
    ("apps/v1", "DaemonSet"): Workload(
        None, (*_DAEMON_COUNTS, *_DAEMON_PROGRESS, "numberUnavailable"), _DAEMON_PROGRESS
    ),
    ("batch/v1", "Job"): Workload("parallelism", ("active", "succeeded", "failed")),
}


def workload_of(obj: Obj) -> Workload | None:
    return _WORKLOADS.get((obj["apiVersion"], obj["kind"]))


def replicas_of(obj: Obj) -> int | None:
    """None for an object that is not divided."""
    workload = workload_of(obj)
    if not (workload and workload.replicas):
        return None
    count: int = obj["spec"][workload.replicas]
    return min(count, obj["spec"].get("completions", count))


def is_healthy(obj: Obj) -> bool:
    workload, status = workload_of(obj), obj.get("status") or {}
    if not (workload and workload.progress):
        return True
    wanted = obj["spec"]["replicas"] if workload.replicas else status.get("desiredNumberScheduled", 0)
    updated, available = (status.get(field, 0) for field in workload.progress)
    return bool(status.get("observedGeneration") == obj["metadata"]["generation"] and available >= updated >= wanted)


def requirements_of(workload: Obj) -> Obj | None:
    """What one replica asks of a node, as a binding states it. None if it asks for nothing."""
    spec = workload["spec"]["template"]["spec"]
    claim = {
        "nodeSelector": spec.get("nodeSelector"),
        "hardNodeAffinity": dig(spec, "affinity", "nodeAffinity", REQUIRED),
        "tolerations": spec.get("tolerations"),
    }
    asked = _stated({"nodeClaim": _stated(claim), "resourceRequest": resource_list(requests_of(spec))})
    standing = {"namespace": key_of(workload).namespace, "priorityClassName": spec.get("priorityClassName")}
    return asked | _stated(standing) if asked else None


def requests_of(pod_spec: Obj) -> pods.Amounts:
    """As Karmada's `pkg/util/resource.go`, which takes a sidecar for an ordinary init container."""

    def need(container: Obj) -> pods.Amounts:
        resources = container.get("resources") or {}
        return pods.amounts((resources.get("limits") or {}) | (resources.get("requests") or {}))

    total: pods.Amounts = sum(map(need, pod_spec["containers"]), Counter())
    for container in pod_spec.get("initContainers") or ():
        total |= need(container)
    return total + pods.amounts(pod_spec.get("overhead"))


def resource_list(amounts: pods.Amounts) -> dict[str, str]:
    """Those above zero, spelt as Karmada does."""

    def spell(name: str, amount: int) -> str:
        is_bytes = name in ("memory", "ephemeral-storage") or name.startswith("hugepages-")
        return quantity.spell(Fraction(amount, 1000 if name == "cpu" else 1), "Ki" if is_bytes else "")

    return {name: spell(name, amount) for name, amount in sorted((+amounts).items())}


def _stated(fields: Obj) -> Obj:
    return {name: value for name, value in fields.items() if value}
