"""Topology spread constraints. As `common.go` of kube-scheduler's `plugins/podtopologyspread`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from schedcore.cache.node_info import NodeInfo, repels
from schedcore.cache.pod_counts import PerNode, PodCounts
from schedcore.model import affinity, selectors
from schedcore.model.nodes import HOSTNAME, ZONE
from schedcore.model.objects import Obj, dig, key_of, labels_of
from schedcore.model.selectors import Selector

HARD, SOFT = "DoNotSchedule", "ScheduleAnyway"
SYSTEM_DEFAULTS = (
    {"topologyKey": HOSTNAME, "maxSkew": 3, "whenUnsatisfiable": SOFT},
    {"topologyKey": ZONE, "maxSkew": 5, "whenUnsatisfiable": SOFT},
)


@dataclass(frozen=True)
class Constraint:
    key: str
    max_skew: int
    min_domains: int
    namespace: str
    selector: Selector
    includes: Callable[[NodeInfo], bool]
    """Whether the node inclusion policies let a node count."""
    scope: str
    """A key that is equal for constraints that include the same nodes."""

    def selects(self, namespace: str, labels: Mapping[str, str]) -> bool:
        return namespace == self.namespace and selectors.matches_all(self.selector, labels)

    def per_node(self, pod_counts: PodCounts) -> PerNode:
        """The pods that are being spread. As in kube-scheduler, an empty selector counts none."""
        total: PerNode = Counter()
        for group, counts in pod_counts.select(self.selector or selectors.NOTHING):
            if group.namespace == self.namespace and not group.terminating:
                total.update(counts)
        return total


def stated_by(pod: Obj) -> list[Obj]:
    return dig(pod, "spec", "topologySpreadConstraints") or []


def constraints_of(
    pod: Obj, action: str, defaults: Sequence[Obj], siblings: Callable[[Obj], Selector]
) -> list[Constraint]:
    """The constraints with this `whenUnsatisfiable`.

    A pod that states none gets the defaults, if a Service or its controller selects it.
    """
    stated = stated_by(pod)
    entries = [entry for entry in stated or defaults if entry.get("whenUnsatisfiable") == action]
    if stated:
        return [_read(entry, selectors.keyed_selector(entry, labels_of(pod)), pod) for entry in entries]
    selector = siblings(pod) if entries else ()
    return [_read(entry, selector, pod) for entry in entries] if selector else []


def _read(entry: Obj, selector: Selector, pod: Obj) -> Constraint:
    required = affinity.node_requirement(pod) if entry.get("nodeAffinityPolicy") != "Ignore" else None
    honours_taints = entry.get("nodeTaintsPolicy") == "Honor"

    def includes(node: NodeInfo) -> bool:
        return (required is None or required(node.name, node.labels)) and not (honours_taints and repels(node, pod))

    preferences = (dig(pod, "spec", "nodeSelector"), affinity.node_affinity_of(pod)) if required else None
    scope = repr((preferences, honours_taints and [dig(pod, "spec", "tolerations")]))
    minimum = entry.get("minDomains") or 1
    return Constraint(entry["topologyKey"], entry["maxSkew"], minimum, key_of(pod).namespace, selector, includes, scope)
