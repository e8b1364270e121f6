"""Chooses among the clusters that fit, by spread constraints. As Karmada's `pkg/scheduler/core/spreadconstraint`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from fakecluster.karmada.clusters import Cluster
from fakecluster.karmada.placement import Spread

_IN_USE_SCORE = 100
_PER_REPLICA = 1000
"""In a region's score, one replica outweighs any difference in the scores of its clusters."""


class Unmet(Exception):
    pass


class Candidate(NamedTuple):
    cluster: Cluster
    share: int | None
    """None if the binding does not list the cluster."""
    room: int

    @property
    def name(self) -> str:
        return self.cluster.name

    @property
    def score(self) -> int:
        return 0 if self.share is None else _IN_USE_SCORE

    @property
    def capacity(self) -> int:
        return self.room + (self.share or 0)

    @property
    def rank(self) -> tuple[int, int, str]:
        return -self.score, -self.capacity, self.name


class _Region(NamedTuple):
    name: str
    score: int
    candidates: list[Candidate]


def select(
    candidates: Sequence[Candidate], spread: Mapping[str, Spread], replicas: int, is_divided: bool
) -> list[Candidate]:
    """Raises Unmet. `spread` has the constraints by their field."""
    ranked = sorted(candidates, key=lambda each: each.rank)
    if "region" in spread:
        return _by_region(ranked, spread["region"], spread["cluster"], replicas, is_divided)
    return _by_cluster(ranked, spread["cluster"], replicas if is_divided else 0) if spread else ranked


def _by_cluster(ranked: list[Candidate], spread: Spread, need: int) -> list[Candidate]:
    """Takes the best. While they cannot hold the replicas, the last of them gives way to the largest of the others."""
    if len(ranked) < spread.min_groups:
        raise Unmet("the number of feasible clusters is less than spreadConstraint.MinGroups")
    chosen, others = ranked[: spread.max_groups], ranked[spread.max_groups :]
    for place in reversed(range(len(chosen))):
        if others and sum(each.capacity for each in chosen) < need:
            largest = max(range(len(others)), key=lambda index: others[index].capacity)
            if others[largest].capacity > chosen[place].capacity:
                chosen[place], others[largest] = others[largest], chosen[place]
    if not chosen or sum(each.capacity for each in chosen) < need:
        raise Unmet(f"no enough resource when selecting {len(chosen)} clusters")
    return chosen


def _by_region(
    ranked: list[Candidate], by_region: Spread, by_cluster: Spread, replicas: int, is_divided: bool
) -> list[Candidate]:
    """Takes the best cluster of each chosen region, and then the best of their other clusters."""
    grouped: dict[str, list[Candidate]] = {}
    for candidate in ranked:
        grouped.setdefault(candidate.cluster.spec.region, []).append(candidate)
    if len(grouped) < by_region.min_groups:
        raise Unmet("the number of feasible region is less than spreadConstraint.MinGroups")

    def score(candidates: list[Candidate]) -> int:
        if not is_divided:
            return _duplicated_score(candidates, replicas)
        part = -(-replicas // max(by_region.min_groups, 1))
        return _divided_score(candidates, part, max(by_region.min_groups, by_cluster.min_groups))

    regions = [_Region(name, score(candidates), candidates) for name, candidates in grouped.items()]
    best = _best_regions(regions, by_region, by_cluster.min_groups)
    others = sorted((each for region in best for each in region.candidates[1:]), key=lambda each: each.rank)
    return [region.candidates[0] for region in best] + others[: max(by_cluster.max_groups - len(best), 0)]


def _duplicated_score(candidates: list[Candidate], replicas: int) -> int:
    scores = [each.score for each in candidates if each.capacity >= replicas]
    return len(scores) * _PER_REPLICA + sum(scores) // len(scores) if scores else 0


def _divided_score(candidates: list[Candidate], part: int, fewest: int) -> int:
    """How much of its part of the replicas the region can hold, and then how good the clusters are that it takes."""
    totals = list(accumulate(each.capacity for each in candidates))
    count = next((n for n, total in enumerate(totals, 1) if n >= fewest and total >= part), len(totals))
    return min(totals[count - 1], part) * _PER_REPLICA + sum(each.score for each in candidates[:count]) // count


def _best_regions(regions: list[_Region], spread: Spread, fewest_clusters: int) -> list[_Region]:
    def size(group: Sequence[_Region]) -> int:
        return sum(len(each.candidates) for each in group)

    def sufficient(group: list[_Region], rest: list[_Region]) -> Iterator[list[_Region]]:
        if spread.min_groups <= len(group) and size(group) >= fewest_clusters:
            yield sorted(group, key=lambda each: (-each.score, each.name))
        elif len(group) < spread.max_groups:
            for index, region in enumerate(rest):
                yield from sufficient([*group, region], rest[index + 1 :])

    groups = list(sufficient([], sorted(regions, key=lambda each: (len(each.candidates), -each.score, each.name))))
    if not groups:
        raise Unmet("the number of clusters is less than the cluster spreadConstraint.MinGroups")
    best, *others = sorted(groups, key=lambda group: (-sum(each.score for each in group), -size(group)))
    for group in others:  # Where its better regions would do alone, the others are left out.
        if group == best[: len(group)]:
            best = group
    return best
