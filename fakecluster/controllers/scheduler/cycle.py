"""One scheduling cycle: filter the nodes, score them, and choose one."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from fakecluster.controllers.scheduler.extenders import ExtenderClient, ExtenderError
from schedcore.extender.messages import MAX_SCORE
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj
from schedcore.predicates import registry
from schedcore.predicates.verdict import Verdict, all_of
from schedcore.priorities import least_allocated
from schedcore.priorities.score import mean
from schedcore.state import ClusterState

_FILTERS = registry.select(["cordon", "taints", "node-affinity", "resources", "volume-binding"])
_TOP_SCORE = 100


class NoFit(Exception):
    """No node takes the pod."""

    def __init__(self, node_count: int, refusals: dict[str, Verdict], for_all: str = "") -> None:
        self.node_count = node_count
        self.refusals = refusals
        self.before_filtering = bool(for_all)
        reasons = for_all or histogram(reason for verdict in refusals.values() for reason in verdict.reasons)
        super().__init__(f"0/{node_count} nodes are available:{f' {reasons}.' if reasons else ''}")


def histogram(reasons: Iterable[str]) -> str:
    return ", ".join(sorted(f"{count} {reason}" for reason, count in Counter(reasons).items()))


async def choose_node(pod: Obj, state: ClusterState, extenders: Sequence[ExtenderClient], rng: random.Random) -> str:
    """Raises NoFit or ExtenderError."""
    nodes = await _feasible(pod, state, extenders)
    if len(nodes) == 1:
        return nodes[0].name
    own_score = mean([least_allocated.prepare], pod, state, _TOP_SCORE)
    totals = {node.name: own_score(node) for node in nodes}
    for extender in extenders:
        if extender.config.prioritize_verb:
            with suppress(ExtenderError):  # kube-scheduler does without scores that it cannot get.
                scores = await extender.prioritize(pod, nodes)
                for name in totals:
                    totals[name] += scores.get(name, 0) * extender.config.weight * _TOP_SCORE // MAX_SCORE
    best = max(totals.values())
    return rng.choice([name for name, total in totals.items() if total == best])


async def _feasible(pod: Obj, state: ClusterState, extenders: Sequence[ExtenderClient]) -> list[NodeState]:
    candidates = [state.node(name) for name in state.nodes]
    prepared = [predicate(pod, state) for predicate in _FILTERS]
    for step in prepared:
        if isinstance(step, Verdict) and not step.fits:
            raise NoFit(len(candidates), {}, for_all=step.reason)
    check = all_of(prepared)
    refusals = {node.name: verdict for node in candidates if not (verdict := check(node)).fits}
    nodes = [node for node in candidates if node.name not in refusals]
    for extender in extenders:
        if nodes and extender.config.filter_verb:
            try:
                nodes, explained = await extender.filter(pod, nodes)
                refusals |= explained
            except ExtenderError:
                if not extender.config.ignorable:
                    raise
    if not nodes:
        raise NoFit(len(candidates), refusals)
    return nodes
