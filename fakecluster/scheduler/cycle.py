"""One scheduling cycle: filter the nodes, and score those that are left. As `schedulePod`.

It changes nothing, so `explain` can run it too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from operator import add, eq

from fakecluster.scheduler.extenders import ExtenderClient, ExtenderError
from fakecluster.scheduler.filters import Filters, Refusal
from fakecluster.scheduler.profile import Profile
from schedcore.cache import columns
from schedcore.cache.node_info import NodeInfo
from schedcore.extender.messages import MAX_SCORE
from schedcore.model.objects import Obj
from schedcore.priorities.score import TOP
from schedcore.state import ClusterState


class Cycle:
    def __init__(self, pod: Obj, state: ClusterState, profile: Profile, extenders: Iterable[ExtenderClient]) -> None:
        self.pod = pod
        self.state = state
        self.profile = profile
        self.extenders = [extender for extender in extenders if extender.is_interested(pod)]
        self.filters = Filters(pod, state, profile)
        self.node_count = len(state.nodes)
        self.refusals: dict[str, Refusal] = {}

    def passing(self, candidates: Sequence[NodeInfo]) -> Sequence[NodeInfo]:
        """The nodes that pass the profile's filters."""
        return self.filters.passing(candidates, self.refusals)

    async def feasible(self, passing: Sequence[NodeInfo]) -> Sequence[NodeInfo]:
        """Of the nodes that pass the filters, those that the extenders take too. Raises ExtenderError."""
        nodes = list(passing) if self.extenders else passing  # The state may change during a call.
        for extender in self.extenders:
            if nodes and extender.config.filter_verb:
                with extender.ignoring_errors():
                    nodes, verdicts = await extender.filter(self.pod, nodes)
                    self.refusals |= {name: Refusal(extender.name, verdict) for name, verdict in verdicts.items()}
        return nodes

    async def scores(self, nodes: Sequence[NodeInfo]) -> dict[str, list[int]]:
        """For each plugin and extender that has an opinion, the weighted score of each node."""
        weighted: dict[str, list[int]] = {}
        for name, weight, scores in await self._opinions(nodes):
            weighted[name] = _added(weighted.get(name), weight, scores)  # Several extenders may have one URL.
        return weighted

    async def best(self, nodes: Sequence[NodeInfo]) -> Sequence[NodeInfo]:
        """The nodes with the highest total. A single node is not scored."""
        totals = None
        for _, weight, scores in await self._opinions(nodes) if len(nodes) > 1 else ():
            if scores.count(scores[0]) < len(scores):
                totals = _added(totals, weight, scores)
        return columns.only(nodes, map(eq, totals, repeat(max(totals)))) if totals else nodes

    async def _opinions(self, nodes: Sequence[NodeInfo]) -> list[tuple[str, int, list[int]]]:
        """Each has a name, a weight, and the score of each node."""
        opinions = [
            (name, weight, scores)
            for name, (rank, weight) in self.profile.scores.items()
            if (scores := rank(self.pod, self.state, nodes)) is not None
        ]
        for extender in self.extenders:
            if extender.config.prioritize_verb:
                with suppress(ExtenderError):  # kube-scheduler does without scores that it cannot get.
                    given = await extender.prioritize(self.pod, nodes)
                    weight = extender.config.weight * TOP // MAX_SCORE
                    opinions.append((extender.name, weight, [given.get(node.name, 0) for node in nodes]))
        return opinions

    def summary(self) -> str:
        """Why no node took the pod."""
        if self.filters.for_all:
            return unavailable(self.node_count, self.filters.for_all.verdict.reason)
        reasons: Counter[str] = Counter()
        for refusal, count in self.refusal_counts.items():
            for reason in refusal.verdict.reasons:
                reasons[reason] += count
        return unavailable(self.node_count, histogram(reasons))

    @cached_property
    def refusal_counts(self) -> Counter[Refusal]:
        """How many nodes each refusal covers. Read it only once filtering is over, because it is cached."""
        return Counter(self.refusals.values())


def _added(totals: list[int] | None, weight: int, scores: list[int]) -> list[int]:
    weighted = scores if weight == 1 else [weight * score for score in scores]
    return list(map(add, totals, weighted)) if totals else weighted


def unavailable(node_count: int, reasons: str) -> str:
    return f"0/{node_count} nodes are available:{f' {reasons}.' if reasons else ''}"


def histogram(reasons: Counter[str]) -> str:
    return ", ".join(sorted(f"{count} {reason}" for reason, count in reasons.items() if count))
