"""Which addresses the placed pods hold."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from schedcore.inventory.catalog import Catalog
from schedcore.inventory.networks import Address, Network, parse_address
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, key_of


class _Holding(NamedTuple):
    pod: Key
    node: str
    network: str
    address: Address | None


@dataclass(frozen=True)
class Pool:
    """One network's addresses at one moment."""

    network: Network
    held: frozenset[Address]
    unnamed: int
    """Pods on the network that do not say which address they have. Each takes up one."""

    @cached_property
    def free(self) -> int:
        taken = sum(address in self.network for address in self.held | self.network.reserved)
        return max(self.network.size - taken - self.unnamed, 0)

    def lowest_free(self) -> Address:
        """Call it only on a pool that has a free address."""
        address = self.network.first
        while address in self.held or address in self.network.reserved:
            address += 1
        return address


class AddressBook:
    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._holdings: dict[str, _Holding] = {}
        self._by_network: dict[str, dict[str, _Holding]] = {}
        """By the name or id that a pod gave, which is empty if it gave only an address."""

    def hold(self, holder: str, pod: Obj) -> None:
        """Record what a placed pod holds, in place of whatever `holder` held before."""
        annotations = annotations_of(pod)
        network = annotations.get(self._settings.network_annotation, "")
        address = None
        if text := annotations.get(self._settings.ip_annotation):
            with suppress(ValueError):
                address = parse_address(text)
        self.release(holder)
        if network or address is not None:
            holding = self._holdings[holder] = _Holding(key_of(pod), pods.node_of(pod), network, address)
            self._by_network.setdefault(network, {})[holder] = holding

    def release(self, holder: str) -> None:
        if holding := self._holdings.pop(holder, None):
            del self._by_network[holding.network][holder]
            if not self._by_network[holding.network]:
                del self._by_network[holding.network]

    def pool(self, network: Network, besides: Container[Key]) -> Pool:
        """The network, without what these pods hold."""
        near = (h for name in {network.name, network.id, ""} for h in self._by_network.get(name, {}).values())
        holdings = [h for h in near if h.pod not in besides and self._is_on(h, network)]
        held = frozenset(h.address for h in holdings if h.address is not None)
        return Pool(network, held, unnamed=sum(h.address is None for h in holdings))

    def _is_on(self, holding: _Holding, network: Network) -> bool:
        if holding.network or holding.address is None:
            return network.answers_to(holding.network)
        # Separate networks may use the same range. The pod's host tells which one it is on;
        # where it does not, the address counts as taken on all of them.
        candidates = [
            candidate.name
            for candidate in self._catalog.networks_of(holding.node)
            if isinstance(candidate, Network) and holding.address in candidate
        ]
        return network.name in candidates or not candidates
