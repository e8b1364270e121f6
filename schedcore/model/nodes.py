"""A node as the rules see it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from schedcore.model import pods
from schedcore.model.objects import Obj, dig, labels_of

HOSTNAME = "kubernetes.io/hostname"
NOT_READY = "node.kubernetes.io/not-ready"
UNREACHABLE = "node.kubernetes.io/unreachable"
UNSCHEDULABLE = "node.kubernetes.io/unschedulable"


@dataclass
class Load:
    """What the pods on one node hold of it."""

    pod_count: int = 0
    requested: pods.Amounts = field(default_factory=Counter)


@dataclass(frozen=True)
class NodeState:
    name: str
    node: Obj | None
    """None when only the name is known."""
    load: Load

    @property
    def labels(self) -> dict[str, str]:
        return labels_of(self.node) if self.node else {HOSTNAME: self.name}

    @cached_property
    def allocatable(self) -> pods.Amounts:
        return pods.amounts(dig(self.node, "status", "allocatable"))


def tolerates(pod: Obj, taint: Obj) -> bool:
    return any(
        toleration.get("effect", "") in ("", taint.get("effect"))
        and toleration.get("key", "") in ("", taint.get("key"))
        and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        for toleration in dig(pod, "spec", "tolerations") or ()
    )
