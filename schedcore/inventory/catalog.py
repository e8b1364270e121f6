"""Every Host and Network of a cluster, parsed once."""

from collections.abc import Callable
from dataclasses import dataclass
from sys import intern
from typing import TypeVar

from schedcore.cache.equivalence import Partition
from schedcore.inventory.hosts import Host
from schedcore.inventory.networks import Network
from schedcore.model.objects import Obj

_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Unusable:
    """Stands for an object that is missing or malformed, so that it fails only what depends on it."""

    reason: str


class Catalog:
    def __init__(self) -> None:
        self.hosts: dict[str, Host | Unusable] = {}
        self.networks: dict[str, Network | Unusable] = {}
        self.standing: Partition[str] = Partition()
        """For each usable host, a text that is the same for hosts in the same state."""
        self.wiring: Partition[str] = Partition()
        """For each usable host, a text that is the same for hosts with the same networks."""

    def set_host(self, name: str, obj: Obj | None) -> None:
        _set(self.hosts, Host.parse, f"Host {name}", name, obj)
        if isinstance(host := self.hosts.get(name), Host):
            self.standing.put(name, intern(repr((host.status, host.enabled, host.online, host.maintenance))))
            self.wiring.put(name, intern(repr(host.networks)))
        else:
            self.standing.put(name, None)
            self.wiring.put(name, None)

    def set_network(self, name: str, obj: Obj | None) -> None:
        _set(self.networks, Network.parse, f"Network {name}", name, obj)

    def host(self, node: str) -> Host | Unusable:
        return self.hosts.get(node) or Unusable(f"Not found candidate host {node}")

    def networks_of(self, node: str) -> list[Network | Unusable]:
        """The networks of the node's host that exist, in the host's order."""
        host = self.hosts.get(node)
        names = host.networks if isinstance(host, Host) else ()
        return [self.networks[name] for name in names if name in self.networks]


def _set(
    entries: dict[str, _Entry | Unusable],
    parse: Callable[[Obj], _Entry],
    title: str,
    name: str,
    obj: Obj | None,
) -> None:
    if obj is None:
        entries.pop(name, None)
        return
    try:
        entries[name] = parse(obj)
    except ValueError as error:
        entries[name] = Unusable(f"{title} is malformed: {error}")
