"""Asks the postFilter plugins about a pod that fits nowhere, and words the outcome. It changes nothing."""

import random
from typing import NamedTuple

from fakecluster.scheduler.cycle import Cycle
from fakecluster.scheduler.framework import NoCandidate
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.preemption import Candidate


class PostFilterResult(NamedTuple):
    message: str
    """The text of the FailedScheduling event."""
    nominated_node: str
    candidate: Candidate | None = None


async def run_post_filters(cycle: Cycle, lister: Lister, rng: random.Random) -> PostFilterResult:
    if not cycle.node_count:
        return PostFilterResult("no nodes available to schedule pods", "")
    summary, nominated = cycle.summary(), pods.nominated_node(cycle.pod)
    failures, keeps_nomination = [], True
    for post_filter in cycle.profile.post_filters:
        try:
            candidate = await post_filter(cycle, lister, rng)
        except NoCandidate as failure:
            if failure.is_error:
                return PostFilterResult(f"{summary} {failure}", nominated)
            failures.append(str(failure))
            keeps_nomination = keeps_nomination and failure.keeps_nomination
        else:
            return PostFilterResult(summary, candidate.node, candidate)
    if not failures:
        return PostFilterResult(summary, "")
    return PostFilterResult(f"{summary} {', '.join(failures)}", nominated if keeps_nomination else "")
