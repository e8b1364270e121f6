"""Prefer the node whose domains hold the fewest of the pods that this one is spread with."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from schedcore.model import spread
from schedcore.model.nodes import HOSTNAME, NodeState
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState


def rank(
    pod: Obj, state: ClusterState, nodes: Sequence[NodeState], *, defaults: Sequence[Obj] = spread.SYSTEM_DEFAULTS
) -> list[int] | None:
    constraints = spread.constraints_of(pod, spread.SOFT, defaults, state.siblings)
    if not constraints:
        return None
    # The system's defaults have to work in a cluster without zones. Any others pass over a node that lacks a label.
    lenient = defaults is spread.SYSTEM_DEFAULTS and not spread.stated_by(pod)
    needed = set() if lenient else {constraint.key for constraint in constraints}
    ranked = [node for node in nodes if needed <= node.labels.keys()]
    crowding = [0.0] * len(ranked)
    for constraint in constraints:
        count_at, domains = _tally(constraint, needed, ranked, state)
        weight = math.log(domains + 2)  # A pod matters more where there are many domains to choose from.
        for index, node in enumerate(ranked):
            if constraint.key in node.labels:
                crowding[index] += count_at(node) * weight + (constraint.max_skew - 1)
    points = {node.name: math.floor(each + 0.5) for node, each in zip(ranked, crowding, strict=True)}
    most, least = max(points.values(), default=0), min(points.values(), default=0)
    scores = {name: TOP * (most + least - each) // most if most else TOP for name, each in points.items()}
    return [scores.get(node.name, 0) for node in nodes]


def _tally(
    constraint: spread.Constraint, needed: set[str], ranked: Sequence[NodeState], state: ClusterState
) -> tuple[Callable[[NodeState], int], int]:
    """The count of pods in a node's domain, and the number of domains among the ranked nodes."""
    key, per_node = constraint.key, constraint.per_node(state.census)
    if key == HOSTNAME:
        return lambda node: per_node.get(node.name, 0), len(ranked)
    per_domain: Counter[str] = Counter()
    for name, count in per_node.items():
        node = state.node_states.get(name)
        if node and needed <= node.labels.keys() and constraint.includes(node):
            per_domain[node.labels.get(key, "")] += count
    return lambda node: per_domain.get(node.labels[key], 0), len({node.labels.get(key, "") for node in ranked})
