"""IP addresses, CIDRs and ports.

Older fields read addresses loosely, with leading zeros or as IPv4 within IPv6, and only warn. Newer ones are strict.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface
from typing import TypeAlias

from fakecluster.validation import names
from fakecluster.validation.field import Field

Address: TypeAlias = IPv4Address | IPv6Address
Block: TypeAlias = IPv4Interface | IPv6Interface
"""A CIDR, whose `ip` may have bits that its `network` has not."""

PROTOCOLS = ("SCTP", "TCP", "UDP")
_PADDING = re.compile(r"(?<![0-9a-fA-F])0+(?=[0-9])")
_PADDED_DECIMAL = re.compile(r"(?:^|:)0[0-9]+\.|[./]0[0-9]")
_FUTURE = "will be considered invalid in a future Kubernetes release"


def parse_ip(text: str) -> Address | None:
    """Parse as the older fields do, which allow leading zeros."""
    with suppress(ValueError):
        address = ip_address(_PADDING.sub("", text))
        if "%" not in text:
            return getattr(address, "ipv4_mapped", None) or address
    return None


def parse_cidr(text: str) -> Block | None:
    """Parse as the older fields do, which allow leading zeros."""
    written, _, digits = text.partition("/")
    address = parse_ip(written)
    if address is None or not re.fullmatch("[0-9]{1,9}", digits):
        return None
    length = int(digits) - (96 if address.version == 4 and ":" in written else 0)
    return ip_interface((address, length)) if 0 <= length <= address.max_prefixlen else None


def family_of(text: str) -> str | None:
    address = parse_ip(text)
    return f"IPv{address.version}" if address else None


def is_dual_stack(cidrs: list[str]) -> bool:
    """Whether there is one of each family, and nothing else."""
    return sorted(block.version if block else 0 for block in map(parse_cidr, cidrs)) == [4, 6]


def loose_ip(text: str) -> Iterator[str]:
    if parse_ip(text) is None:
        yield "must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)"


def loose_cidr(text: str) -> Iterator[str]:
    if parse_cidr(text) is None:
        yield "must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)"


def strict_ip(text: str) -> Iterator[str]:
    address = parse_ip(text)
    if address is None:
        yield from loose_ip(text)
    elif _PADDED_DECIMAL.search(text):
        yield "must not have leading 0s"
    elif address.version == 4 and ":" in text:
        yield "must not be an IPv4-mapped IPv6 address"
    elif text != str(address):
        yield f'must be in canonical form ("{address}")'


def strict_cidr(text: str) -> Iterator[str]:
    block = parse_cidr(text)
    if block is None:
        yield from loose_cidr(text)
    elif _PADDED_DECIMAL.search(text):
        yield "must not have leading 0s in IP or prefix length"
    elif block.version == 4 and ":" in text:
        yield "must not have an IPv4-mapped IPv6 address"
    elif block.ip != block.network.network_address:
        yield "must not have bits set beyond the prefix length"
    elif text != str(block):
        yield f'must be in canonical form ("{block}")'


def reachable_ip(text: str) -> Iterator[str]:
    """An address that another host could use."""
    address = parse_ip(text)
    if address is None:
        yield "must be a valid IP address"
    elif address.is_unspecified:
        yield f"may not be unspecified ({text})"
    elif address.is_loopback:
        yield "may not be in the loopback range (127.0.0.0/8, ::1/128)"
    elif address.is_link_local:
        yield "may not be in the link-local range (169.254.0.0/16, fe80::/10)"
    elif address.is_multicast and _is_for_one_link(address):
        yield "may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)"


def _is_for_one_link(multicast: Address) -> bool:
    packed = multicast.packed
    return packed[:3] == bytes([224, 0, 0]) if multicast.version == 4 else packed[1] % 16 == 2


def ip_warnings(field: Field) -> Iterator[str]:
    """For a loosely read address that is absent or valid."""
    text = field.value or ""
    address = parse_ip(text)
    if address is None or text == str(address):
        return
    if address.version == 4 or _PADDED_DECIMAL.search(text):
        yield f'{field.path}: non-standard IP address "{text}" {_FUTURE}: use "{address}"'
    else:
        yield f'{field.path}: IPv6 address "{text}" should be in RFC 5952 canonical format ("{address}")'


def cidr_warnings(field: Field) -> Iterator[str]:
    """For a loosely read CIDR that is absent or valid."""
    text = field.value or ""
    block = parse_cidr(text)
    if block is None or text == str(block.network):
        return
    is_ambiguous = block.ip != block.network.network_address
    if is_ambiguous:
        choices = f'"{block.network}" or "{block.ip}/{block.max_prefixlen}"'
        yield f'{field.path}: CIDR value "{text}" is ambiguous in this context (should be {choices}?)'
    if _PADDED_DECIMAL.search(text) or (block.version == 4 and ":" in text):
        yield f'{field.path}: non-standard CIDR value "{text}" {_FUTURE}: use "{block.network}"'
    elif not is_ambiguous:
        yield f'{field.path}: IPv6 CIDR value "{text}" should be in RFC 5952 canonical format ("{block}")'


def validate_port(port: Field) -> bool:
    """An absent port counts as 0."""
    return port.with_value(port.value or 0).between(1, 65535)


def validate_port_or_name(port: Field) -> bool:
    return port.matches(names.port_name) if isinstance(port.value, str) else validate_port(port)
