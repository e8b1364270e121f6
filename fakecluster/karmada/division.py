"""How Karmada's scheduler divides replicas over clusters."""

import heapq
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction


class Shortfall(Exception):
    def __init__(self, available: int) -> None:
        super().__init__(f"Clusters available replicas {available} are not enough to schedule.")


def split(count: int, weights: Mapping[str, int], uid: str = "") -> Counter[str]:
    """Webster's method. A tie goes to who has fewer, and then by name, in an order that the workload's UID decides."""
    names = sorted((name for name in weights if weights[name] > 0), reverse=bool(uid) and _fnv1a(uid) % 2 == 1)
    total = sum(weights[name] for name in names)
    # Each is sure of its proportion of all but len(names) replicas, so only the last few are dealt one by one.
    sure = max(count - len(names), 0)
    given = Counter({name: weights[name] * sure // total for name in names})

    def claim(rank: int) -> tuple[Fraction, int, int]:
        return -Fraction(weights[names[rank]], 2 * given[names[rank]] + 1), given[names[rank]], rank

    claims = sorted(map(claim, range(len(names))))
    for _ in range(count - given.total() if names else 0):
        rank = claims[0][2]
        given[names[rank]] += 1
        heapq.heapreplace(claims, claim(rank))
    return +given


def scale_up(
    kept: Mapping[str, int], need: int, available: Mapping[str, int], aggregated: bool, uid: str
) -> Counter[str]:
    """Adds `need` replicas to those that are kept: over all clusters, or over as few as will do. Raises Shortfall.

    Of clusters with equal room, the earlier in `available` is filled first.
    """
    if sum(available.values()) < need:
        raise Shortfall(sum(available.values()))
    weights = dict(available)
    if aggregated:
        weights = {}
        for name in sorted(available, key=lambda name: (not kept.get(name), -available[name])):
            if sum(weights.values()) < need:
                weights[name] = available[name]
    return Counter(kept) + split(need, weights, uid)


def divide_anew(count: int, weights: Mapping[str, int], aggregated: bool, uid: str) -> Counter[str]:
    """Keeps no share. A scale-down is this, with the present shares as the weights. Raises Shortfall."""
    return scale_up({}, count, weights, aggregated, uid)


def _fnv1a(text: str) -> int:
    digest = 0x811C9DC5
    for byte in text.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return digest
