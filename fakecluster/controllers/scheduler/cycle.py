"""One scheduling cycle: filter the nodes, and score those that are left. It changes nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from fakecluster.controllers.scheduler.extenders import ExtenderClient, ExtenderError
from fakecluster.controllers.scheduler.filters import Filters, Refusal
from fakecluster.controllers.scheduler.profile import Profile
from schedcore.extender.messages import MAX_SCORE
from schedcore.model.nodes import NodeState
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

    async def feasible(self, candidates: Iterable[NodeState], enough: int | None = None) -> list[NodeState]:
        """The nodes that take the pod. The search ends when `enough` pass the filters. Raises ExtenderError."""
        nodes = []
        for node in candidates:
            if refusal := self.filters.judge(node):
                self.refusals[node.name] = refusal
            else:
                nodes.append(node)
                if len(nodes) == enough:
                    break
        for extender in self.extenders:
            if nodes and extender.config.filter_verb:
                with extender.excused():
                    nodes, verdicts = await extender.filter(self.pod, nodes)
                    self.refusals |= {name: Refusal(extender.name, verdict) for name, verdict in verdicts.items()}
        return nodes

    async def scores(self, nodes: Sequence[NodeState]) -> dict[str, list[int]]:
        """For each plugin and extender that has an opinion, the weighted score of each node."""
        columns = {
            name: [weight * score for score in scores]
            for name, (rank, weight) in self.profile.rankings.items()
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

    async def best(self, nodes: Sequence[NodeState]) -> list[str]:
        """The names of the nodes with the highest total. A single node is not scored."""
        columns = await self.scores(nodes) if len(nodes) > 1 else {}
        totals = [sum(row) for row in zip(*columns.values(), strict=True)] or [0] * len(nodes)
        highest = max(totals)
        return [node.name for node, total in zip(nodes, totals, strict=True) if total == highest]

    def summary(self) -> str:
        """Why no node took the pod."""
        if self.filters.for_all:
            return unavailable(self.node_count, self.filters.for_all.verdict.reason)
        reasons = (reason for refusal in self.refusals.values() for reason in refusal.verdict.reasons)
        return unavailable(self.node_count, histogram(reasons))


def unavailable(node_count: int, reasons: str) -> str:
    return f"0/{node_count} nodes are available:{f' {reasons}.' if reasons else ''}"


def histogram(reasons: Iterable[str]) -> str:
    return ", ".join(sorted(f"{count} {reason}" for reason, count in Counter(reasons).items()))
