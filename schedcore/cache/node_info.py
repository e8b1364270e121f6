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
class Load:
    """What the pods on one node hold of it. The dicts are sets that keep their order."""

    pod_count: int = 0
    requested: pods.Amounts = field(default_factory=Counter)
    presumed: pods.Amounts = field(default_factory=Counter)
    """The requests as scores count them."""
    by_priority: dict[int, dict[PodInfo, None]] = field(default_factory=dict)
    holders: dict[PodInfo, None] = field(default_factory=dict)
    """The few pods that hold a host port or a volume."""

    def add(self, resident: PodInfo) -> None:
        self._count(resident, 1)
        self.by_priority.setdefault(resident.priority, {})[resident] = None
        if resident.ports or resident.disks or resident.claims:
            self.holders[resident] = None

    def remove(self, resident: PodInfo) -> None:
        self._count(resident, -1)
        del self.by_priority[resident.priority][resident]
        if not self.by_priority[resident.priority]:
            del self.by_priority[resident.priority]
        self.holders.pop(resident, None)

    def _count(self, resident: PodInfo, sign: int) -> None:
        self.pod_count += sign
        for total, amounts in ((self.requested, resident.requests), (self.presumed, resident.presumed)):
            for name, amount in amounts.items():
                total[name] = total.get(name, 0) + sign * amount

    def below(self, priority: int) -> list[PodInfo]:
        """The pods of lower priority."""
        return [resident for level, peers in self.by_priority.items() if level < priority for resident in peers]

    def copy(self) -> "Load":
        by_priority = {level: peers.copy() for level, peers in self.by_priority.items()}
        return Load(self.pod_count, self.requested.copy(), self.presumed.copy(), by_priority, self.holders.copy())


@dataclass(frozen=True)
class NodeInfo:
    name: str
    node: Obj | None
    """None when only the name is known."""
    load: Load
    shifts: Mapping[PodInfo, int] = field(default_factory=dict)
    """The pods that are supposed to have come (1) or gone (-1). A rule that counts across nodes allows for them."""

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
    def fill(self) -> str:
        """The same text for nodes with the same resources, and the same use of them."""
        amounts = self.allocatable, self.load.requested, self.load.presumed
        return intern(repr((self.node is None, self.load.pod_count, *map(sorted, map(dict.items, amounts)))))

    def load_changed(self) -> None:
        vars(self).pop("fill", None)

    @cached_property
    def taints_text(self) -> str:
        """The same text for nodes with the same taints, if both or neither are cordoned."""
        taints = [[taint.get(field) for field in ("key", "value", "effect")] for taint in self.taints]
        return intern(repr((self.is_cordoned, taints)))

    def supposing(self, *, added: Iterable[PodInfo] = (), removed: Iterable[PodInfo] = ()) -> "NodeInfo":
        """The node as it would be with other pods on it. A check that was prepared for the real one can judge it."""
        load, shifts = self.load.copy(), Counter(self.shifts)
        for resident in removed:
            load.remove(resident)
            shifts[resident] -= 1
        for resident in added:
            load.add(resident)
            shifts[resident] += 1
        return NodeInfo(self.name, self.node, load, {resident: shift for resident, shift in shifts.items() if shift})


def repels(node: NodeInfo, pod: Obj) -> bool:
    """Whether the node has a NoSchedule or NoExecute taint that the pod does not tolerate."""
    return any(
        taint.get("effect") in ("NoSchedule", "NoExecute") and not tolerates(pod, taint) for taint in node.taints
    )
