"""The Network resource: one pool of addresses, shared by every host that names it."""

import ipaddress
from dataclasses import dataclass
from typing import TypeAlias

from schedcore.model.objects import Obj, name_of

Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address


def parse_address(text: str) -> Address:
    """Read an address strictly: no spaces, leading zeros, zone or octet past 255. Raises ValueError."""
    try:
        if "%" not in text:
            return ipaddress.ip_address(text)
    except ValueError:
        pass
    message = f"invalid ip address {text}"
    parts = text.split(".")
    if len(parts) == 4 and ":" not in text:
        octets = set(map(str, range(256)))
        message += f": invalid number {next(part for part in parts if part not in octets)}"
    raise ValueError(message)


def _bounds(spec: Obj) -> tuple[Address, Address]:
    match spec.get("cidr"), spec.get("startIP"), spec.get("endIP"):
        case str(cidr), None, None:
            block = ipaddress.ip_network(cidr, strict=False)
            if block.num_addresses <= 2:
                return block[0], block[-1]
            return block[1], block[-2 if block.version == 4 else -1]
        case None, str(start), str(end):
            first, last = parse_address(start), parse_address(end)
            if first.version != last.version:
                raise ValueError(f"startIP {start} and endIP {end} are of different IP versions")
            return (first, last) if int(first) <= int(last) else (last, first)
    raise ValueError("it needs either cidr, or both startIP and endIP")


@dataclass(frozen=True)
class Network:
    name: str
    id: str
    first: Address
    last: Address
    reserved: frozenset[Address]

    @classmethod
    def parse(cls, obj: Obj) -> "Network":
        """Raises ValueError if the object is malformed."""
        spec = obj.get("spec") or {}
        first, last = _bounds(spec)
        reserved = frozenset(parse_address(str(text)) for text in spec.get("reservedIPs") or ())
        return cls(name_of(obj), spec.get("id") or name_of(obj), first, last, reserved)

    @property
    def size(self) -> int:
        return int(self.last) - int(self.first) + 1

    def answers_to(self, name_or_id: str) -> bool:
        return name_or_id in (self.name, self.id)

    def __contains__(self, address: Address) -> bool:
        return address.version == self.first.version and int(self.first) <= int(address) <= int(self.last)
