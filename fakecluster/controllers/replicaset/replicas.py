"""The active pods of a ReplicaSet, and the order in which it deletes them. As `ActivePodsWithRanks`."""

import heapq
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from fakecluster.controllers.owned_pods import OwnedPods, readiness_of, ready_since
from fakecluster.controllers.workload import progress_of, restarts_of
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, labels_of, uid_of
from schedcore.model.pods import DELETION_COST
from schedcore.model.times import parse_timestamp

_Rank: TypeAlias = tuple[Any, ...]
"""The pod with the lowest is deleted first. It ends in the pod's key."""


class _Standing(NamedTuple):
    """What the order of deletion reads of a pod."""

    worth: tuple[object, int]
    ready_since: float
    restarts: int
    created: float
    uid: str

    @classmethod
    def of(cls, pod: Obj) -> "_Standing":
        cost = annotations_of(pod).get(DELETION_COST, "")
        worth = progress_of(pod), int(cost) if re.fullmatch("-?[0-9]{1,10}", cost) else 0
        created = parse_timestamp(pod["metadata"]["creationTimestamp"])
        return cls(worth, ready_since(pod), max(restarts_of(pod), default=0), created, uid_of(pod))


class Replicas(OwnedPods):
    def __init__(self, workload: Obj, lister: Lister) -> None:
        super().__init__(workload, lister)
        self._labels = labels_of(workload["spec"]["template"])
        self._nodes: dict[Key, str] = {}
        self._standings: dict[str, dict[Key, _Standing | None]] = {}
        """By node. A standing is read when a scale-down first needs it."""
        self._orders: dict[str, tuple[float, list[_Rank]]] = {}
        """For a node, the ranks of its pods in order, and until when the ages in them hold."""

    @staticmethod
    def basis(workload: Obj) -> object:
        return labels_of(workload["spec"]["template"]), workload["spec"].get("minReadySeconds")

    def groups_of(self, pod: Obj, now: float) -> Iterable[Hashable]:
        if pods.is_active(pod):
            yield "active"
            yield from readiness_of(pod, self.workload, now)
            if self._labels.items() <= labels_of(pod).items():
                yield "fully labeled"

    def observe(self, key: Key, pod: Obj | None, now: float) -> None:
        super().observe(key, pod, now)
        if (node := self._nodes.pop(key, None)) is not None:
            self._orders.pop(node, None)
            del self._standings[node][key]
            if not self._standings[node]:
                del self._standings[node]
        if pod and pods.is_active(pod):
            node = self._nodes[key] = pods.node_of(pod)
            self._orders.pop(node, None)
            self._standings.setdefault(node, {})[key] = None

    def count_on(self, node: str) -> int:
        return len(self._standings.get(node, ()))

    def first_to_delete(self, count: int, crowding: Callable[[str], int], now: float) -> list[Obj]:
        """Of two pods that are worth the same, the one on the more crowded node goes first."""

        def ranks(node: str) -> Iterator[_Rank]:
            crowd = -crowding(node)
            return ((rank[0], crowd, rank) for rank in self._order(node, now))

        nodes = heapq.nsmallest(count, self._standings, key=lambda node: next(ranks(node), ()))
        return self.pods(rank[-1] for _, _, rank in islice(heapq.merge(*map(ranks, nodes)), count))

    def _order(self, node: str, now: float) -> list[_Rank]:
        if node not in self._orders or self._orders[node][0] <= now:
            standings, ranks, expiry = self._standings[node], [], float("inf")
            for key, known in standings.items():
                if each := known or next(map(_Standing.of, self.pods([key])), None):
                    standings[key] = each
                    ready, created = _age(each.ready_since, now), _age(each.created, now)
                    ranks.append((each.worth, ready, -each.restarts, created, each.uid, key))
                    expiry = min(expiry, each.ready_since + 2**ready / 1e9, each.created + 2**created / 1e9)
            self._orders[node] = expiry, sorted(ranks)
        return self._orders[node][1]


def _age(moment: float, now: float) -> int:
    """Ages count by their power of two in nanoseconds, so that among pods of about one age the UID decides."""
    return int(max(now - moment, 0) * 1e9).bit_length()
