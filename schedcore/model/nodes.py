"""The well-known labels and taints of nodes."""

from schedcore.model.objects import Obj, dig
from schedcore.model.selectors import Requirement

HOSTNAME = "kubernetes.io/hostname"
ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
OLDER_LABELS = {"failure-domain.beta.kubernetes.io/zone": ZONE, "failure-domain.beta.kubernetes.io/region": REGION}
NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"
UNSCHEDULABLE = "node.kubernetes.io/unschedulable"
CONDITION_TAINTS = {
    ("Ready", "False"): NOT_READY,
    ("Ready", "Unknown"): UNREACHABLE,
    ("DiskPressure", "True"): "node.kubernetes.io/disk-pressure",
    ("MemoryPressure", "True"): "node.kubernetes.io/memory-pressure",
    ("PIDPressure", "True"): "node.kubernetes.io/pid-pressure",
    ("NetworkUnavailable", "True"): "node.kubernetes.io/network-unavailable",
}
"""The NoSchedule taint that a node gets for each type and status of a condition."""


def tolerates(pod: Obj, taint: Obj) -> bool:
    return any(
        toleration.get("effect", "") in ("", taint.get("effect"))
        and toleration.get("key", "") in ("", taint.get("key"))
        and _accepts(toleration, taint.get("value", ""))
        for toleration in dig(pod, "spec", "tolerations") or ()
    )


def _accepts(toleration: Obj, value: str) -> bool:
    operator, own = toleration.get("operator"), toleration.get("value", "")
    if operator in ("Gt", "Lt"):  # Only a dump of Kubernetes 1.35 or later has these.
        return Requirement("taint", operator, (own,)).matches({"taint": value})
    return operator == "Exists" or own == value
