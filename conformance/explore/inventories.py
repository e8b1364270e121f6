"""Draws networks and hosts. Addresses and sizes come from small sets, so that overlaps and exact fits are common."""

import ipaddress
from collections.abc import Sequence

from conformance.explore.draws import Draws
from fakecluster import builders
from schedcore.model.objects import Obj, name_of

_WINDOW = 8
_IPV4_WINDOWS = (
    "192.0.2.0",
    "192.0.2.6",
    "198.51.100.96",
    "198.51.100.124",
    "203.0.113.248",
    "240.0.0.252",
    "240.0.255.252",
)
_IPV6_WINDOWS = ("2001:db8::", "2001:db8::fffc", "2001:db8:0:1:ffff:ffff:ffff:fffc")
"""The first of a few addresses, chosen so that they cross the end of a block or a change in the number of digits."""
_STATES = {"status": ("running", "stopped"), "enabled": (True, False)}
_HARDENED_STATES = {"online": (True, False), "maintenance": (False, True)}
"""For each field of a host: its value in service, and out of it."""


class Inventory:
    """The networks and hosts of a history, as its steps so far have left them."""

    def __init__(self, draws: Draws, has_networks: bool, has_storage: bool) -> None:
        self.has_networks, self.has_storage = has_networks, has_storage
        self.networks: dict[str, Obj] = {}
        self.hosts: dict[str, Obj] = {}
        self._draws = draws
        windows = _IPV4_WINDOWS if draws.scope.is_core else _IPV4_WINDOWS + _IPV6_WINDOWS
        self._windows = list(map(ipaddress.ip_address, draws.some_of(windows, draws.one_of(1, 1, 1, 2))))
        self._unit_mib = draws.one_of(1024, 1024, 1024, 10240, 512, 2, 2**20)
        self._ever: dict[str, Obj] = {}
        """The networks, with those that have been deleted, which pods go on asking for."""
        self._members: dict[str, list[str]] = {}
        """Some addresses of each network, with both of its ends."""

    def address(self, network: str = "") -> str:
        """Mostly one of that network's."""
        if network in self._members and self._draws.chance(0.8):
            return self._draws.one_of(*self._members[network])
        return str(self._draws.one_of(*self._windows) + self._draws.number(0, _WINDOW - 1))

    def size(self, lowest: int, highest: int) -> str:
        """So many units, at times with a MiB more or less."""
        units = self._draws.number(lowest, highest)
        if self._unit_mib == 1024 and self._draws.likes("decimal sizes", 0.15):
            return f"{units}G"
        mib = units * self._unit_mib + (self._draws.one_of(1, 1, -1) if self._draws.likes("odd sizes", 0.3) else 0)
        return f"{mib}Mi" if mib % 1024 else f"{mib // 1024}Gi"

    def network(self, name: str = "") -> Obj:
        """A new network, or a change to the one that is named."""
        draws, old = self._draws, self.networks.get(name, {}).get("spec")
        name, window = name or draws.name("net"), draws.one_of(*self._windows)
        start = draws.number(0, _WINDOW - 1)
        spec: Obj
        members: Sequence[object]
        if "cidr" in old if old else draws.likes("blocks"):
            spare = draws.one_of(2, 2, 3, 8) if draws.scope.is_core else draws.one_of(0, 1, 2, 2, 3, 8)
            block = ipaddress.ip_network((window + start, window.max_prefixlen - spare), strict=False)
            spec, members = {"cidr": str(block)}, list(block.hosts())
        else:
            members = [window + each for each in range(start, _WINDOW)][: draws.one_of(1, 1, 2, 2, 3, 4, 8)]
            ends = (members[-1], members[0]) if draws.likes("reversed bounds", 0.1) else (members[0], members[-1])
            spec = {"startIP": str(ends[0]), "endIP": str(ends[1])}
        self._members[name] = list(dict.fromkeys(map(str, (*members[:_WINDOW], members[-1]))))
        reserved = draws.some_of(self._members[name], draws.number(1, 3)) if draws.likes("reserved", 0.4) else []
        spec |= {"reservedIPs": reserved} if reserved or old else {}
        if draws.likes("ids", 0.4):
            spec["id"] = draws.name("id")
        self.networks[name] = builders.network(name, **((old or {}) | spec))
        self._ever[name] = self.networks[name]
        return self.networks[name]

    def network_name(self) -> str:
        """As a pod would ask for it."""
        if not self._ever or self._draws.likes("unknown networks", 0.05):
            return "net-unknown"
        network = self._draws.one_of(*self._ever.values())
        return str(self._draws.one_of(name_of(network), network["spec"].get("id", name_of(network))))

    def wired_networks(self) -> list[str]:
        """Those that exist, each once for every host that has it."""
        return [name for host in self.hosts.values() for name in host["spec"]["networks"] if name in self.networks]

    def host(self, name: str) -> Obj:
        """A new host, or a change to one part of it."""
        draws, old = self._draws, self.hosts.get(name, {}).get("spec")
        spec: Obj = {"networks": self._wiring()} if self.has_networks else {}
        spec |= {"storages": self._pools()} if self.has_storage else {}
        if old is None and self.hosts and draws.likes("twins", 0.4):
            twin = draws.one_of(*self.hosts.values())["spec"]
            spec |= {field: twin[field] for field in spec}
        elif old is not None:
            spec = old | dict(draws.some_of(spec.items(), 1))
        states: Obj = _STATES if draws.scope.is_core else _STATES | _HARDENED_STATES
        away = [field for field, (usual, _) in states.items() if spec.get(field, usual) != usual]
        if away and old:
            spec = old | {field: states[field][0] for field in away}
        elif draws.likes("hosts out of service", 0.3 if old else 0.12):
            field = draws.one_of(*states)
            spec = (old or spec) | {field: states[field][1]}
        self.hosts[name] = builders.host(name, **spec)
        return self.hosts[name]

    def ample_host(self, name: str) -> Obj:
        """The host, in service, with every network and one more pool. So pods that wait may come to fit."""
        spec = dict(self.hosts.get(name, {}).get("spec", {}))
        spec |= {field: usual for field, (usual, _) in (_STATES | _HARDENED_STATES).items() if field in spec}
        spec |= {"networks": list(self.networks)} if self.has_networks else {}
        if self.has_storage:
            pools = spec.get("storages", [])
            spec["storages"] = [*pools, {"name": f"pool-{len(pools)}", "capacity": self.size(8, 16)}]
        self.hosts[name] = builders.host(name, **spec)
        return self.hosts[name]

    def pool_names(self, host: str) -> list[str]:
        return [pool["name"] for pool in self.hosts.get(host, {}).get("spec", {}).get("storages", ())]

    def _wiring(self) -> list[str]:
        names = [*self.networks, *(["net-unknown"] if self._draws.likes("unknown networks", 0.1) else [])]
        return self._draws.some_of(names, self._draws.one_of(0, 1, 1, 1, 2, 2, 2, 3, 3, 9, 9, 9))

    def _pools(self) -> list[Obj]:
        draws = self._draws
        pools = []
        count = draws.one_of(2, 2, 3, 4, 6) if draws.likes("many pools", 0.6) else draws.one_of(0, *[1] * 12, 2, 2, 2)
        for number in range(count):
            pool: Obj = {"name": f"pool-{number}", "capacity": self.size(1, 14 if count == 1 else 8)}
            if draws.likes("overcommit"):
                pool["overcommit"] = draws.one_of(0.5, 1.5, 2, 1.25)
            if draws.likes("used space"):
                pool["used"] = f"{draws.number(1, 4) * self._unit_mib}Mi"
            if draws.likes("shared storage", 0.15):
                pool["type"] = draws.one_of("nfs", "rbd")
            pools.append(pool)
        return pools
