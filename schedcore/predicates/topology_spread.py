"""Placing the pod may not put its domain more than `maxSkew` pods ahead of the emptiest one.

As the PodTopologySpread filter.
"""

import heapq
from collections.abc import Sequence
from itertools import islice

from schedcore.cache import spread
from schedcore.cache.equivalence import PerClass, by_all, by_label
from schedcore.cache.node_info import NodeInfo
from schedcore.model.objects import Obj, key_of, labels_of
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit, unresolvable
from schedcore.state import ClusterState

_SKEWED = unfit("node(s) didn't match pod topology spread constraints")
_UNLABELLED = unresolvable(f"{_SKEWED.reason} (missing required label)")


def prepare(pod: Obj, state: ClusterState, *, defaults: Sequence[Obj] = spread.SYSTEM_DEFAULTS) -> Check | Verdict:
    constraints = spread.constraints_of(pod, spread.HARD, defaults, state.siblings)
    if not constraints:
        return FITS
    keys = frozenset(constraint.key for constraint in constraints)
    all_counts = [_DomainCounts(constraint, pod, keys, state) for constraint in constraints]

    def check(node: NodeInfo) -> Verdict:
        is_counted = keys <= node.labels.keys()
        for counts in all_counts:
            if counts.constraint.key not in node.labels:
                return _UNLABELLED
            if counts.skew(node, is_counted) > counts.constraint.max_skew:
                return _SKEWED
        return FITS

    return PerClass(check, by_all(counts.classifier for counts in all_counts))


class _DomainCounts:
    """The pods in each domain of one constraint."""

    def __init__(self, constraint: spread.Constraint, pod: Obj, keys: frozenset[str], state: ClusterState):
        self.constraint = constraint
        self._own = constraint.selects(key_of(pod).namespace, labels_of(pod))
        domain_of, domains = _domains(constraint, keys, state)
        self._domain_count = len(domains)
        self._counts: dict[str, int] = {}
        for name, count in constraint.per_node(state.pod_counts).items():
            if name in domain_of:
                self._counts[domain_of[name]] = self._counts.get(domain_of[name], 0) + count
        # Two are kept, as in `criticalPaths`: preemption changes one domain, which may be the emptiest.
        empty = islice(((0, domain) for domain in domains if domain not in self._counts), 2)
        self._emptiest = heapq.nsmallest(2, [*empty, *zip(self._counts.values(), self._counts, strict=True)])
        self.classifier = by_label(constraint.key, {None: "missing"} | self._counts)

    def skew(self, node: NodeInfo, is_counted: bool) -> int:
        constraint = self.constraint
        domain = node.labels[constraint.key]
        count = self._counts.get(domain, 0)
        if node.pod_changes and is_counted and constraint.includes(node):
            # Terminating pods were never counted, but kube-scheduler too subtracts them when it tries preemption.
            count += sum(
                n for other, n in node.pod_changes.items() if constraint.selects(other.key.namespace, other.labels)
            )
        if self._domain_count < constraint.min_domains:
            return count + self._own
        return count + self._own - min([count, *(least for least, other in self._emptiest if other != domain)])


def _domains(
    constraint: spread.Constraint, keys: frozenset[str], state: ClusterState
) -> tuple[dict[str, str], set[str]]:
    """The domain of each node that counts, and all those domains."""
    memo = state.node_memos.of(__name__, keys, constraint.key, constraint.scope)
    if not memo:
        nodes = (
            node for node in state.node_states.values() if keys <= node.labels.keys() and constraint.includes(node)
        )
        memo["domain of"] = {node.name: node.labels[constraint.key] for node in nodes}
        memo["domains"] = set(memo["domain of"].values())
    return memo["domain of"], memo["domains"]
