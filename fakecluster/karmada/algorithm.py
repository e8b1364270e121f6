"""One attempt to schedule a binding: filter the clusters, select among them, and assign the replicas.

As Karmada's `pkg/scheduler/core` and `pkg/scheduler/framework/plugins`.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from fakecluster.karmada import division, spread
from fakecluster.karmada.bindings import Spec
from fakecluster.karmada.clusters import Cluster
from fakecluster.karmada.placement import Affinity, Placement
from fakecluster.karmada.spread import Candidate

NO_CLUSTER_FIT, UNSCHEDULABLE, SCHEDULER_ERROR = "NoClusterFit", "Unschedulable", "SchedulerError"


class Failure(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Attempt:
    spec: Spec
    placement: Placement
    clusters: Collection[Cluster]
    room: Callable[[Cluster], int]
    now: float
    is_fresh: bool
    """Whether the present shares are given up, as `rescheduleTriggeredAt` asks."""

    def schedule(self, in_use: str) -> tuple[str, Mapping[str, int]]:
        """The first affinity that works, from the one in use on, and each cluster's share. Raises Failure."""
        names = list(affinities := self.placement.affinities)
        failures = []
        for name in names[names.index(in_use) if in_use in names and not self.is_fresh else 0 :]:
            try:
                return name, self._assign(self._select(self._filter(affinities[name])))
            except Failure as failure:
                failures.append(failure)
        raise failures[0]

    def _filter(self, affinity: Affinity) -> list[Cluster]:
        objections = {each.name: self._objection(each, affinity) for each in self.clusters if not each.is_leaving}
        if fitting := [each for each in self.clusters if objections.get(each.name) == ""]:
            return fitting
        reasons = ", ".join(sorted(f"{count} {text}" for text, count in Counter(objections.values()).items()))
        raise Failure(
            NO_CLUSTER_FIT, f"0/{len(self.clusters)} clusters are available: {reasons or 'no cluster exists'}."
        )

    def _objection(self, cluster: Cluster, affinity: Affinity) -> str:
        if not affinity.admits(cluster):
            return "cluster(s) did not match the placement cluster affinity constraint"
        if cluster.name in self.spec.evictions:
            return "cluster(s) is in the process of eviction"
        if not cluster.spec.region and any(c.spread_by_field == "region" for c in self.placement.spread_constraints):
            return "cluster(s) did not have region property"
        if cluster.name in self.spec.shares:
            return ""
        if not cluster.serves(self.spec.resource.api_version, self.spec.resource.kind):
            return "cluster(s) did not have the API resource"
        # Karmada would choose a cluster whose toleration has run out, and evict from it again, without end.
        untolerated = (each for each in cluster.spec.taints if self.placement.tolerates_until(each) <= self.now)
        return next((f"cluster(s) had untolerated taint {{{taint}}}" for taint in untolerated), "")

    def _select(self, clusters: list[Cluster]) -> list[Candidate]:
        shares, replicas, strategy = self.spec.shares, self.spec.replicas, self.placement.strategy
        is_short = self.is_fresh or sum(shares.get(each.name, 0) for each in clusters) < replicas
        needs_room = replicas and (self.placement.spread or (is_short and strategy in ("dynamic", "aggregated")))
        candidates = [Candidate(each, shares.get(each.name), self.room(each) if needs_room else 0) for each in clusters]
        try:
            return spread.select(candidates, self.placement.spread, replicas, strategy != "duplicated")
        except spread.Unmet as unmet:
            raise Failure(SCHEDULER_ERROR, f"failed to select clusters: {unmet}") from None

    def _assign(self, selected: list[Candidate]) -> Mapping[str, int]:
        replicas, uid, names = self.spec.replicas, self.spec.resource.uid, [each.name for each in selected]
        if not self.spec.is_workload:
            return dict.fromkeys(names, 0)
        if self.placement.strategy == "duplicated":
            return dict.fromkeys(names, replicas) if replicas else {}
        if self.placement.strategy == "static":
            return division.split(replicas, self.placement.static_weights(each.cluster for each in selected), uid)
        aggregated = self.placement.strategy == "aggregated"
        kept = Counter({name: share for name, share in self.spec.shares.items() if share and name in names})
        try:
            if self.is_fresh:
                return division.divide_anew(replicas, {each.name: each.capacity for each in selected}, aggregated, uid)
            if kept.total() > replicas:
                return division.divide_anew(replicas, kept, aggregated, uid)
            room = {each.name: each.room for each in selected}
            return division.scale_up(kept, replicas - kept.total(), room, aggregated, uid)
        except division.Shortfall as shortfall:
            step = "do fresh scale" if self.is_fresh else "scale up"
            raise Failure(UNSCHEDULABLE, f"failed to {step}: {shortfall}") from None
