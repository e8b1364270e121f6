"""The enabled plugins with their arguments, which a pod chooses by `schedulerName`. As `pkg/scheduler/profile`."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import TypeAlias, TypeVar

from fakecluster.scheduler.framework import Args, Plugin
from schedcore.predicates.verdict import Predicate
from schedcore.priorities.score import Ranking

PluginSet: TypeAlias = dict[str, int]
"""The names of the plugins at one extension point, in order, each with its weight."""
_Args = TypeVar("_Args", bound=Args)


class Profile:
    def __init__(
        self,
        registry: Mapping[str, Plugin],
        enabled: Mapping[str, PluginSet],
        args: Iterable[Args] = (),
        percentage_of_nodes_to_score: int = 0,
    ) -> None:
        self.registry = registry
        self.enabled = enabled
        self.percentage_of_nodes_to_score = percentage_of_nodes_to_score
        self._args = {type(each): each for each in args}
        at = {point: [registry[name] for name in names] for point, names in enabled.items()}

        self.pre_enqueue = [each.pre_enqueue for each in at["preEnqueue"] if each.pre_enqueue]
        self.queue_sort = next(each.queue_sort for each in at["queueSort"] if each.queue_sort)
        self.pre_filters = {each.name: each.pre_filter for each in at["preFilter"] if each.pre_filter}
        self.filters: dict[str, Predicate] = {
            each.name: partial(each.filter, **self.args(each.args).for_filter())
            for each in at["preFilter"] + at["filter"]
            if each.filter
        }
        """In the order in which they are prepared."""
        self.post_filters = [each.post_filter for each in at["postFilter"] if each.post_filter]
        self.scores: dict[str, tuple[Ranking, int]] = {
            each.name: (partial(each.score, **self.args(each.args).for_score()), enabled["score"][each.name])
            for each in at["score"]
            if each.score
        }
        self.reserve = [each.reserve for each in at["reserve"] if each.reserve]
        self.pre_bind = [each.pre_bind for each in at["preBind"] if each.pre_bind]
        self.bind = next(each.bind for each in at["bind"] if each.bind)

    def args(self, kind: type[_Args]) -> _Args:
        """Those that the configuration gives, or else the defaults."""
        given = self._args.get(kind)
        return given if isinstance(given, kind) else kind()

    def runs(self, plugin: str, point: str) -> bool:
        return plugin in self.enabled[point]
