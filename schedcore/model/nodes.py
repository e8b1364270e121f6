"""The well-known labels and taints of nodes."""

from schedcore.model.objects import Obj, dig

HOSTNAME = "kubernetes.io/hostname"
ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
OLDER_LABELS = {"failure-domain.beta.kubernetes.io/zone": ZONE, "failure-domain.beta.kubernetes.io/region": REGION}
NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"
UNSCHEDULABLE = "node.kubernetes.io/unschedulable"


def tolerates(pod: Obj, taint: Obj) -> bool:
    return any(
        toleration.get("effect", "") in ("", taint.get("effect"))
        and toleration.get("key", "") in ("", taint.get("key"))
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in dig(pod, "spec", "tolerations") or ()
    )
