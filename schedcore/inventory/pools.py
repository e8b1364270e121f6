"""Whether volumes can be packed into the pools of a host, each whole into one.

Kubernetes does not record which pool a volume is in. So the volumes that exist are packed together with the new ones,
and the answer does not depend on the order in which any of them are made.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from schedcore.model.quantity import MIB

_MOST_STEPS = 10_000
"""Bin packing has no quick exact method. A search that has looked at this many arrangements gives up."""


class Room(NamedTuple):
    """The local storage of one host, in bytes. Hosts with equal rooms get the same answers."""

    pools: tuple[int, ...]
    """What each pool has for the volumes below. It is negative if the pool is overfull."""
    volumes: tuple[int, ...] = ()
    promised: tuple[int, ...] = ()
    """The claims that are marked for the host and have no volume yet."""

    @classmethod
    def of(cls, pools: Sequence[int], volumes: Iterable[int], promised: Iterable[int]) -> "Room":
        if len(pools) <= 1:
            return cls((sum(pools) - sum(volumes) - sum(promised),))
        return cls(tuple(sorted(pools)), tuple(sorted(volumes)), tuple(sorted(promised)))

    @property
    def free(self) -> int:
        return sum(self.pools) - sum(self.volumes) - sum(self.promised)


def shortage(room: Room, sizes: tuple[int, ...]) -> int | None:
    """None if new volumes of these sizes fit. Otherwise the free MiB to report: the sum, or else the largest pool."""
    # The request is rounded down, so only the strict test is safe: see pvc-sizing/exact-fit.
    if room.free // MIB <= sum(sizes) // MIB:
        return room.free // MIB
    return _largest_pool_unless_packed(room, sizes) if len(room.pools) > 1 else None


@lru_cache(maxsize=4096)
def _largest_pool_unless_packed(room: Room, sizes: tuple[int, ...]) -> int | None:
    pools, volumes = [max(pool, 0) for pool in room.pools], room.volumes
    # A pool turns a volume down only when it has less than that size left, so an ample host needs no search.
    every = (*volumes, *room.promised, *sizes)
    margin = max(every) + MIB
    if sum(every) <= sum(max(pool - margin, 0) for pool in pools):
        return None
    if _Search(volumes, ()).is_hopeless(pools):
        pools, volumes = _spill(pools, volumes), ()
    taken = (*volumes, *room.promised)
    if _Search(taken, sizes).pack(pools):
        return None
    return max(_Search(taken, ()).pack(pools) or _spill(pools, taken)) // MIB


def _spill(pools: Sequence[int], volumes: Iterable[int]) -> list[int]:
    """What is left if each volume fills the emptiest pool and runs over into the next.

    This is for volumes that exist although they fit in no arrangement, as after a pool was declared smaller.
    """
    left = list(pools)
    for size in sorted(volumes, reverse=True):
        left.sort(reverse=True)
        for index, free in enumerate(left):
            left[index], size = max(free - size, 0), max(size - free, 0)
    return left


_Pool: TypeAlias = tuple[int, int]
"""The bytes that are left, and the part of a MiB by which the pool's new volumes are rounded down.

The two add up to a MiB or more exactly if free > request in whole MiB. For a pool with no new volume the second is
a whole MiB, so that it may be full to the last byte.
"""
_Arrangement: TypeAlias = tuple[_Pool, ...]


class _Search:
    """Depth first, from the largest volume to the smallest. Most searches never have to turn back."""

    def __init__(self, taken: Iterable[int], new: Iterable[int]) -> None:
        self._volumes = sorted([*((size, False) for size in taken), *((size, True) for size in new)], reverse=True)
        self._remaining = list(accumulate(size for size, _ in reversed(self._volumes)))[::-1]
        self._gave_up = False

    def is_hopeless(self, pools: Sequence[int]) -> bool:
        return self.pack(pools) is None and not self._gave_up

    def pack(self, pools: Sequence[int]) -> list[int] | None:
        """What each pool has left in an arrangement that holds all the volumes, if one is found.

        If filling the tightest pool first leads nowhere in time, keeping the pools level often does.
        """
        return self._search(pools, tightest_first=True) or (
            self._search(pools, tightest_first=False) if self._gave_up else None
        )

    def _search(self, pools: Sequence[int], tightest_first: bool) -> list[int] | None:
        self._gave_up = False
        stack = [(0, tuple(sorted((pool, MIB) for pool in pools)))]
        seen: set[tuple[int, _Arrangement]] = set()
        for _ in range(_MOST_STEPS + len(self._volumes)):
            if not stack:
                return None
            placed, arrangement = stack.pop()
            if placed == len(self._volumes):
                return [left for left, _ in arrangement]
            ways = list(self._with_next(placed, arrangement))
            for following in reversed(ways) if tightest_first else ways:
                if (step := (placed + 1, following)) not in seen:
                    seen.add(step)
                    stack.append(step)
        self._gave_up = True
        return None

    def _with_next(self, placed: int, arrangement: _Arrangement) -> Iterator[_Arrangement]:
        """Each way to place one more volume, the tightest first."""
        (size, is_new), (smallest, _) = self._volumes[placed], self._volumes[-1]
        usable = [left for left, _ in arrangement if left >= smallest]
        if sum(usable) < self._remaining[placed]:
            return
        if smallest and sum(left // smallest for left in usable) < len(self._volumes) - placed:
            return
        for index, (left, rounding) in enumerate(arrangement):
            pool = left - size, (rounding + size) % MIB if is_new else rounding
            if sum(pool) >= MIB:
                yield tuple(sorted((*arrangement[:index], pool, *arrangement[index + 1 :])))
