"""Which addresses the placed pods hold, and which ones other pods wait for."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from schedcore.inventory.address_space import AddressSpace, Pool, Use, join_overlapping
from schedcore.inventory.catalog import Catalog
from schedcore.inventory.hosts import Host
from schedcore.inventory.networks import Network, numbers_in
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, dig, key_of


class _Record(NamedTuple):
    """What a pod says about its addresses, as it wrote it."""

    pod: Key
    node: str
    """Empty for a pod that only waits for its address."""
    network: str
    annotated: str
    reported: str


class AddressBook:
    """The records are read into address spaces when a pool is first asked for, and kept current from then on."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self._catalog = catalog
        self._settings = settings
        self._records: dict[str, _Record] = {}
        self._uses: dict[Key, dict[str, list[Use]]] = {}
        self._groups: set[frozenset[Network]] = set()
        self._spaces: dict[str, AddressSpace] = {}
        self._by_name_or_id: dict[str, list[Network]] = {}
        self._is_stale = False
        self._changed_hosts: set[str] = set()
        self._wiring: dict[str, str] = {}
        """The hosts' networks as they were when the records were read."""

    def hold(self, holder: str, pod: Obj) -> None:
        """Record what a placed pod holds, in place of whatever `holder` held before."""
        listed = (each.get("ip") for each in dig(pod, "status", "podIPs") or ())
        reported = ",".join(dict.fromkeys(filter(None, (dig(pod, "status", "podIP"), *listed))))
        self._record(holder, pod, pods.node_of(pod), reported)

    def set_aside(self, holder: str, pod: Obj | None) -> None:
        """Keep the address that a waiting pod or a template names from the pods that ask for any. None ends that."""
        if pod and annotations_of(pod).get(self._settings.ip_annotation):
            self._record(holder, pod, node="", reported="")
        else:
            self.release(holder)

    def release(self, holder: str) -> None:
        if record := self._records.pop(holder, None):
            self._uncount(holder, record)

    def host_changed(self, name: str) -> None:
        if self._catalog.wiring.classes.get(name) != self._wiring.get(name):
            self._changed_hosts.add(name)
            self._is_stale = True

    def networks_changed(self) -> None:
        self._is_stale = True

    def pool(self, network: Network, besides: Iterable[Key], for_any: bool) -> Pool:
        """The network without what these pods hold, for a pod that asks for any address or for a certain one."""
        if self._is_stale:
            self._regroup()
        ignored = (use for pod in besides for uses in self._uses.get(pod, {}).values() for use in uses)
        return Pool(network, self._spaces[network.name], ignored, for_any)

    def _record(self, holder: str, pod: Obj, node: str, reported: str) -> None:
        self.release(holder)
        annotations = annotations_of(pod)
        network = annotations.get(self._settings.network_annotation, "").strip()
        annotated = annotations.get(self._settings.ip_annotation, "")
        if (network or annotated or reported) and not pods.uses_host_network(pod):
            record = self._records[holder] = _Record(key_of(pod), node, network, annotated, reported)
            if not self._is_stale:
                self._count(holder, record)

    def _count(self, holder: str, record: _Record) -> None:
        if self._spaces:
            uses = self._uses.setdefault(record.pod, {})[holder] = list(set(self._uses_of(record)))
            for use in uses:
                use.space.count(use, 1)

    def _uncount(self, holder: str, record: _Record) -> None:
        if self._is_counted(holder, record):
            for use in self._uses[record.pod].pop(holder):
                use.space.count(use, -1)
            if not self._uses[record.pod]:
                del self._uses[record.pod]

    def _is_counted(self, holder: str, record: _Record) -> bool:
        return holder in self._uses.get(record.pod, ())

    def _uses_of(self, record: _Record) -> Iterator[Use]:
        """Separate spaces may use the same range. The pod's host and the network that it names tell which it is in."""
        attached = self._attached(record.node)
        known = self._by_name_or_id.get(record.network, [])
        named = [network for network in known if network in attached] or known
        annotated = set(numbers_in(record.annotated))
        reported = set(numbers_in(record.reported)) if record.reported != record.annotated else set()
        for number in annotated:
            # Where neither tells, the address counts in every space that has it.
            networks = [*named, *_having(number, attached)] or _having(number, self._networks())
            yield from self._on(networks, number, is_held=bool(record.node))
        for number in reported:
            yield from self._on(_having(number, [*named, *attached]), number, is_held=True)
        if record.node and not annotated and not any(_having(number, named) for number in reported):
            yield from (Use(self._spaces[network.name], network.span) for network in named)

    def _on(self, networks: Iterable[Network], number: int, is_held: bool) -> Iterator[Use]:
        return (Use(self._spaces[each.name], number, is_held) for each in networks)

    def _regroup(self) -> None:
        """Follow the inventory. Unless the spaces have changed, only new pods and those of rewired hosts are read."""
        one_of_each = {host.networks: name for name, host in self._catalog.hosts.items() if isinstance(host, Host)}
        groups = join_overlapping(self._networks(), map(self._attached, one_of_each.values()))
        if groups != self._groups:
            self._groups, self._spaces, self._by_name_or_id, self._uses = groups, {}, {}, {}
            for group in groups:
                self._spaces.update(dict.fromkeys((network.name for network in group), AddressSpace(group)))
            for network in self._networks():
                for name in {network.name, network.id}:
                    self._by_name_or_id.setdefault(name, []).append(network)
        for holder, record in self._records.items():
            if record.node in self._changed_hosts or not self._is_counted(holder, record):
                self._uncount(holder, record)
                self._count(holder, record)
        self._wiring, self._changed_hosts, self._is_stale = self._catalog.wiring.classes.copy(), set(), False

    def _networks(self) -> list[Network]:
        return [network for network in self._catalog.networks.values() if isinstance(network, Network)]

    def _attached(self, node: str) -> list[Network]:
        return [network for network in self._catalog.networks_of(node) if isinstance(network, Network)]


def _having(number: int, networks: Iterable[Network]) -> list[Network]:
    return [network for network in networks if network.span.has(number)]
