"""Spreads pods over zones, nodes and other domains. As `plugins/podtopologyspread`."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from fakecluster.scheduler.framework import FILTERING, ROOM_FREED, SCORING, Args, Plugin, Strict
from schedcore.cache import spread
from schedcore.model import selectors
from schedcore.model.objects import Obj
from schedcore.model.selectors import Selector
from schedcore.predicates.topology_spread import prepare
from schedcore.priorities.topology_spread import rank

_Positive = Annotated[int, Meta(ge=1)]
_Policy = Literal["Honor", "Ignore"]


class _Constraint(Strict, frozen=True):
    max_skew: _Positive
    topology_key: Annotated[str, Meta(min_length=1)]
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    min_domains: _Positive = 1
    node_affinity_policy: _Policy = "Honor"
    node_taints_policy: _Policy = "Ignore"


class PodTopologySpreadArgs(Args, frozen=True):
    default_constraints: tuple[_Constraint, ...] = ()
    defaulting_type: Literal["System", "List"] = "System"

    def __post_init__(self) -> None:
        if self.default_constraints and self.defaulting_type == "System":
            raise ValueError("defaultConstraints need `defaultingType: List`")

    def for_filter(self) -> dict[str, Any]:
        return {"defaults": msgspec.to_builtins(self.default_constraints)} if self.defaulting_type == "List" else {}

    def for_score(self) -> dict[str, Any]:
        return self.for_filter()


def _spread_with(pod: Obj) -> list[Selector]:
    """With the default constraints, any pod might count."""
    return [selectors.label_selector(entry.get("labelSelector")) for entry in spread.stated_by(pod)] or [()]


PLUGIN = Plugin(
    "PodTopologySpread",
    (*FILTERING, *SCORING),
    weight=2,
    args=PodTopologySpreadArgs,
    filter=prepare,
    score=rank,
    events=(ROOM_FREED,),
    awaited_pods=_spread_with,
)
