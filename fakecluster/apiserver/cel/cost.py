"""The worst cost of an expression, which Kubernetes estimates before it accepts a rule.

Where Kubernetes cannot tell how long a computed value is, it assumes the worst, and we the best. So we never refuse a
rule that it takes. A second estimate assumes the worst, and tells which rules it might refuse.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from fakecluster.apiserver.cel.parser import Node
from fakecluster.apiserver.cel.types import Type

_NEW = {"list": 10, "map": 30}
_LOOPS = {
    "all": (1, 3),
    "exists": (1, 4),
    "exists_one": (2, 2),
    "filter": (11, 13),
    "map": (11, 12),
    "transformList": (11, 12),
}
"""What a macro costs once, and for each item, beyond its expressions."""
_SIZED = ("string", "bytes", "list", "map")
_BOUNDED_BY_OPERANDS = ("join", "replace", "split", "find", "findAll")
UNBOUNDED = 2**63
_KEEP_THE_SIZE = ("lowerAscii", "upperAscii", "substring", "trim", "split")


class Estimate(NamedTuple):
    cost: int
    size: int


def scan(size: int) -> int:
    """The cost of reading a text."""
    return math.ceil(size / 10)


def search(text: int, pattern: int) -> int:
    return scan(text + 1) * math.ceil(pattern / 4)


_BY_SIZES: dict[str, Callable[..., int]] = {
    **dict.fromkeys(("_==_", "_!=_"), lambda left, right: scan(min(left, right))),
    **dict.fromkeys(("matches", "find", "findAll"), lambda text, pattern, *_: search(text, pattern)),
    **dict.fromkeys(("startsWith", "endsWith"), lambda text, part: scan(part)),
    **dict.fromkeys(("lowerAscii", "upperAscii", "substring", "trim", "format"), lambda text, *_: scan(text)),
    **dict.fromkeys(("url", "cidr", "isCIDR", "isIP", "quantity", "isQuantity"), lambda text, *_: scan(text)),
    **dict.fromkeys(("replace", "split"), lambda text, *_: scan(2 * text)),
    **dict.fromkeys(("sets.contains", "sets.intersects"), lambda left, right: 1 + left * right),
    "sets.equivalent": lambda left, right: 1 + 2 * left * right,
    "contains": lambda text, part: scan(text) * scan(part),
}


def estimate(node: Node, types: Mapping[Node, Type], unknown_size: int = 0) -> Estimate:
    parts = [estimate(operand, types, unknown_size) for operand in node.operands]
    total, size = sum(part.cost for part in parts), types[node].size
    match node.kind:
        case "name" | "select" | "try_select" | "index" | "try_index":
            return Estimate(total + 1, size)
        case "choice":
            return Estimate(parts[0].cost + max(parts[1].cost, parts[2].cost), max(parts[1].size, parts[2].size))
        case "loop":
            once, each = _LOOPS.get(node.name, (0, 0))
            over = parts[0]
            return Estimate(over.cost + once + over.size * (each + total - over.cost), size and over.size)
        case "call" | "method":
            own = _call(node, [types[operand] for operand in node.operands], [part.size for part in parts])
            name = types[node].name
            if node.name in _BOUNDED_BY_OPERANDS:
                unknown_size = min(unknown_size, max(part.size for part in parts))
            assumed = unknown_size if name in _SIZED else int(name in ("bool", "int", "uint", "double"))
            return Estimate(total + own.cost, own.size or assumed)
    return Estimate(total + _NEW.get(node.kind, 0), size)


def _call(node: Node, given: list[Type], sizes: list[int]) -> Estimate:
    name, is_text = node.name, bool(given) and given[0].name in ("string", "bytes")
    if name in _BY_SIZES:
        is_limited = name == "split" and len(sizes) > 2
        return Estimate(_BY_SIZES[name](*sizes), sizes[0] if name in _KEEP_THE_SIZE and not is_limited else 0)
    if name == "_+_" and (is_text or given[0].name == "list"):
        return Estimate(scan(sum(sizes)) if is_text else 1, sum(sizes))
    if name in ("_<_", "_<=_", "_>_", "_>=_") and is_text:
        return Estimate(scan(min(sizes)), 0)
    if name == "@in" and given[1].name == "list":
        return Estimate(sizes[1], 0)
    if name in ("isSorted", "sum", "min", "max", "indexOf", "lastIndexOf"):
        item = given[0].params[0] if given[0].params else given[0]
        return Estimate(scan(sizes[0]) if is_text else sizes[0] * (1 + scan(item.size) * (item.name == "string")), 0)
    return Estimate(1, 0)
