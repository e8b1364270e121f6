"""The formats of text that Kubernetes checks in custom objects. It lets every other format pass.

As `k8s.io/kube-openapi/pkg/validation/strfmt`.
"""

import ipaddress
import re
from base64 import b64decode
from collections.abc import Callable
from datetime import date
from typing import NamedTuple, TypeAlias

from fakecluster.schema import patterns
from schedcore.model.times import SECOND, parse_go_duration

_SPOKEN_PART = re.compile(r"(?<![0-9])([0-9]++)\s*+([A-Za-zµ]+)")
_SPOKEN_UNITS = (
    (("ns",), "nano", 1),
    (("us", "µs"), "micro", 10**3),
    (("ms",), "milli", 10**6),
    (("s",), "sec", SECOND),
    (("m",), "min", 60 * SECOND),
    (("h", "hr"), "hour", 3600 * SECOND),
    (("d",), "day", 86400 * SECOND),
    (("w", "wk"), "week", 7 * 86400 * SECOND),
)
"""The short spellings of a unit, how its long ones begin, and its length."""
_URL = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*+):)?(?://([^/?]*+))?([^?]*+)(?:\?(.*))?", re.DOTALL)
_AUTHORITY = re.compile(r"(?:[-\w.~!$&'()*+,;=:%@]*@)?(\[[^\]]*\]|[^\x00-\x20\[\\^`{|}#@]*?)(?::([0-9]*+))?")
_ATOM = r"[^\x00-\x20()<>\[\]:;@\\,\".]+"
_MAILBOX = rf"({_ATOM}(\.{_ATOM})*|\"[^\"]+\")@({_ATOM}(\.{_ATOM})*|\[[0-9.]+\])"
_HOST_LETTER = r"[a-zA-Z0-9\pS\pL]"
_HOST_LABEL = rf"{_HOST_LETTER}([-a-zA-Z0-9\pS\pL]{{0,61}}{_HOST_LETTER})?"
_OCTET = r"\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*"
_CARD = r"4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11}"

Check: TypeAlias = Callable[[str], object]
"""Gives something false for a text of another format, or raises ValueError."""


class Url(NamedTuple):
    scheme: str
    host: str
    port: str
    path: str
    query: str


def parse_url(text: str) -> Url:
    """An absolute URL or an absolute path, as Go reads that of a request. Raises ValueError."""
    parts = _URL.fullmatch(text)
    assert parts
    scheme, authority, path, query = parts.groups("")
    if not text:
        raise ValueError("empty url")
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("net/url: invalid control character in URL")
    if not scheme and text != "*" and not text.startswith("/"):
        raise ValueError("missing protocol scheme" if text.startswith(":") else "invalid URI for request")
    if escape := re.search(r"%(?![0-9a-fA-F]{2}).{0,2}", path if path.startswith("/") else ""):
        raise ValueError(f'invalid URL escape "{escape[0]}"')
    address = _AUTHORITY.fullmatch(authority) if len(authority) < 2048 else None
    if not address or (address[2] is None and ":" in address[1].rpartition("]")[2]):
        raise ValueError("invalid host")
    return Url(scheme.lower(), address[1], address[2] or "", path if path.startswith("/") else "", query)


def parse_duration(text: str) -> int:
    """The format `duration`, which also takes texts such as `3 days`. Raises ValueError."""
    try:
        return parse_go_duration(text)
    except ValueError:
        lengths = [
            int(count) * length
            for count, unit in _SPOKEN_PART.findall(text.lower())
            for short, long, length in _SPOKEN_UNITS
            if unit in short or unit.startswith(long)
        ]
        if not lengths:
            raise
        return sum(lengths)


def _whole(pattern: str) -> Check:
    return lambda text: patterns.occurs(f"^(?:{pattern})$", text)


def _uuid(version: str, variant: str) -> Check:
    digit = "[0-9a-f]"
    return _whole(f"(?i){digit}{{8}}-?{digit}{{4}}-?[{version}]{digit}{{3}}-?[{variant}]{digit}{{3}}-?{digit}{{12}}")


def _is_date(text: str) -> object:
    return re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text) and date.fromisoformat(text.replace("0000", "2000"))


def _is_date_time(text: str) -> object:
    day, time, *_ = text.lower().split("t")
    return _is_date(day) and _whole(r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)")(time)


def _is_hostname(text: str) -> object:
    single = rf"{_HOST_LETTER}(-?{_HOST_LETTER}{{0,62}})?"
    fits = len(text.encode()) <= 255 and all(len(label.encode()) <= 63 for label in text.split("."))
    return fits and _whole(rf"{single}|({_HOST_LABEL}\.)+[a-zA-Z\pL]{{2,63}}")(text)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Kubernetes still lets the numbers of an address have leading zeros here, but no zone."""
    return ipaddress.ip_address(re.sub(r"(?<![^.:])0+(?=[0-9a-fA-F])", "", text).replace("%", "?"))


def _is_cidr(text: str) -> bool:
    address, bits = text.split("/")
    return bits.isascii() and bits.isdigit() and int(bits) <= _address(address).max_prefixlen


def _is_mac(text: str) -> object:
    octets = len(re.sub("[-:.]", "", text)) / 2
    return octets in (6, 8, 20) and _whole(r"(?i)(H:)+H|(H-)+H|(HH\.)+HH".replace("H", "[0-9a-f]{2}"))(text)


def _is_isbn10(text: str) -> object:
    digits = re.sub(r"[\s-]", "", text)
    weighted = (place * (10 if digit == "X" else int(digit)) for place, digit in enumerate(digits, 1))
    return re.fullmatch("[0-9]{9}[0-9X]", digits) and sum(weighted) % 11 == 0


def _is_isbn13(text: str) -> object:
    digits = re.sub(r"[\s-]", "", text)
    return re.fullmatch("[0-9]{13}", digits) and sum(map(int, digits[::2] + digits[1::2] * 3)) % 10 == 0


def _is_card_number(text: str) -> object:
    digits = re.sub("[^0-9]", "", text)[::-1]
    doubled = "".join(str(2 * int(digit)) for digit in digits[1::2])
    return _whole(_CARD)(digits[::-1]) and sum(map(int, digits[::2] + doubled)) % 10 == 0


_CHECKS: dict[str, Check] = {
    "bsonobjectid": _whole("[0-9a-fA-F]{24}"),
    "byte": lambda text: b64decode(text, validate=True) and len(text) % 4 == 0,
    "cidr": _is_cidr,
    "creditcard": _is_card_number,
    "date": _is_date,
    "datetime": _is_date_time,
    "duration": lambda text: parse_duration(text) is not None,
    "email": _whole(rf"\s*({_MAILBOX}( *\([^()]*\))?|[^<>@,;:]*<{_MAILBOX}>)\s*"),
    "hexcolor": _whole("#?([0-9a-fA-F]{3}){1,2}"),
    "hostname": _is_hostname,
    "ipv4": lambda text: "." in text and _address(text),
    "ipv6": lambda text: "%" not in text and ipaddress.IPv6Address(text),
    "isbn": lambda text: _is_isbn10(text) or _is_isbn13(text),
    "isbn10": _is_isbn10,
    "isbn13": _is_isbn13,
    "mac": _is_mac,
    "password": lambda text: True,
    "rgbcolor": _whole(rf"rgb\({_OCTET},{_OCTET},{_OCTET}\)"),
    "ssn": _whole(r"\d{3}[- ]\d{2}[- ]\d{4}"),
    "uri": parse_url,
    "uuid": _uuid("0-9a-f", "0-9a-f"),
    "uuid3": _uuid("3", "0-9a-f"),
    "uuid4": _uuid("4", "89ab"),
    "uuid5": _uuid("5", "89ab"),
}
_OF_NUMBERS = {"integer": ("int32", "int64"), "number": ("float", "double")}


def is_known(name: str, json_type: str) -> bool:
    if json_type in ("string", ""):
        return name.replace("-", "") in _CHECKS
    return name in _OF_NUMBERS.get(json_type, ())


def has_format(text: str, name: str) -> bool:
    check = _CHECKS.get(name.replace("-", ""))
    try:
        return check is None or bool(check(text))
    except ValueError:
        return False
