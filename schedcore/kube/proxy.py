"""Which proxy leads to a server. As Go's `x/net/http/httpproxy`, which client-go uses."""

import os
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from yarl import URL

SOCKS = ("socks5", "socks5h")


def parse_proxy(text: str, source: str) -> URL:
    """Raises ValueError, whose message names `source` and not the URL, which may hold a password."""
    try:
        url = URL(text if "://" in text else f"http://{text}")
    except ValueError:
        url = URL()
    if not (url.host and url.scheme in ("http", "https", *SOCKS)):
        raise ValueError(f"{source} is not an http, https or socks5 URL")
    return url


def from_environment(server: URL) -> URL | None:
    """The proxy that HTTPS_PROXY or HTTP_PROXY names, unless NO_PROXY exempts the server. Raises ValueError."""
    name, host = f"{server.scheme.upper()}_PROXY", server.host or ""
    address = _address(host)
    if not _variable(name) or host == "localhost" or (address and address.is_loopback):
        return None
    entries = _variable("NO_PROXY").lower().split(",")
    if any(_exempts(entry.strip(), host, server.port) for entry in entries):
        return None
    return parse_proxy(_variable(name), name)


def _variable(name: str) -> str:
    return (os.environ.get(name) or os.environ.get(name.lower(), "")).strip()


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address


def _exempts(entry: str, host: str, port: int | None) -> bool:
    """An entry is `*`, a CIDR range, or an address or a domain with an optional port."""
    address = _address(host)
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    name, _, number = entry.rpartition(":")
    if name and number.isdecimal() and not _address(entry):
        if int(number) != port:
            return False
        entry = name
    if address:
        return address == _address(entry.strip("[]"))
    # A leading dot stands for the subdomains alone.
    domain = entry.removeprefix("*") if entry.startswith("*.") else entry
    return bool(domain) and (host == domain or host.endswith(domain if domain.startswith(".") else f".{domain}"))
