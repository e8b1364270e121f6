"""Counts of the placed pods by node, so that no rule has to go through the pods."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, TypeAlias, TypeVar

from schedcore.cache.pod_info import PodInfo
from schedcore.model import selectors
from schedcore.model.affinity import Term
from schedcore.model.objects import Key
from schedcore.model.selectors import Selector

PerNode: TypeAlias = Counter[str]
_Subject = TypeVar("_Subject", bound=Hashable)


class PodGroup(NamedTuple):
    """Pods that no selector can tell apart, such as the replicas of a ReplicaSet."""

    namespace: str
    labels: frozenset[tuple[str, str]]
    terminating: bool


class PodCounts:
    def __init__(self) -> None:
        self.required: dict[Term, PerNode] = {}
        self.required_anti: dict[Term, PerNode] = {}
        self.preferred: dict[tuple[Term, int], PerNode] = {}
        """These three count the pods that have each affinity term, not the pods that the term selects."""
        self.claims: dict[Key, PerNode] = {}
        self.priorities: Counter[int] = Counter()
        self._groups: dict[PodGroup, PerNode] = {}
        self._by_label: dict[tuple[str, str], dict[PodGroup, None]] = {}

    def count(self, pod: PodInfo, node: str, change: int) -> None:
        """Add a pod, with a change of 1, or take it away, with -1."""
        group = PodGroup(pod.key.namespace, frozenset(pod.labels.items()), pod.terminating)
        self.priorities[pod.priority] += change
        if not self.priorities[pod.priority]:
            del self.priorities[pod.priority]
        _count(self._groups, [group], node, change)
        if any(pod.terms) or pod.claims:
            _count(self.required, pod.terms.required, node, change)
            _count(self.required_anti, pod.terms.required_anti, node, change)
            _count(self.preferred, pod.terms.preferred, node, change)
            _count(self.claims, pod.claims, node, change)
        for label in pod.labels.items():
            groups = self._by_label.setdefault(label, {})
            if group in self._groups:
                groups[group] = None
            else:
                del groups[group]
                if not groups:
                    del self._by_label[label]

    def select(self, selector: Selector) -> Iterator[tuple[PodGroup, PerNode]]:
        """The groups of all namespaces that the selector matches."""
        candidates = [
            [self._by_label.get((each.key, value), {}) for value in dict.fromkeys(each.values)]
            for each in selector
            if each.operator == "In"
        ]
        all_groups: list[Iterable[PodGroup]] = [self._groups]
        for groups in min(candidates, key=lambda lists: sum(map(len, lists))) if candidates else all_groups:
            for group in groups:
                if selectors.matches_all(selector, dict(group.labels)):
                    yield group, self._groups[group]


def _count(table: dict[_Subject, PerNode], subjects: Iterable[_Subject], node: str, change: int) -> None:
    for subject in subjects:
        if subject not in table:
            table[subject] = Counter()
        per_node = table[subject]
        per_node[node] += change
        if not per_node[node]:
            del per_node[node]
            if not per_node:
                del table[subject]
