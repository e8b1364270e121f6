"""Looks for pods of lower priority that could make room for one that fits nowhere. As `plugins/defaultpreemption`."""

import random
from collections import Counter
from itertools import compress
from typing import Annotated

from msgspec import Meta

from fakecluster.scheduler.cycle import Cycle, histogram, unavailable
from fakecluster.scheduler.extenders import ExtenderError
from fakecluster.scheduler.framework import Args, NoCandidate, Percent, Plugin
from schedcore.cache.node_info import NodeInfo
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.predicates.verdict import Outcome
from schedcore.preemption import Candidate, cheapest, make_room

_NO_VICTIMS = "No preemption victims found for incoming pod"
_NO_HELP = "Preemption is not helpful for scheduling"


class DefaultPreemptionArgs(Args, frozen=True):
    min_candidate_nodes_percentage: Percent = 10
    min_candidate_nodes_absolute: Annotated[int, Meta(ge=0)] = 100

    def __post_init__(self) -> None:
        if not self.min_candidate_nodes_percentage and not self.min_candidate_nodes_absolute:
            raise ValueError("minCandidateNodesPercentage and minCandidateNodesAbsolute cannot both be 0")

    def enough(self, node_count: int) -> int:
        """How many candidates to find before choosing one."""
        return max(node_count * self.min_candidate_nodes_percentage // 100, self.min_candidate_nodes_absolute)


class _NoCandidate(NoCandidate):
    def __str__(self) -> str:
        return f"preemption: {super().__str__()}"


async def _choose(cycle: Cycle, lister: Lister, rng: random.Random) -> Candidate:
    if cycle.pod["spec"].get("preemptionPolicy") == "Never":
        raise _NoCandidate("not eligible due to preemptionPolicy=Never.")
    nodes, priority = cycle.state.node_states, pods.priority_of(cycle.pod)
    unfit = {refusal for refusal in cycle.refusal_counts if refusal.verdict.outcome is Outcome.UNFIT}
    resolvable = list(
        filter(nodes.__contains__, compress(cycle.refusals, map(unfit.__contains__, cycle.refusals.values())))
    )
    nominated = pods.nominated_node(cycle.pod)
    if nominated and nominated in resolvable and any(pod.preempted for pod in nodes[nominated].usage.below(priority)):
        raise _NoCandidate("not eligible due to a terminating pod on the nominated node.")
    candidates = _search(cycle, cycle.state.named_nodes(resolvable), rng)
    try:
        for extender in cycle.extenders:
            if candidates and extender.config.preempt_verb:
                with extender.ignoring_errors():
                    candidates = await extender.preempt(cycle.pod, candidates, cycle.state, lister)
    except ExtenderError as error:
        raise _NoCandidate(str(error), is_error=True) from None
    if not candidates:
        raise _NoCandidate("no candidate node for preemption")
    return rng.choice(cheapest(candidates))


def _search(cycle: Cycle, resolvable: list[NodeInfo], rng: random.Random) -> list[Candidate]:
    """Tries the nodes until there are enough candidates. Raises _NoCandidate if there is none."""
    enough = cycle.profile.args(DefaultPreemptionArgs).enough(len(resolvable))
    start = rng.randrange(len(resolvable)) if enough < len(resolvable) else 0
    priority = pods.priority_of(cycle.pod)
    candidates: list[Candidate] = []
    reasons = Counter({_NO_HELP: cycle.node_count - len(resolvable)})
    if all(level >= priority for level in cycle.state.pod_counts.priorities):
        reasons[_NO_VICTIMS], resolvable = len(resolvable), []
    errors = []
    has_non_violating = False
    for node in resolvable[start:] + resolvable[:start]:
        if not (lower := node.usage.below(priority)):
            reasons[_NO_VICTIMS] += 1
        elif not isinstance(found := make_room(node, lower, cycle.filters.judge, cycle.state), Candidate):
            reasons.update(found.verdict.reasons)
        elif not found.victims:  # Only an extender refused the node, and its filter is not asked again.
            errors.append(f'expected at least one victim pod on node "{node.name}"')
        else:
            candidates.append(found)
            has_non_violating = has_non_violating or not found.violations
            if has_non_violating and len(candidates) >= enough:
                break
    if candidates:
        return candidates
    if errors:
        raise _NoCandidate(errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]", is_error=True)
    raise _NoCandidate(unavailable(cycle.node_count, histogram(reasons)), keeps_nomination=False)


PLUGIN = Plugin("DefaultPreemption", ("preEnqueue", "postFilter"), args=DefaultPreemptionArgs, post_filter=_choose)
