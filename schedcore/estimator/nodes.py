"""What the nodes have left of their resources, as replicas that do not exist yet are put on them."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from schedcore.cache.node_info import NodeInfo
from schedcore.estimator.replica import Replica
from schedcore.model import pods
from schedcore.predicates import cordon, host_status, node_affinity, taints
from schedcore.predicates.verdict import chain
from schedcore.state import ClusterState


class _Part(NamedTuple):
    """One component of a set."""

    need: pods.Amounts
    replicas: int
    nodes: deque[NodeInfo]
    """Those that admit it and are not known to be full."""


class Nodes:
    """It leaves the state as it is, and is valid until that next changes."""

    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._taken: dict[str, pods.Amounts] = {}

    def admitting(self, replica: Replica) -> list[NodeInfo]:
        """By name. A node that the inventory does not list may still run the pods that need nothing of it."""
        state = self._state
        check = chain((cordon.prepare, taints.prepare, node_affinity.prepare), replica.pod, state)
        in_service = host_status.prepare(replica.pod, state)
        return [
            node
            for name, node in sorted(state.node_states.items())
            if check(node).fits and (name not in state.catalog.hosts or in_service(node).fits)
        ]

    def room(self, node: NodeInfo, replica: Replica) -> int:
        return self._times(node, _need(replica))

    def place(self, components: Iterable[tuple[Replica, int]], most: int) -> int:
        """Put up to `most` sets on the nodes, each replica on the first that has room, and count the complete ones.

        This is the order of Karmada's `SchedulingSimulator`. A set that stays incomplete keeps what it has got.
        """
        parts = [_Part(_need(each), count, deque(self.admitting(each))) for each, count in components if count > 0]
        sets = 0
        while sets < most and all(part.nodes for part in parts):
            sets += self._place_in_bulk(parts, most - sets)
            if sets == most or not all(map(self._place_part, parts)):
                break
            sets += 1
        return sets

    def _place_in_bulk(self, parts: Sequence[_Part], most: int) -> int:
        """Place as many sets as fit before any component has to move on to its next node."""
        needs: dict[str, pods.Amounts] = {}
        for part in parts:
            needs.setdefault(part.nodes[0].name, Counter()).update(_scaled(part.need, part.replicas))
        sets = min([most, *(self._times(self._state.node(name), need) for name, need in needs.items())])
        for name, need in needs.items():
            self._take(name, need, sets)
        return sets

    def _place_part(self, part: _Part) -> bool:
        left = part.replicas
        while left and part.nodes:
            count = min(self._times(part.nodes[0], part.need), left)
            self._take(part.nodes[0].name, part.need, count)
            if left := left - count:
                part.nodes.popleft()
        return not left

    def _take(self, node: str, need: pods.Amounts, times: int) -> None:
        self._taken.setdefault(node, Counter()).update(_scaled(need, times))

    def _times(self, node: NodeInfo, need: pods.Amounts) -> int:
        usage, taken = node.usage, self._taken.get(node.name, {})

        def left(name: str) -> int:
            used = usage.pod_count if name == "pods" else usage.requested[name]
            return node.allocatable[name] - used - taken.get(name, 0)

        return max(min(left(name) // amount for name, amount in need.items()), 0)


def _need(replica: Replica) -> pods.Amounts:
    return Counter(replica.requests, pods=1)


def _scaled(amounts: pods.Amounts, times: int) -> dict[str, int]:
    return {name: amount * times for name, amount in amounts.items()}
