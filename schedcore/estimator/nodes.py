"""What the nodes have left of their resources, as replicas that do not exist yet are put on them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from schedcore.cache.node_info import NodeInfo
from schedcore.estimator.replica import Replica
from schedcore.model import pods
from schedcore.predicates import cordon, host_status, node_affinity, taints
from schedcore.predicates.verdict import chain
from schedcore.state import ClusterState

_NOTHING: pods.Amounts = Counter()


class _Part:
    """One component of a set, and the first node that admits it and is not known to be full."""

    def __init__(self, need: pods.Amounts, replicas: int, nodes: Iterator[NodeInfo]) -> None:
        self.need = need
        self.replicas = replicas
        self._nodes = nodes
        self.node = next(nodes, None)

    def move_on(self) -> None:
        self.node = next(self._nodes, None)


class Nodes:
    """It leaves the state as it is, and is valid until that next changes."""

    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._by_name = state.named_nodes(sorted(state.node_states))
        self._taken: dict[str, pods.Amounts] = {}

    def admitting(self, replica: Replica) -> Iterator[NodeInfo]:
        """By name. A node that the inventory does not list may still run the pods that need nothing of it."""
        state = self._state
        check = chain((cordon.prepare, taints.prepare, node_affinity.prepare), replica.pod, state)
        in_service, hosts = host_status.prepare(replica.pod, state), state.catalog.hosts
        return (
            node for node in self._by_name if check(node).fits and (node.name not in hosts or in_service(node).fits)
        )

    def room(self, node: NodeInfo, replica: Replica) -> int:
        return self._times(node, _need(replica))

    def place(self, components: Iterable[tuple[Replica, int]], most: int) -> int:
        """Put up to `most` sets on the nodes, each replica on the first that has room, and count the complete ones.

        This is the order of Karmada's `SchedulingSimulator`. A set that stays incomplete keeps what it has got.
        """
        parts = [_Part(_need(each), count, self.admitting(each)) for each, count in components if count > 0]
        sets = 0
        while sets < most:
            sets += self._place_in_bulk(parts, most - sets)
            if sets == most or not all(map(self._place_part, parts)):
                break
            sets += 1
        return sets

    def _place_in_bulk(self, parts: Sequence[_Part], most: int) -> int:
        """Place as many sets as fit before any component has to move on to its next node."""
        needs: dict[str, pods.Amounts] = {}
        for part in parts:
            if part.node is None:
                return 0
            needs.setdefault(part.node.name, Counter()).update(_scaled(part.need, part.replicas))
        sets = min([most, *(self._times(self._state.node(name), need) for name, need in needs.items())])
        for name, need in needs.items():
            self._take(name, need, sets)
        return sets

    def _place_part(self, part: _Part) -> bool:
        left = part.replicas
        while left and part.node:
            if count := min(self._times(part.node, part.need), left):
                self._take(part.node.name, part.need, count)
            if left := left - count:
                part.move_on()
        return not left

    def _take(self, node: str, need: pods.Amounts, times: int) -> None:
        self._taken.setdefault(node, Counter()).update(_scaled(need, times))

    def _times(self, node: NodeInfo, need: pods.Amounts) -> int:
        usage, taken = node.usage, self._taken.get(node.name) or _NOTHING

        def left(name: str) -> int:
            used = usage.pod_count if name == "pods" else usage.requested[name]
            return node.allocatable[name] - used - taken[name]

        return max(min(left(name) // amount for name, amount in need.items()), 0)


def _need(replica: Replica) -> pods.Amounts:
    return Counter({**replica.requests, "pods": 1})


def _scaled(amounts: pods.Amounts, times: int) -> dict[str, int]:
    return {name: amount * times for name, amount in amounts.items()}
