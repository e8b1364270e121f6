"""Placing the pod may not put its domain more than `maxSkew` pods ahead of the emptiest one."""

import heapq
from collections.abc import Sequence

from schedcore.model import spread
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj, key_of, labels_of
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit, unresolvable
from schedcore.state import ClusterState

_SKEWED = unfit("node(s) didn't match pod topology spread constraints")
_UNLABELLED = unresolvable(f"{_SKEWED.reason} (missing required label)")


def prepare(pod: Obj, state: ClusterState, *, defaults: Sequence[Obj] = spread.SYSTEM_DEFAULTS) -> Check | Verdict:
    constraints = spread.constraints_of(pod, spread.HARD, defaults, state.siblings)
    if not constraints:
        return FITS
    keys = {constraint.key for constraint in constraints}
    labelled = [node for node in state.node_states.values() if keys <= node.labels.keys()]
    tallies = [_Tally(constraint, pod, labelled, state) for constraint in constraints]

    def check(node: NodeState) -> Verdict:
        is_counted = keys <= node.labels.keys()
        for tally in tallies:
            if tally.constraint.key not in node.labels:
                return _UNLABELLED
            if tally.skew(node, is_counted) > tally.constraint.max_skew:
                return _SKEWED
        return FITS

    return check


class _Tally:
    """The pods in each domain of one constraint."""

    def __init__(self, constraint: spread.Constraint, pod: Obj, nodes: Sequence[NodeState], state: ClusterState):
        self.constraint = constraint
        self._own = constraint.selects(key_of(pod).namespace, labels_of(pod))
        self._counts: dict[str, int] = {}
        per_node = constraint.per_node(state.census)
        for node in filter(constraint.includes, nodes):
            domain = node.labels[constraint.key]
            self._counts[domain] = self._counts.get(domain, 0) + per_node.get(node.name, 0)
        # Two, because supposing other pods on a node changes one domain, which may be the emptiest.
        self._emptiest = heapq.nsmallest(2, ((count, domain) for domain, count in self._counts.items()))

    def skew(self, node: NodeState, is_counted: bool) -> int:
        constraint = self.constraint
        domain = node.labels[constraint.key]
        count = self._counts.get(domain, 0)
        if node.shifts and is_counted and constraint.includes(node):
            # Terminating pods were never counted, but kube-scheduler too subtracts them when it supposes them gone.
            count += sum(n for other, n in node.shifts.items() if constraint.selects(other.key.namespace, other.labels))
        if len(self._counts) < constraint.min_domains:
            return count + self._own
        return count + self._own - min([count, *(least for least, other in self._emptiest if other != domain)])
