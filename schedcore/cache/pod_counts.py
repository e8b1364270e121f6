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


class Cohort(NamedTuple):
    """Pods that no selector can tell apart, such as the replicas of a ReplicaSet."""

    namespace: str
    labels: frozenset[tuple[str, str]]
    terminating: bool


class PodCounts:
    def __init__(self) -> None:
        self.near: dict[Term, PerNode] = {}
        self.away: dict[Term, PerNode] = {}
        self.preferred: dict[tuple[Term, int], PerNode] = {}
        """These three give the pods that have a term, as opposed to those that it selects."""
        self.claims: dict[Key, PerNode] = {}
        self.priorities: Counter[int] = Counter()
        self._cohorts: dict[Cohort, PerNode] = {}
        self._by_label: dict[tuple[str, str], dict[Cohort, None]] = {}

    def count(self, resident: PodInfo, node: str, change: int) -> None:
        """Add a pod, with a change of 1, or take it away, with -1."""
        cohort = Cohort(resident.key.namespace, frozenset(resident.labels.items()), resident.terminating)
        self.priorities[resident.priority] += change
        if not self.priorities[resident.priority]:
            del self.priorities[resident.priority]
        _count(self._cohorts, [cohort], node, change)
        if any(resident.terms) or resident.claims:
            _count(self.near, resident.terms.near, node, change)
            _count(self.away, resident.terms.away, node, change)
            _count(self.preferred, resident.terms.preferred, node, change)
            _count(self.claims, resident.claims, node, change)
        for label in resident.labels.items():
            bearers = self._by_label.setdefault(label, {})
            if cohort in self._cohorts:
                bearers[cohort] = None
            else:
                del bearers[cohort]
                if not bearers:
                    del self._by_label[label]

    def select(self, selector: Selector) -> Iterator[tuple[Cohort, PerNode]]:
        """The cohorts of all namespaces that the selector matches."""
        shortlists = [
            [self._by_label.get((each.key, value), {}) for value in dict.fromkeys(each.values)]
            for each in selector
            if each.operator == "In"
        ]
        everyone: list[Iterable[Cohort]] = [self._cohorts]
        for bearers in min(shortlists, key=lambda lists: sum(map(len, lists))) if shortlists else everyone:
            for cohort in bearers:
                if selectors.matches_all(selector, dict(cohort.labels)):
                    yield cohort, self._cohorts[cohort]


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
