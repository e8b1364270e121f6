"""Follows the affinity and anti-affinity between pods. As `plugins/interpodaffinity`."""

from typing import Any

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, SCORING, Args, Percent, Plugin
from schedcore.model import affinity
from schedcore.model.objects import Obj
from schedcore.model.resources import NAMESPACES
from schedcore.model.selectors import Selector
from schedcore.predicates.pod_affinity import prepare
from schedcore.priorities.pod_affinity import rank


class InterPodAffinityArgs(Args, frozen=True):
    hard_pod_affinity_weight: Percent = 1
    ignore_preferred_terms_of_existing_pods: bool = False

    def for_score(self) -> dict[str, Any]:
        return {
            "required_weight": self.hard_pod_affinity_weight,
            "only_with_preferences": self.ignore_preferred_terms_of_existing_pods,
        }


def _required_nearby(pod: Obj) -> list[Selector]:
    return [term.selector for term in affinity.terms_of(pod).required]


PLUGIN = Plugin(
    "InterPodAffinity",
    (*FILTERING, *SCORING),
    weight=2,
    args=InterPodAffinityArgs,
    filter=prepare,
    score=rank,
    events=(ROOM_FREED, NAMESPACES),
    awaited_pods=_required_nearby,
)
