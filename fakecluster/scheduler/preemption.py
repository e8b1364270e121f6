"""What follows when no node takes a pod: the search for victims, and the words for its outcome. It changes nothing."""

import random
from collections import Counter
from itertools import compress
from typing import NamedTuple

from fakecluster.scheduler.cycle import Cycle, histogram, unavailable
from fakecluster.scheduler.extenders import ExtenderError
from schedcore.cache.node_info import NodeInfo
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.predicates.verdict import Outcome
from schedcore.preemption import Candidate, cheapest, make_room

_NO_VICTIMS = "No preemption victims found for incoming pod"
_NO_HELP = "Preemption is not helpful for scheduling"


class PostFilterResult(NamedTuple):
    message: str
    """The text of the FailedScheduling event."""
    nominee: str
    """What the pod's `nominatedNodeName` becomes."""
    candidate: Candidate | None = None


class _NoCandidate(Exception):
    def __init__(self, why: str, *, keeps_nomination: bool = True, is_error: bool = False) -> None:
        super().__init__(why)
        self.keeps_nomination = keeps_nomination
        self.is_error = is_error


async def after_refusal(cycle: Cycle, view: Lister, rng: random.Random) -> PostFilterResult:
    if not cycle.node_count:
        return PostFilterResult("no nodes available to schedule pods", "")
    summary, nominee = cycle.summary(), pods.nominated_node(cycle.pod)
    notes = []
    for plugin in cycle.profile.lineups["postFilter"]:
        if plugin == "DynamicResources":
            if cycle.filters.for_all or not cycle.profile.runs(plugin, "preFilter"):
                # 1.34 lets this internal error through; test_claims_that_cannot_be_bound shows it.
                return PostFilterResult(f"{summary} not found", pods.nominated_node(cycle.pod))
            notes.append("no new claims to deallocate")
            continue
        try:
            candidate = await _choose(cycle, view, rng)
        except _NoCandidate as failure:
            if failure.is_error:
                return PostFilterResult(f"{summary} preemption: {failure}", nominee)
            notes.append(f"preemption: {failure}")
            nominee = nominee if failure.keeps_nomination else ""
        else:
            return PostFilterResult(summary, candidate.node, candidate)
    return PostFilterResult(f"{summary} {', '.join(notes)}", nominee) if notes else PostFilterResult(summary, "")


async def _choose(cycle: Cycle, view: Lister, rng: random.Random) -> Candidate:
    if cycle.pod["spec"].get("preemptionPolicy") == "Never":
        raise _NoCandidate("not eligible due to preemptionPolicy=Never.")
    nodes, priority = cycle.state.node_states, pods.priority_of(cycle.pod)
    unfit = {refusal for refusal in cycle.refusal_counts if refusal.verdict.outcome is Outcome.UNFIT}
    curable = list(
        filter(nodes.__contains__, compress(cycle.refusals, map(unfit.__contains__, cycle.refusals.values())))
    )
    promised = pods.nominated_node(cycle.pod)
    if (
        promised
        and promised in curable
        and any(resident.preempted for resident in nodes[promised].load.below(priority))
    ):
        raise _NoCandidate("not eligible due to a terminating pod on the nominated node.")
    candidates = _search(cycle, cycle.state.named_nodes(curable), rng)
    try:
        for extender in cycle.extenders:
            if candidates and extender.config.preempt_verb:
                with extender.excused():
                    candidates = await extender.preempt(cycle.pod, candidates, cycle.state, view)
    except ExtenderError as error:
        raise _NoCandidate(str(error), is_error=True) from None
    if not candidates:
        raise _NoCandidate("no candidate node for preemption")
    return rng.choice(cheapest(candidates))


def _search(cycle: Cycle, curable: list[NodeInfo], rng: random.Random) -> list[Candidate]:
    """At least one candidate, or else it raises _NoCandidate."""
    enough = cycle.profile.preemption.enough(len(curable))
    start = rng.randrange(len(curable)) if enough < len(curable) else 0
    priority = pods.priority_of(cycle.pod)
    candidates: list[Candidate] = []
    reasons = Counter({_NO_HELP: cycle.node_count - len(curable)})
    if all(level >= priority for level in cycle.state.census.priorities):
        reasons[_NO_VICTIMS], curable = len(curable), []
    errors = []
    has_harmless = False
    for node in curable[start:] + curable[:start]:
        if not (lesser := node.load.below(priority)):
            reasons[_NO_VICTIMS] += 1
        elif not isinstance(found := make_room(node, lesser, cycle.filters.judge, cycle.state), Candidate):
            reasons.update(found.verdict.reasons)
        elif not found.victims:  # Only an extender refused the node, and its filter is not asked again.
            errors.append(f'expected at least one victim pod on node "{node.name}"')
        else:
            candidates.append(found)
            has_harmless = has_harmless or not found.violations
            if has_harmless and len(candidates) >= enough:
                break
    if candidates:
        return candidates
    if errors:
        raise _NoCandidate(errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]", is_error=True)
    raise _NoCandidate(unavailable(cycle.node_count, histogram(reasons)), keeps_nomination=False)
