"""A node as the rules see it. As `NodeInfo` of `pkg/scheduler/framework`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from sys import intern

from schedcore.cache.pod_info import PodInfo
from schedcore.model import pods
from schedcore.model.nodes import HOSTNAME, tolerates
from schedcore.model.objects import Obj, dig, labels_of


@dataclass
class NodeUsage:
    """What the pods on one node use of it. A dict with None values serves as an ordered set."""

    pod_count: int = 0
    requested: pods.Amounts = field(default_factory=Counter)
    non_zero_requested: pods.Amounts = field(default_factory=Counter)
    """The requests as scores count them, with a default for each container that states none."""
    by_priority: dict[int, dict[PodInfo, None]] = field(default_factory=dict)
    holders: dict[PodInfo, None] = field(default_factory=dict)
    """The few pods that hold a host port or a volume."""

    def add(self, pod: PodInfo) -> None:
        self._count(pod, 1)
        self.by_priority.setdefault(pod.priority, {})[pod] = None
        if pod.ports or pod.disks or pod.claims:
            self.holders[pod] = None

    def remove(self, pod: PodInfo) -> None:
        self._count(pod, -1)
        del self.by_priority[pod.priority][pod]
        if not self.by_priority[pod.priority]:
            del self.by_priority[pod.priority]
        self.holders.pop(pod, None)

    def _count(self, pod: PodInfo, sign: int) -> None:
        self.pod_count += sign
        for total, amounts in ((self.requested, pod.requests), (self.non_zero_requested, pod.non_zero_requests)):
            for name, amount in amounts.items():
                total[name] = total.get(name, 0) + sign * amount

    def below(self, priority: int) -> list[PodInfo]:
        """The pods of lower priority."""
        return [pod for level, peers in self.by_priority.items() if level < priority for pod in peers]

    def copy(self) -> "NodeUsage":
        by_priority = {level: peers.copy() for level, peers in self.by_priority.items()}
        return NodeUsage(
            self.pod_count, self.requested.copy(), self.non_zero_requested.copy(), by_priority, self.holders.copy()
        )


@dataclass(frozen=True)
class NodeInfo:
    name: str
    node: Obj | None
    """None when only the name is known."""
    usage: NodeUsage
    pod_changes: Mapping[PodInfo, int] = field(default_factory=dict)
    """The pods that `with_pods` added (1) or removed (-1). A rule that counts across nodes must allow for them."""
    is_from_extender: bool = False
    """Made anew from a Node that an extender sent back. kube-scheduler 1.34 then knows none of its pods and images."""

    @cached_property
    def labels(self) -> dict[str, str]:
        return labels_of(self.node) if self.node else {HOSTNAME: self.name}

    @cached_property
    def allocatable(self) -> pods.Amounts:
        return pods.amounts(dig(self.node, "status", "allocatable"))

    @cached_property
    def taints(self) -> list[Obj]:
        return dig(self.node, "spec", "taints") or []

    @property
    def is_cordoned(self) -> bool:
        return bool(dig(self.node, "spec", "unschedulable"))

    @cached_property
    def resources_text(self) -> str:
        """A key that is equal for nodes with the same allocatable and requested resources."""
        amounts = self.allocatable, self.usage.requested, self.usage.non_zero_requested
        return intern(repr((self.node is None, self.usage.pod_count, *map(sorted, map(dict.items, amounts)))))

    def usage_changed(self) -> None:
        vars(self).pop("resources_text", None)

    @cached_property
    def taints_text(self) -> str:
        """A key that is equal for nodes with the same taints and the same `spec.unschedulable`."""
        taints = [[taint.get(field) for field in ("key", "value", "effect")] for taint in self.taints]
        return intern(repr((self.is_cordoned, taints)))

    def with_pods(self, *, added: Iterable[PodInfo] = (), removed: Iterable[PodInfo] = ()) -> "NodeInfo":
        """A copy with pods added or removed, as for preemption. A check that is already prepared can judge it."""
        usage, pod_changes = self.usage.copy(), Counter(self.pod_changes)
        for pod in removed:
            usage.remove(pod)
            pod_changes[pod] -= 1
        for pod in added:
            usage.add(pod)
            pod_changes[pod] += 1
        return NodeInfo(self.name, self.node, usage, {pod: shift for pod, shift in pod_changes.items() if shift})


def repels(node: NodeInfo, pod: Obj) -> bool:
    """Whether the node has a NoSchedule or NoExecute taint that the pod does not tolerate."""
    return any(
        taint.get("effect") in ("NoSchedule", "NoExecute") and not tolerates(pod, taint) for taint in node.taints
    )
