"""A StatefulSet's pods by their ordinals."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator

from fakecluster.controllers.history import revision_label
from fakecluster.controllers.owned_pods import OwnedPods, available_from, readiness_of
from fakecluster.controllers.statefulset import identity
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, is_deleting


class Ordinals:
    """A sorted set. Its gaps are found by bisection: within a run, a number minus its place is constant."""

    def __init__(self) -> None:
        self._numbers: list[int] = []

    def __contains__(self, number: int) -> bool:
        return bisect_right(self._numbers, number) > bisect_left(self._numbers, number)

    def put(self, number: int, belongs: bool) -> None:
        self._numbers[bisect_left(self._numbers, number) : bisect_right(self._numbers, number)] = [number] * belongs

    def count_outside(self, span: range) -> int:
        return len(self._numbers) - bisect_left(self._numbers, span.stop) + bisect_left(self._numbers, span.start)

    def outside(self, span: range) -> Iterator[int]:
        """The highest first."""
        numbers = self._numbers
        above, below = range(bisect_left(numbers, span.stop), len(numbers)), range(bisect_left(numbers, span.start))
        return (numbers[place] for places in (above, below) for place in reversed(places))

    def gaps(self, span: range) -> Iterator[int]:
        """The numbers of the span that it lacks, the lowest first."""
        number = span.start
        while (number := self._run_at(number).stop) < span.stop:
            yield number
            number += 1

    def last_gap(self, span: range) -> int | None:
        number = self._run_at(span.stop - 1).start - 1 if span.stop - 1 in self else span.stop - 1
        return number if number in span else None

    def _run_at(self, number: int) -> range:
        """The unbroken run that holds the number, or an empty one that starts there."""
        if number not in self:
            return range(number, number)
        numbers, places = self._numbers, range(len(self._numbers))
        offset = number - bisect_left(numbers, number)
        first, stop = (find(places, offset, key=lambda at: numbers[at] - at) for find in (bisect_left, bisect_right))
        return range(first + offset, stop + offset)


class Members(OwnedPods):
    def __init__(self, workload: Obj, lister: Lister) -> None:
        super().__init__(workload, lister)
        self.present, self.staying, self.healthy = Ordinals(), Ordinals(), Ordinals()
        self.unvisited: dict[int, Obj] = {}
        """The pods that have changed since their labels and claims were last seen to."""
        self._healthy_at: dict[str, Ordinals] = {}

    @staticmethod
    def basis(workload: Obj) -> object:
        """The owners of the claims depend on the policy, and under one policy on which ordinals are wanted."""
        spec = workload["spec"]
        policy = spec["persistentVolumeClaimRetentionPolicy"]
        return spec.get("minReadySeconds"), policy, policy["whenScaled"] == "Delete" and identity.ordinals(workload)

    def is_member(self, pod: Obj) -> bool:
        return identity.ordinal_of(self.workload, pod["metadata"]["name"]) >= 0

    def groups_of(self, pod: Obj, now: float) -> Iterable[Hashable]:
        yield "has", revision_label(pod)
        yield from readiness_of(pod, self.workload, now)
        if not is_deleting(pod):
            yield "stays at", revision_label(pod)

    def observe(self, key: Key, pod: Obj | None, now: float) -> None:
        super().observe(key, pod, now)
        if (ordinal := identity.ordinal_of(self.workload, key.name)) < 0:
            return
        is_healthy = bool(pod and pods.is_active(pod) and available_from(pod, self.workload) <= now)
        self.present.put(ordinal, bool(pod))
        self.staying.put(ordinal, bool(pod and not is_deleting(pod)))
        self.healthy.put(ordinal, is_healthy)
        own = self.healthy_at(revision_label(pod)) if pod and is_healthy else None
        for ordinals in self._healthy_at.values():
            ordinals.put(ordinal, ordinals is own)
        self.unvisited.pop(ordinal, None)
        if pod:
            self.unvisited[ordinal] = pod

    def healthy_at(self, revision: str) -> Ordinals:
        return self._healthy_at.setdefault(revision, Ordinals())

    def pod(self, ordinal: int) -> Obj | None:
        found = self.pods([identity.key_at(self.workload, ordinal)]) if ordinal in self.present else []
        return next(iter(found), None)
