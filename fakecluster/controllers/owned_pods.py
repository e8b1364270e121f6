"""A workload's pods, sorted into groups one change at a time.

A real controller goes through all of its pods at every step, which for a rollout of one pod at a time is quadratic.
Here a step looks only at the pods that have changed since the last one.
"""

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj, condition_of
from schedcore.model.resources import PODS
from schedcore.model.times import parse_timestamp

_Member = TypeVar("_Member")


class Groups(Generic[_Member]):
    """Any member can be in any groups. A group keeps its order of arrival, so that runs repeat."""

    def __init__(self) -> None:
        self._of: dict[_Member, tuple[Hashable, ...]] = {}
        self._members: dict[Hashable, dict[_Member, None]] = {}

    def __len__(self) -> int:
        return len(self._of)

    def __getitem__(self, group: Hashable) -> Collection[_Member]:
        return self._members.get(group, ())

    def count(self, group: Hashable) -> int:
        return len(self._members.get(group, ()))

    def put(self, member: _Member, groups: Iterable[Hashable]) -> None:
        """Move the member into these groups, and out of all others."""
        before, after = self._of.pop(member, ()), tuple(groups)
        for group in before:
            if group not in after:
                del self._members[group][member]
                if not self._members[group]:
                    del self._members[group]
        for group in after:
            self._members.setdefault(group, {})[member] = None
        if after:
            self._of[member] = after


class OwnedPods(ABC):
    """It keeps keys, and no pods, so that a large workload takes little memory."""

    def __init__(self, workload: Obj, lister: Lister) -> None:
        self.workload = workload
        """As it was at some step. Its `basis` is still the same."""
        self.groups: Groups[Key] = Groups()
        self.changed: dict[Key, Obj | None] = {}
        """What is yet to be observed. None is for a pod that is gone, or has another owner."""
        self._lister = lister
        self._becoming_available: list[tuple[float, Key]] = []

    @staticmethod
    @abstractmethod
    def basis(workload: Obj) -> object:
        """All that `groups_of` reads of the workload. When it changes, every pod is observed anew."""

    @abstractmethod
    def groups_of(self, pod: Obj, now: float) -> Iterable[Hashable]: ...

    def is_member(self, pod: Obj) -> bool:
        """Whether the workload may own a pod that it selects."""
        return True

    def observe(self, key: Key, pod: Obj | None, now: float) -> None:
        self.groups.put(key, self.groups_of(pod, now) if pod else ())
        if pod and now < (moment := available_from(pod, self.workload)) < math.inf:
            heapq.heappush(self._becoming_available, (moment, key))

    def newly_available(self, now: float) -> Iterator[Key]:
        while self._becoming_available and self._becoming_available[0][0] <= now:
            yield heapq.heappop(self._becoming_available)[1]

    @property
    def next_available(self) -> float:
        """The next moment at which a pod has been ready for minReadySeconds."""
        return self._becoming_available[0][0] if self._becoming_available else math.inf

    def pods(self, keys: Iterable[Key]) -> list[Obj]:
        return [pod for key in keys if (pod := self._lister.get(PODS, key))]


def ready_since(pod: Obj) -> float:
    """When the pod became ready, or infinity if it is not ready."""
    ready = condition_of(pod, "Ready")
    if ready is None or ready["status"] != "True":
        return math.inf
    return parse_timestamp(ready.get("lastTransitionTime") or pod["metadata"]["creationTimestamp"])


def available_from(pod: Obj, workload: Obj) -> float:
    """When the pod has been ready for the workload's minReadySeconds."""
    since, seconds = ready_since(pod), int(workload["spec"].get("minReadySeconds", 0))
    return since + seconds if seconds or since == math.inf else -math.inf


def readiness_of(pod: Obj, workload: Obj, now: float) -> list[str]:
    """Which of the groups `ready` and `available` the pod is in."""
    moment = available_from(pod, workload)
    return ["ready", "available"] if moment <= now else ["ready"] if moment < math.inf else []
