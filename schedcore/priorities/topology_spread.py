"""Prefer the node whose domains hold the fewest of the pods that this one is spread with.

As the PodTopologySpread score.
"""

import math
from collections import Counter
from collections.abc import Sequence

from schedcore.cache import spread
from schedcore.cache.equivalence import PerClass, answers, by_all, by_label, by_name_in
from schedcore.cache.node_info import NodeInfo
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState


def rank(
    pod: Obj, state: ClusterState, nodes: Sequence[NodeInfo], *, defaults: Sequence[Obj] = spread.SYSTEM_DEFAULTS
) -> list[int] | None:
    constraints = spread.constraints_of(pod, spread.SOFT, defaults, state.siblings)
    if not constraints:
        return None
    # The system's defaults have to work in a cluster without zones. Any others pass over a node that lacks a label.
    lenient = defaults is spread.SYSTEM_DEFAULTS and not spread.stated_by(pod)
    needed = set() if lenient else {constraint.key for constraint in constraints}
    ranked = [node for node in nodes if needed <= node.labels.keys()] if needed else nodes
    tallies = [_tally(constraint, needed, ranked, state) for constraint in constraints]

    def raw_score(node: NodeInfo) -> int | None:
        if not needed <= node.labels.keys():
            return None
        total = 0.0
        for constraint, (counts, domains) in zip(constraints, tallies, strict=True):
            if constraint.key in node.labels:
                count = counts.get(node.name if constraint.key == HOSTNAME else node.labels[constraint.key], 0)
                # A pod matters more where there are many domains to choose from.
                total += count * math.log(domains + 2) + (constraint.max_skew - 1)
        return math.floor(total + 0.5)

    classifiers = [
        by_label(each.key, {None: "missing"} | counts) for each, (counts, _) in zip(constraints, tallies, strict=True)
    ]
    classifiers += [
        by_name_in(counts) for each, (counts, _) in zip(constraints, tallies, strict=True) if each.key == HOSTNAME
    ]
    classes, points = answers(PerClass(raw_score, by_all(classifiers)), nodes)
    given = [each for each in points.values() if each is not None]
    most, least = max(given, default=0), min(given, default=0)
    scores = {each: TOP * (most + least - each) // most if most else TOP for each in given}
    return list(map({cls: 0 if each is None else scores[each] for cls, each in points.items()}.__getitem__, classes))


def _tally(
    constraint: spread.Constraint, needed: set[str], ranked: Sequence[NodeInfo], state: ClusterState
) -> tuple[dict[str, int], int]:
    """The count of pods in each domain or, for host names, on each node; and the number of domains that are ranked."""
    key, per_node = constraint.key, constraint.per_node(state.pod_counts)
    if key == HOSTNAME:
        return {} if ranked and ranked[0].is_from_extender else per_node, len(ranked)
    per_domain: Counter[str] = Counter()
    for name, count in per_node.items():
        node = state.node_states.get(name)
        if node and needed <= node.labels.keys() and constraint.includes(node):
            per_domain[node.labels.get(key, "")] += count
    return per_domain, len({value or "" for value in set(by_label(key)(ranked))})
