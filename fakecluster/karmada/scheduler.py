"""Divides the replicas of a binding, and reassigns those that were taken away. As Karmada's `pkg/scheduler`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Annotated

import msgspec

from fakecluster.karmada import division
from fakecluster.karmada.placement import placement_text, read_placement
from fakecluster.runtime.controller import Context, Controller, Watch, itself, until_next
from fakecluster.runtime.edits import save, with_annotations, with_condition, with_fields
from schedcore.descheduler.eligibility import APPLIED_PLACEMENT
from schedcore.descheduler.shares import shares_of
from schedcore.estimator.unschedulable import EstimateError, Estimator
from schedcore.estimator.wire import Demand
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, dig, is_deleting, key_of, labels_of, name_of, reference_to
from schedcore.model.resources import CLUSTERS, HOSTS, NETWORKS, NODES, PODS, RESOURCE_BINDINGS

REFUSAL_SECONDS = 3600
"""How long a member that gave replicas back is offered no more, unless its nodes or its inventory change."""
_NAMES = (None, "", pods.DEFAULT_SCHEDULER)


class _Spec(msgspec.Struct, rename="camel"):
    replicas: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0
    replica_requirements: Obj = {}


class Scheduler(Controller):
    component = program = "karmada-scheduler"

    def __init__(self, hub: Context) -> None:
        super().__init__(hub)
        self._estimators: dict[str, Estimator] = {}
        self._refusals: dict[Key, dict[str, float]] = {}
        """For a binding, until when each member is passed over. An estimate cannot see why its pods were stuck."""
        self._short: dict[Key, None] = {}

    def watches(self) -> Iterable[Watch]:
        def all_bindings(old: Obj | None, new: Obj | None) -> list[Key]:
            return list(map(key_of, self.lister.all(RESOURCE_BINDINGS)))

        return (
            Watch(RESOURCE_BINDINGS, self._note_refusals),
            itself(RESOURCE_BINDINGS),
            Watch(CLUSTERS, all_bindings),
        )

    def add_member(self, name: str, member: Context) -> Iterator[Watch]:
        """Gives the changes in the member that could end a shortfall."""
        self._estimators[name] = Estimator(member.lister, name)
        yield Watch(PODS, self._on_pod, member.lister)
        for resource in (NODES, HOSTS, NETWORKS):
            yield Watch(resource, partial(self._on_supply, name), member.lister)

    async def reconcile(self, key: Key) -> float | None:
        self._short.pop(key, None)
        binding = self.lister.get(RESOURCE_BINDINGS, key)
        if binding is None or is_deleting(binding) or dig(binding, "spec", "schedulerName") not in _NAMES:
            self._refusals.pop(key, None)
            return None
        try:
            counts, failure = self._decide(binding)
        except (ValueError, EstimateError) as error:
            await self._report(binding, str(error))
            return None
        if failure:
            self._short[key] = None
        decided = with_annotations(_assigned(binding, counts), {APPLIED_PLACEMENT: placement_text(binding)})
        await self._report(await save(self.api, RESOURCE_BINDINGS, binding, decided), failure)
        return until_next(self.clock.now(), self._refusals.get(key, {}).values()) if failure else None

    def _decide(self, binding: Obj) -> tuple[Mapping[str, int], str]:
        """The count for each cluster, and why that falls short if it does."""
        placement, spec = read_placement(placement_text(binding)), msgspec.convert(binding.get("spec"), _Spec)
        uid = str(dig(binding, "spec", "resource", "uid") or "")
        members = (each for each in self.lister.all(CLUSTERS) if name_of(each) in self._estimators)
        clusters = {name_of(each): each for each in members if placement.cluster_affinity.admits(each)}
        if placement.strategy == "duplicated" and clusters:
            return dict.fromkeys(clusters, spec.replicas), ""
        weights = placement.static_weights(clusters.values()) if placement.strategy == "static" else None
        if not clusters or (weights and not any(weights.values())):
            return {}, "no cluster fits the placement"
        if weights:
            return division.split(spec.replicas, weights, uid), ""
        kept = {share.cluster: share.assigned for share in shares_of(binding) if share.cluster in clusters}
        need = spec.replicas - sum(kept.values())
        if need <= 0:
            return division.split(spec.replicas, kept, uid) if need else kept, ""
        refusals, now = self._refusals.get(key_of(binding), {}), self.clock.now()
        available = {
            name: self._estimators[name].available_replicas(Demand(name, spec.replica_requirements))
            for name in clusters
            if refusals.get(name, now) <= now
        }
        try:
            return division.scale_up(kept, need, available, placement.strategy == "aggregated", uid), ""
        except division.Shortfall as shortfall:
            return kept, f"failed to scale up: {shortfall}"

    async def _report(self, binding: Obj, failure: str) -> None:
        reason, message = (
            ("Unschedulable", failure) if failure else ("Success", "Binding has been scheduled successfully.")
        )
        reported = with_condition(binding, "Scheduled", not failure, self.clock.now(), reason=reason, message=message)
        if await save(self.api, RESOURCE_BINDINGS, binding, reported, "status") is not binding and failure:
            await self.recorder.warning(reference_to(binding), "ScheduleBindingFailed", failure)

    def _note_refusals(self, old: Obj | None, new: Obj | None) -> list[Key]:
        """A count that fell while the total stayed was lowered by a descheduler."""
        if old and new and dig(old, "spec", "replicas") == dig(new, "spec", "replicas"):
            before, after = _counts(old), _counts(new)
            if not after - before and after.total() != dig(new, "spec", "replicas"):
                until = self.clock.now() + REFUSAL_SECONDS
                lowered = (name for name in after if after[name] < before[name])
                self._refusals.setdefault(key_of(new), {}).update(dict.fromkeys(lowered, until))
        return []

    def _on_supply(self, member: str, old: Obj | None, new: Obj | None) -> list[Key]:
        if new is None or (old and _supply(old) == _supply(new)):
            return []
        for refusals in self._refusals.values():
            refusals.pop(member, None)
        return list(self._short)

    def _on_pod(self, old: Obj | None, new: Obj | None) -> list[Key]:
        return list(self._short) if old and pods.node_of(old) and (new is None or pods.is_finished(new)) else []


def _supply(obj: Obj) -> object:
    return obj.get("spec"), labels_of(obj), dig(obj, "status", "allocatable")


def _counts(binding: Obj) -> Counter[str]:
    try:
        return Counter({share.cluster: share.assigned for share in shares_of(binding)})
    except ValueError:
        return Counter()


def _assigned(binding: Obj, counts: Mapping[str, int]) -> Obj:
    if counts == {share.cluster: share.assigned for share in shares_of(binding)}:
        return binding
    targets = [{"name": name} | ({"replicas": count} if count else {}) for name, count in sorted(counts.items())]
    return with_fields(binding, "spec", clusters=targets or None)
