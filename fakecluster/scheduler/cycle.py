"""One scheduling cycle: filter the nodes, and score those that are left. As `schedulePod`.

It changes nothing, so `explain` can run it too.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress
from operator import add

from fakecluster.scheduler.extenders import ExtenderClient, ExtenderError
from fakecluster.scheduler.filters import Filters, Refusal
from fakecluster.scheduler.profile import Profile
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

    async def feasible(self, passing: Sequence[NodeInfo]) -> list[NodeInfo]:
        """Of the nodes that pass the filters, those that the extenders take too. Raises ExtenderError."""
        nodes = list(passing)
        for extender in self.extenders:
            if nodes and extender.config.filter_verb:
                with extender.ignoring_errors():
                    nodes, verdicts = await extender.filter(self.pod, nodes)
                    self.refusals |= {name: Refusal(extender.name, verdict) for name, verdict in verdicts.items()}
        return nodes

    async def scores(self, nodes: Sequence[NodeInfo]) -> dict[str, list[int]]:
        """For each plugin and extender that has an opinion, the weighted score of each node."""
        columns = {
            name: scores if weight == 1 else list(map(weight.__mul__, scores))
            for name, (rank, weight) in self.profile.scores.items()
            if (scores := rank(self.pod, self.state, nodes)) is not None
        }
        for extender in self.extenders:
            if extender.config.prioritize_verb:
                with suppress(ExtenderError):  # kube-scheduler does without scores that it cannot get.
                    given = await extender.prioritize(self.pod, nodes)
                    factor = extender.config.weight * TOP // MAX_SCORE
                    earlier = columns.get(extender.name, [0] * len(nodes))  # Several entries may have one URL.
                    columns[extender.name] = [
                        score + factor * given.get(node.name, 0) for node, score in zip(nodes, earlier, strict=True)
                    ]
        return columns

    async def best(self, nodes: Sequence[NodeInfo]) -> list[str]:
        """The names of the nodes with the highest total. A single node is not scored."""
        totals = [0] * len(nodes)
        for column in (await self.scores(nodes)).values() if len(nodes) > 1 else ():
            totals = list(map(add, totals, column)) if column.count(column[0]) < len(column) else totals
        return [node.name for node in compress(nodes, map(max(totals).__eq__, totals))]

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


def unavailable(node_count: int, reasons: str) -> str:
    return f"0/{node_count} nodes are available:{f' {reasons}.' if reasons else ''}"


def histogram(reasons: Counter[str]) -> str:
    return ", ".join(sorted(f"{count} {reason}" for reason, count in reasons.items() if count))
