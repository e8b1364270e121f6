"""Functions of strings and bytes, regular expressions among them."""

import math
import re
import string
from collections.abc import Callable
from itertools import islice
from typing import Any

from fakecluster.apiserver.cel.functions import times
from fakecluster.apiserver.cel.values import DURATION, TIMESTAMP, UINT, Tagged, type_name
from fakecluster.schema import patterns
from fakecluster.schema.constraints import go_number

_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TO_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
_QUOTED = str.maketrans({raw: f"\\{code}" for raw, code in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)})
_CLAUSE = re.compile(r"%(?:\.([0-9]{1,2}))?(.?)", re.DOTALL)


def spell(value: Any) -> str:
    """As `string()` and `%s` do."""
    match value:
        case Tagged(kind, held):
            return {DURATION: times.format_duration, TIMESTAMP: times.format_timestamp}.get(kind, str)(held)
        case None | bool():
            return "null" if value is None else str(value).lower()
        case float():
            return go_number(value) if math.isfinite(value) else {"nan": "NaN", "inf": "+Inf"}.get(str(value), "-Inf")
        case bytes():
            return value.decode(errors="replace")
        case list():
            return f"[{', '.join(map(_spell_member, value))}]"
        case dict():
            return "{" + ", ".join(sorted(f"{_spell_member(k)}:{_spell_member(v)}" for k, v in value.items())) + "}"
    return str(value)


def _spell_member(value: Any) -> str:
    if type(value) is float:
        return f"{value:f}"
    return _quote(value) if type(value) is str else spell(value)


def _quote(text: str) -> str:
    return f'"{text.translate(_QUOTED)}"'


def _format(template: str, arguments: list[Any]) -> str:
    left = arguments[::-1]

    def fill(clause: re.Match[str]) -> str:
        precision, verb = clause.groups("6")
        if verb == "%":
            return verb
        if not left:
            raise ValueError(f"index {len(arguments)} out of range")
        value = left.pop()
        if verb == "s":
            return spell(value)
        value = value.value if type_name(value) == UINT else value
        if verb in ("x", "X") and type(value) in (str, bytes):
            digits: str = (value.encode() if type(value) is str else value).hex()
            return digits.upper() if verb == "X" else digits
        if verb not in ("d", "b", "o", "x", "X", "f", "e"):
            raise ValueError(f'could not parse formatting clause: unrecognized formatting clause "{verb}"')
        if verb == "d" and type(value) is not int:
            why = f"decimal clause can only be used on integers, was given {type_name(value)}"
            raise ValueError(f"error during formatting: {why}")
        return format(value, f"{',' * (verb == 'f')}.{precision}{verb}" if verb in "fe" else verb)

    return _CLAUSE.sub(fill, template)


def _within(text: str, index: int) -> int:
    if not 0 <= index <= len(text):
        raise ValueError(f"index out of range: {index}")
    return index


def _substring(text: str, start: int, end: int | None = None) -> str:
    if end is not None and start > end:
        raise ValueError(f"invalid substring range. start: {start}, end: {end}")
    return text[_within(text, start) : end and _within(text, end)]


def _split(text: str, separator: str, limit: int = -1) -> list[str]:
    if limit == 0:
        return []
    if separator:
        return text.split(separator, max(limit - 1, -1))
    return [*text[: limit - 1], text[limit - 1 :]] if 0 < limit < len(text) else list(text)


def _find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    matches = patterns.compiled(pattern).finditer(text.encode())
    return [match.group().decode(errors="replace") for match in islice(matches, None if limit < 0 else limit)]


def _matches(text: str, pattern: str) -> bool:
    return patterns.occurs(pattern, text)


TABLE: dict[str, Callable[..., Any]] = {
    **{f"string({each}) -> string": spell for each in ("string", "bool", "int", "uint", "double")},
    "string(bytes) -> string": bytes.decode,
    "bytes(string) -> bytes": str.encode,
    "bytes(bytes) -> bytes": bytes,
    "string:contains(string) -> bool": str.__contains__,
    "string:startsWith(string) -> bool": str.startswith,
    "string:endsWith(string) -> bool": str.endswith,
    "string:charAt(int) -> string": lambda text, index: text[_within(text, index) :][:1],
    "string:indexOf(string) -> int": str.find,
    "string:indexOf(string, int) -> int": lambda text, part, start: text.find(part, _within(text, start)),
    "string:lastIndexOf(string) -> int": str.rfind,
    "string:lastIndexOf(string, int) -> int": lambda text, part, at: text.rfind(part, 0, _within(text, at) + len(part)),
    "string:lowerAscii() -> string": lambda text: text.translate(_TO_LOWER),
    "string:upperAscii() -> string": lambda text: text.translate(_TO_UPPER),
    "string:replace(string, string) -> string": str.replace,
    "string:replace(string, string, int) -> string": str.replace,
    "string:split(string) -> list(string)": _split,
    "string:split(string, int) -> list(string)": _split,
    "string:substring(int) -> string": _substring,
    "string:substring(int, int) -> string": _substring,
    "string:trim() -> string": str.strip,
    "string:format(list(dyn)) -> string": _format,
    "strings.quote(string) -> string": _quote,
    "list(string):join() -> string": "".join,
    "list(string):join(string) -> string": lambda items, separator: separator.join(items),
    "matches(string, string) -> bool": _matches,
    "string:matches(string) -> bool": _matches,
    "string:find(string) -> string": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
    "string:findAll(string) -> list(string)": _find_all,
    "string:findAll(string, int) -> list(string)": _find_all,
}
