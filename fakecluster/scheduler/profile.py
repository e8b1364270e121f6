"""One way of scheduling, which pods choose by `schedulerName`."""

from collections.abc import Mapping
from functools import partial
from typing import TypeVar

from fakecluster.scheduler.arguments import Arguments, Preemption, VolumeBinding
from fakecluster.scheduler.plugins import Lineup
from schedcore.predicates.registry import FILTERS
from schedcore.predicates.verdict import Predicate
from schedcore.priorities.registry import SCORES
from schedcore.priorities.score import Ranking

_Arguments = TypeVar("_Arguments", bound=Arguments)


class Profile:
    def __init__(self, lineups: Mapping[str, Lineup], arguments: Mapping[str, Arguments], sample_percent: int) -> None:
        self.lineups = lineups
        self.sample_percent = sample_percent
        self.preemption = _given(arguments, "DefaultPreemption", Preemption)
        self.volume_seconds = _given(arguments, "VolumeBinding", VolumeBinding).bind_timeout_seconds
        self.predicates: dict[str, Predicate] = {
            name: partial(FILTERS[name], **_given(arguments, name, Arguments).for_filter())
            for name in lineups["preFilter"] | lineups["filter"]
            if name in FILTERS
        }
        """In the order in which they are prepared."""
        self.rankings: dict[str, tuple[Ranking, int]] = {
            name: (partial(SCORES[name], **_given(arguments, name, Arguments).for_score()), weight)
            for name, weight in lineups["score"].items()
            if name in SCORES
        }

    def runs(self, plugin: str, point: str) -> bool:
        return plugin in self.lineups[point]


def _given(arguments: Mapping[str, Arguments], plugin: str, form: type[_Arguments]) -> _Arguments:
    given = arguments.get(plugin)
    return given if isinstance(given, form) else form()
