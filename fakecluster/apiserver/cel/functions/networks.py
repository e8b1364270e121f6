"""Kubernetes' URLs, addresses and CIDRs, and its named formats. As `k8s.io/apiserver/pkg/cel/library`."""

import ipaddress
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import parse_qs, quote

from fakecluster.apiserver.cel.functions.operators import succeeds
from fakecluster.apiserver.cel.values import Tagged
from fakecluster.schema import formats
from fakecluster.validation import names
from fakecluster.validation.field import Grammar

_Address: TypeAlias = ipaddress.IPv4Address | ipaddress.IPv6Address

_URL, _IP, _CIDR, _FORMAT = "kubernetes.URL", "net.IP", "net.CIDR", "kubernetes.NamedFormat"


class _Prefix(NamedTuple):
    address: _Address
    bits: int

    def __str__(self) -> str:
        return f"{self.address}/{self.bits}"

    def masked(self) -> "_Prefix":
        return self._replace(address=ipaddress.ip_network(str(self), strict=False).network_address)

    def contains(self, other: "_Prefix | _Address") -> bool:
        address, bits = other if isinstance(other, _Prefix) else (other, other.max_prefixlen)
        is_comparable = address.version == self.address.version and bits >= self.bits
        return is_comparable and _Prefix(address, self.bits).masked() == self.masked()


def _url(text: str) -> formats.Url:
    try:
        formats.parse_url(text)
        return formats.parse_url(text.partition("#")[0])
    except ValueError as error:
        raise ValueError(f'URL parse error during conversion from string: parse "{text}": {error}') from None


def _address(text: str) -> _Address:
    if "%" in text:
        raise ValueError(f'IP address "{text}" with zone value is not allowed')
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        why = f'ParseAddr("{text}"): unable to parse IP'
        raise ValueError(f'IP Address "{text}" parse error during conversion from string: {why}') from None
    if getattr(address, "ipv4_mapped", None):
        raise ValueError(f'IPv4-mapped IPv6 address "{text}" is not allowed')
    return address


def _prefix(text: str) -> _Prefix:
    head, _, bits = text.rpartition("/")
    if (
        not (re.fullmatch("0|[1-9][0-9]{0,2}", bits) and succeeds(_address)(head))
        or int(bits) > _address(head).max_prefixlen
    ):
        raise ValueError(f'network address parse error during conversion from string: "{text}" is not a CIDR')
    return _Prefix(_address(head), int(bits))


def _is_link_local_multicast(address: _Address) -> bool:
    first, second, third, *_ = address.packed
    return (first, second, third) == (224, 0, 0) if address.version == 4 else (first, second & 15) == (255, 2)


def _is_global_unicast(address: _Address) -> bool:
    is_special = address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    return not is_special and str(address) != "255.255.255.255"


def _as_prefix(grammar: Grammar) -> Grammar:
    return lambda text: grammar(text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text)


def _of_openapi(name: str, complaint: str) -> Grammar:
    return lambda text: () if formats.has_format(text, name) else (complaint,)


_NAMES = {"dns1123Label": names.label, "dns1123Subdomain": names.subdomain, "dns1035Label": names.letter_label}
_GRAMMARS: dict[str, Grammar] = {
    **_NAMES,
    **{f"{name}Prefix": _as_prefix(grammar) for name, grammar in _NAMES.items()},
    "qualifiedName": names.qualified_name,
    "labelValue": names.label_value,
    "uri": _of_openapi("uri", "invalid URI"),
    "uuid": _of_openapi("uuid", "does not match the UUID format"),
    "byte": _of_openapi("byte", "invalid base64"),
    "date": _of_openapi("date", "invalid date"),
    "datetime": _of_openapi("datetime", "invalid datetime"),
}


def _problems(name: str, text: str) -> tuple[list[str], ...]:
    problems = list(_GRAMMARS[name](text))
    return (problems,) if problems else ()


TABLE: dict[str, Callable[..., Any]] = {
    f"url(string) -> {_URL}": _url,
    "isURL(string) -> bool": succeeds(formats.parse_url),
    f"{_URL}:getScheme() -> string": lambda url: url.scheme,
    f"{_URL}:getHost() -> string": lambda url: f"{url.host}:{url.port}" if url.port else url.host,
    f"{_URL}:getHostname() -> string": lambda url: url.host.strip("[]"),
    f"{_URL}:getPort() -> string": lambda url: url.port,
    f"{_URL}:getEscapedPath() -> string": lambda url: quote(url.path, safe="/%!$&'()*+,;=:@[]"),
    f"{_URL}:getQuery() -> map(string, list(string))": lambda url: parse_qs(url.query, keep_blank_values=True),
    f"ip(string) -> {_IP}": _address,
    "isIP(string) -> bool": succeeds(_address),
    "ip.isCanonical(string) -> bool": lambda text: str(_address(text)) == text,
    f"string({_IP}) -> string": str,
    f"{_IP}:family() -> int": lambda address: address.version,
    f"{_IP}:isUnspecified() -> bool": lambda address: address.is_unspecified,
    f"{_IP}:isLoopback() -> bool": lambda address: address.is_loopback,
    f"{_IP}:isLinkLocalMulticast() -> bool": _is_link_local_multicast,
    f"{_IP}:isLinkLocalUnicast() -> bool": lambda address: address.is_link_local,
    f"{_IP}:isGlobalUnicast() -> bool": _is_global_unicast,
    f"cidr(string) -> {_CIDR}": _prefix,
    "isCIDR(string) -> bool": succeeds(_prefix),
    f"string({_CIDR}) -> string": str,
    f"{_CIDR}:containsIP({_IP}) -> bool": _Prefix.contains,
    f"{_CIDR}:containsIP(string) -> bool": lambda prefix, text: prefix.contains(_address(text)),
    f"{_CIDR}:containsCIDR({_CIDR}) -> bool": _Prefix.contains,
    f"{_CIDR}:containsCIDR(string) -> bool": lambda prefix, text: prefix.contains(_prefix(text)),
    f"{_CIDR}:ip() -> {_IP}": lambda prefix: prefix.address,
    f"{_CIDR}:masked() -> {_CIDR}": _Prefix.masked,
    f"{_CIDR}:prefixLength() -> int": lambda prefix: prefix.bits,
    **{f"format.{name}() -> {_FORMAT}": partial(str, name) for name in _GRAMMARS},
    f"format.named(string) -> optional({_FORMAT})": lambda name: (Tagged(_FORMAT, name),) * (name in _GRAMMARS),
    f"{_FORMAT}:validate(string) -> optional(list(string))": _problems,
}
