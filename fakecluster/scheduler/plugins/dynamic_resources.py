"""Resource claims are not modelled, so this only adds its words to a refusal. As `plugins/dynamicresources`."""

import random

from fakecluster.scheduler.cycle import Cycle
from fakecluster.scheduler.framework import FILTERING, Args, NoCandidate, Plugin
from schedcore.kube.lister import Lister
from schedcore.model.times import parse_duration
from schedcore.preemption import Candidate


class DynamicResourcesArgs(Args, frozen=True):
    filter_timeout: str = "10s"
    """It concerns only pods with resource claims, which are refused."""

    def __post_init__(self) -> None:
        parse_duration(self.filter_timeout)


async def _deallocate(cycle: Cycle, lister: Lister, rng: random.Random) -> Candidate:
    if cycle.filters.for_all or not cycle.profile.runs(PLUGIN.name, "preFilter"):
        # Its preFilter has not run. 1.34 lets this internal error through; test_claims_that_cannot_be_bound shows it.
        raise NoCandidate("not found", is_error=True)
    raise NoCandidate("no new claims to deallocate")


PLUGIN = Plugin(
    "DynamicResources",
    ("preEnqueue", *FILTERING, "postFilter", "reserve", "preBind"),
    args=DynamicResourcesArgs,
    post_filter=_deallocate,
)
