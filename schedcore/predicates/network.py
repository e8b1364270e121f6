"""One network of the host must offer the network and the address that the pod asks for."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from schedcore.cache.equivalence import PerClass, by_name_in
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.address_space import Pool
from schedcore.inventory.catalog import Unusable
from schedcore.inventory.networks import Address, Network, parse_address
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, key_of
from schedcore.predicates.verdict import FITS, Check, Outcome, Verdict, unfit, unresolvable
from schedcore.state import ClusterState

_Answer = TypeVar("_Answer")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wish = Wish(pod, state)
    if not (wish.network or wish.ip):
        return FITS

    def check(node: NodeInfo) -> Verdict:
        found = wish.pool_on(node)
        return found if isinstance(found, Verdict) else FITS

    return per_wiring(check, state)


def per_wiring(function: Callable[[NodeInfo], _Answer], state: ClusterState) -> PerClass[_Answer]:
    """For a function that reads only which networks the node's host has."""
    return PerClass(function, by_name_in(state.catalog.wiring.classes), partition=state.catalog.wiring)


class Wish:
    """What a pod's annotations ask of the networks. False when the pod needs no address.

    A pod on the host's network needs none. Its annotations still limit it to the hosts that have such a network.
    """

    def __init__(self, pod: Obj, state: ClusterState) -> None:
        annotations = annotations_of(pod)
        self.network = annotations.get(state.settings.network_annotation, "")
        self.ip = annotations.get(state.settings.ip_annotation, "")
        self._pod = key_of(pod)
        self._takes_address = not pods.uses_host_network(pod)
        self._state = state
        self._pools: dict[tuple[str, frozenset[Key]], Pool] = {}
        self._address: Address | Verdict | None = None
        if self.ip:
            try:
                self._address = parse_address(self.ip)
            except ValueError as error:
                self._address = unresolvable(str(error))

    def __bool__(self) -> bool:
        return self._takes_address and bool(self.network or self.ip)

    def pool_on(self, node: NodeInfo) -> Pool | Verdict:
        """The first pool of the node's host that grants the wish, or the refusal."""
        found = self.pools_on(node)
        return found if isinstance(found, Verdict) else found[0]

    def pools_on(self, node: NodeInfo) -> list[Pool] | Verdict:
        networks = self._state.catalog.networks_of(node.name)
        if not networks:
            return unresolvable("Network is empty")
        gone = frozenset(other.key for other, shift in node.pod_changes.items() if shift < 0)
        results = [self._by_name(network, gone) for network in networks]
        # A refusal by name hides the address check, which looks only at the networks that are left.
        if self._address is not None and any(isinstance(result, Pool) for result in results):
            if isinstance(self._address, Verdict):
                return self._address
            results = [self._by_address(pool, self._address) for pool in results if isinstance(pool, Pool)]
        granted = [result for result in results if isinstance(result, Pool)]
        return granted or _combine([result for result in results if isinstance(result, Verdict)])

    def _by_name(self, network: Network | Unusable, gone: frozenset[Key]) -> Pool | Verdict:
        if isinstance(network, Unusable):
            return unresolvable(network.reason)
        if self.network and not network.answers_to(self.network):
            return unresolvable(f"Network {network.name}:{network.id} or id not match {self.network}")
        if (network.name, gone) not in self._pools:  # What the pod holds itself does not stand in its way.
            besides = gone | {self._pod}
            self._pools[network.name, gone] = self._state.addresses.pool(network, besides, for_any=not self.ip)
        pool = self._pools[network.name, gone]
        return _full(network) if self.network and self._takes_address and not pool.free else pool

    def _by_address(self, pool: Pool, address: Address) -> Pool | Verdict:
        network = pool.network
        if address not in network:
            return unresolvable(f"Network {network.name} not contains ip {self.ip}")
        if not self._takes_address:
            return pool
        if pool.is_reserved(address):
            return unresolvable(f"Network {network.name} ip {self.ip} is reserved")
        if pool.is_taken(address):
            return unfit(f"Network {network.name} ip {self.ip} is in use")
        return pool if pool.can_spare(address) else _full(network)


def _full(network: Network) -> Verdict:
    return unfit(f"Network {network.name} no free IPs")


def _combine(refusals: Sequence[Verdict]) -> Verdict:
    if len(refusals) == 1:
        return refusals[0]
    reason = f"[{', '.join(refusal.reason for refusal in refusals)}]"
    curable = any(refusal.outcome is Outcome.UNFIT for refusal in refusals)
    return unfit(reason) if curable else unresolvable(reason)
