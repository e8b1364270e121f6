"""The networks in which an address means one thing, and what is free in them.

A space keeps its addresses in order as pods come and go, so a question costs only a few binary searches.
"""

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

from schedcore.inventory.networks import Address, Network, Span, number_of


def join_overlapping(networks: Iterable[Network], hosts: Iterable[Sequence[Network]]) -> set[frozenset[Network]]:
    """Group the networks into address spaces. Two that overlap and share a host are in one, and so on from there."""
    groups = {network.name: {network} for network in networks}
    for attached in hosts:
        furthest: Network | None = None
        for network in sorted(attached, key=lambda network: network.span):
            if furthest and furthest.span.overlaps(network.span) and network not in groups[furthest.name]:
                smaller, larger = sorted((groups[furthest.name], groups[network.name]), key=len)
                larger |= smaller
                groups.update((member.name, larger) for member in smaller)
            if furthest is None or network.span.last > furthest.span.last:
                furthest = network
    return {frozenset(group) for group in {id(group): group for group in groups.values()}.values()}


class _Tally:
    """How often each address is counted."""

    def __init__(self, numbers: Iterable[int]) -> None:
        self.counts = Counter(numbers)
        self._ordered = sorted(self.counts)

    def add(self, number: int, change: int) -> None:
        if number not in self.counts:
            insort(self._ordered, number)
        self.counts[number] += change
        if not self.counts[number]:
            del self.counts[number], self._ordered[bisect_left(self._ordered, number)]

    def within(self, span: Span) -> int:
        return bisect_right(self._ordered, span.last) - bisect_left(self._ordered, span.first)

    def first_gap(self, start: int) -> int:
        """The lowest number from `start` on that is not counted."""
        offset = bisect_left(self._ordered, start)
        # Up to the first gap, the numbers rise by exactly one for each place in the list.
        steps = range(len(self._ordered) - offset)
        return start + bisect_left(steps, True, key=lambda step: self._ordered[offset + step] != start + step)


class Use(NamedTuple):
    """One address that a pod holds or waits for."""

    space: "AddressSpace"
    address: int | Span
    """Its number, or the range of the pod's network if the pod does not say which address it has."""
    is_held: bool = True


class AddressSpace:
    def __init__(self, networks: Iterable[Network]) -> None:
        self.reserved = frozenset(number for network in networks for number in network.reserved)
        self.taken = _Tally(self.reserved)
        self.taken_or_awaited = _Tally(self.reserved)
        self.unknown: Counter[Span] = Counter()
        """For a network's range, how many pods hold an address in it without saying which."""

    def count(self, use: Use, change: int) -> None:
        if isinstance(use.address, Span):
            self.unknown[use.address] += change
            if not self.unknown[use.address]:
                del self.unknown[use.address]
            return
        self.taken_or_awaited.add(use.address, change)
        if use.is_held:
            self.taken.add(use.address, change)


class Pool:
    """One network's addresses as one pod finds them. It is valid until the space next changes."""

    def __init__(self, network: Network, space: AddressSpace, ignored: Iterable[Use], for_any: bool) -> None:
        """A pod that asks for any address must also leave alone those that others wait for."""
        self.network = network
        self._space = space
        self._tally = space.taken_or_awaited if for_any else space.taken
        uses = Counter(use.address for use in ignored if use.space is space and (use.is_held or for_any))
        self._freed = {each for each, n in uses.items() if isinstance(each, int) and self._tally.counts[each] == n}
        self._unknown = {span: n - uses[span] for span, n in space.unknown.items() if span.overlaps(network.span)}

    @cached_property
    def free(self) -> int:
        return self._room(self.network.span)

    def overlaps(self, other: "Pool") -> bool:
        """Whether an address that is taken from one may be lost to the other."""
        return self._space is other._space and self.network.span.overlaps(other.network.span)

    def is_reserved(self, address: Address) -> bool:
        return number_of(address) in self._space.reserved

    def is_taken(self, address: Address) -> bool:
        return number_of(address) in self._tally.counts and number_of(address) not in self._freed

    def can_spare(self, address: Address) -> bool:
        """Whether the address is free, and the pods whose addresses are unknown can all have other ones."""
        return self._room(Span(number_of(address), number_of(address))) > 0

    def lowest_free(self) -> Address:
        """Raises LookupError if no address is free."""
        first, last = self.network.span
        # Pods with unknown addresses can fill a smaller network within this one, so the search resumes after each.
        for start in sorted({first, *(span.last + 1 for span in self._unknown if span.last < last)}):
            number = min([self._tally.first_gap(start), *(each for each in self._freed if each >= start)])
            if number <= last and self._room(Span(number, number)):
                return self.network.first + (number - first)
        raise LookupError(f"Network {self.network.name} no free IPs")

    def _room(self, wanted: Span) -> int:
        """How many more addresses of the range can be taken: the least that it, or any range around it, has left."""
        spans = [wanted, *filter(wanted.overlaps, self._unknown)]
        firsts = {min(span.first, wanted.first) for span in spans}
        lasts = {max(span.last, wanted.last) for span in spans}
        return max(min(self._left(Span(*ends)) for ends in product(firsts, lasts)), 0)

    def _left(self, span: Span) -> int:
        taken = self._tally.within(span) - sum(map(span.has, self._freed))
        return span.size - taken - sum(count for inner, count in self._unknown.items() if span.covers(inner))
