"""The Network resource: one range of addresses, shared by every host that names it."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from schedcore.model.objects import Obj, name_of

Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address

_IPV4_MAPPED = int(ipaddress.IPv6Address("::ffff:0:0"))
_SEPARATORS = re.compile(r"""[\s,;"'\[\]]+""")
_SUFFIX = re.compile(r"[/%].*")
_LEADING_ZEROS = re.compile(r"(?<![^.:])0+(?=\d)")


def number_of(address: Address) -> int:
    """The address as a number. An IPv4 address has the number of its IPv4-mapped form, so the two are equal."""
    return int(address) + (_IPV4_MAPPED if address.version == 4 else 0)


def numbers_in(text: str) -> Iterator[int]:
    """The numbers of the addresses in a text that nobody has validated.

    It may be a list, and an address may have a prefix length, a zone or leading zeros. Those are read as decimal,
    as Kubernetes reads them. A word that is no address is skipped.
    """
    for word in filter(None, _SEPARATORS.split(text)):
        with suppress(ValueError):
            yield number_of(ipaddress.ip_address(_LEADING_ZEROS.sub("", _SUFFIX.sub("", word))))


class Span(NamedTuple):
    """A range of address numbers, with both ends included."""

    first: int
    last: int

    @property
    def size(self) -> int:
        return self.last - self.first + 1

    def has(self, number: int) -> bool:
        return self.first <= number <= self.last

    def covers(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last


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
    reserved: frozenset[int]
    """The numbers of the reserved addresses."""

    @classmethod
    def parse(cls, obj: Obj) -> "Network":
        """Raises ValueError if the object is malformed."""
        spec = obj.get("spec") or {}
        first, last = _bounds(spec)
        reserved = frozenset(number_of(parse_address(str(text))) for text in spec.get("reservedIPs") or ())
        return cls(name_of(obj), spec.get("id") or name_of(obj), first, last, reserved)

    @cached_property
    def span(self) -> Span:
        return Span(number_of(self.first), number_of(self.last))

    def answers_to(self, name_or_id: str) -> bool:
        return name_or_id in (self.name, self.id)

    def __contains__(self, address: Address) -> bool:
        return self.span.has(number_of(address))
