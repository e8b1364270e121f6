"""Decides when a binding is scheduled, and writes the outcome. As Karmada's `pkg/scheduler`."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from fakecluster.karmada.algorithm import NO_CLUSTER_FIT, SCHEDULER_ERROR, Attempt, Failure
from fakecluster.karmada.bindings import (
    Spec,
    Status,
    is_released,
    placement_text,
    readable_spec,
    resource_at,
    spec_of,
    status_of,
)
from fakecluster.karmada.clusters import Cluster
from fakecluster.karmada.placement import read_placement
from fakecluster.karmada.view import HubView, Reference, content_of
from fakecluster.runtime.controller import Context, Controller, Watch, changed, until_next
from fakecluster.runtime.edits import save, with_annotations, with_condition, with_fields
from schedcore.descheduler.eligibility import APPLIED_PLACEMENT
from schedcore.estimator import sources
from schedcore.estimator.unschedulable import EstimateError, Estimator
from schedcore.estimator.wire import Demand, Workload
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, annotations_of, dig, is_deleting, key_of, labels_of, reference_to
from schedcore.model.resources import CLUSTERS, HOSTS, NETWORKS, NODES, PODS
from schedcore.model.times import timestamp

REFUSAL_SECONDS = 3600
"""How long a member that gave replicas back is offered no more, unless its nodes or its inventory change."""
_NAMES = (None, "", pods.DEFAULT_SCHEDULER)
_QUIET_TURNS = 4
_SUPPLY = (NODES, HOSTS, NETWORKS)
_SUCCESS = "Binding has been scheduled successfully."


class Scheduler(Controller):
    component = program = "karmada-scheduler"

    def __init__(self, view: HubView) -> None:
        super().__init__(view.context)
        self._view = view
        self._estimators: dict[str, Estimator] = {}
        self._refusals: dict[Key, dict[str, float]] = {}
        """For a binding, until when each member is passed over. An estimate cannot see why its pods were stuck."""
        self._failed: dict[Key, None] = {}
        self._is_changing = False

    def watches(self) -> Iterable[Watch]:
        def all_bindings(cluster: Obj) -> list[Key]:
            return [key_of(each) for resource in self._view.binding_resources for each in self.lister.all(resource)]

        for resource in self._view.binding_resources:
            yield Watch(resource, self._note_refusals)
            yield changed(resource, content_of, lambda binding: [key_of(binding)])
        yield changed(CLUSTERS, lambda each: (content_of(each), dig(each, "status", "apiEnablements")), all_bindings)
        yield Watch(CLUSTERS, self._retry)

    def add_member(self, name: str, member: Context) -> Iterator[Watch]:
        """Gives the changes in the member that could end a shortfall."""
        self._estimators[name] = Estimator(member.lister, name)
        yield Watch(PODS, self._on_pod, member.lister)
        for resource in _SUPPLY:
            yield Watch(resource, partial(self._on_supply, name), member.lister)
        for resource in sources.FOLLOWED:
            if resource not in (*_SUPPLY, *sources.WORKLOADS, PODS):
                yield Watch(resource, self._retry, member.lister)

    def remove_member(self, name: str) -> None:
        del self._estimators[name]

    async def reconcile(self, key: Key) -> float | None:
        while key in self._failed and self._is_changing:
            # A new node takes a few steps to turn ready. Its room should count before the replicas are divided.
            self._is_changing = False
            for _ in range(_QUIET_TURNS):
                await asyncio.sleep(0)
        self._failed.pop(key, None)
        binding = self._view.binding(key)
        if binding is None or not _is_ours(binding):
            self._refusals.pop(key, None)
            return None
        if status_of(binding) is None:
            binding = await self._write_status(binding, binding | {"status": {}})
        try:
            await self._schedule(binding)
        except (ValueError, EstimateError) as error:
            await self._fail(binding, Failure(SCHEDULER_ERROR, str(error)))
        return until_next(self.clock.now(), self._refusals.get(key, {}).values()) if key in self._failed else None

    async def _schedule(self, binding: Obj) -> None:
        spec, status, text = spec_of(binding), status_of(binding) or Status(), placement_text(binding) or ""
        clusters = {name: each for name, each in self._view.clusters.items() if name in self._estimators}
        trigger, last = spec.reschedule_triggered_at, status.last_scheduled_time
        is_fresh = bool(trigger and last and trigger.timestamp() // 1 > last.timestamp())
        room = partial(self._room, binding, spec)
        attempt = Attempt(spec, read_placement(text), clusters.values(), room, self.clock.now(), is_fresh)
        present = {
            name: count for name, count in spec.shares.items() if name in clusters and not clusters[name].is_leaving
        }
        if present == spec.shares and _is_settled(binding, attempt, status):
            await self._write_status(binding, with_fields(binding, "status", **_observed(binding)))
            return
        try:
            affinity, shares = attempt.schedule(status.scheduler_observing_affinity_name)
        except Failure as failure:
            # Karmada would leave the share of a member that has left, where nothing would ever place it again.
            remains = failure.reason != NO_CLUSTER_FIT
            failed = await self._assign(binding, present if remains else {}, None if remains else text)
            await self._fail(failed, failure)
            return
        binding = await self._assign(binding, shares, text)
        now = self.clock.now()
        scheduled = with_fields(
            with_condition(binding, "Scheduled", True, now, reason="Success", message=_SUCCESS),
            "status",
            lastScheduledTime=timestamp(max(now, trigger.timestamp() if trigger else now)),
            schedulerObservingAffinityName=affinity or status.scheduler_observing_affinity_name or None,
            **_observed(binding),
        )
        await self._write_status(binding, scheduled)

    def _room(self, binding: Obj, spec: Spec, cluster: Cluster) -> int:
        """As in Karmada, the smaller of what the member's estimator and its resource summary say."""
        if self._refusals.get(key_of(binding), {}).get(cluster.name, 0) > self.clock.now():
            return 0
        reference, requirements = Reference.bound_by(binding), spec.replica_requirements or {}
        demand = Demand(cluster.name, requirements, workload=Workload(*reference))
        room = self._estimators[cluster.name].available_replicas(demand, self._view.template(reference))
        summary = cluster.status.resource_summary
        return min(room, summary.room(requirements.get("resourceRequest"))) if summary else room

    async def _assign(self, binding: Obj, shares: Mapping[str, int], placement: str | None) -> Obj:
        assigned = with_annotations(binding, {APPLIED_PLACEMENT: placement}) if placement else binding
        if dict(shares) != spec_of(binding).shares:
            targets = [
                {"name": name} | ({"replicas": count} if count else {}) for name, count in sorted(shares.items())
            ]
            assigned = with_fields(assigned, "spec", clusters=targets or None)
        return await save(self.api, resource_at(key_of(binding)), binding, assigned)

    async def _fail(self, binding: Obj, failure: Failure) -> None:
        self._failed[key_of(binding)] = None
        failed = with_condition(
            binding, "Scheduled", False, self.clock.now(), reason=failure.reason, message=str(failure)
        )
        if await self._write_status(binding, failed) is not binding:
            await self.recorder.warning(reference_to(binding), "ScheduleBindingFailed", str(failure))

    async def _write_status(self, old: Obj, new: Obj) -> Obj:
        return await save(self.api, resource_at(key_of(old)), old, new, "status")

    def _note_refusals(self, old: Obj | None, new: Obj | None) -> list[Key]:
        """A count that fell while the total stayed was lowered by a descheduler."""
        if not (old and new) or old.get("spec") == new.get("spec"):
            return []
        if (was := readable_spec(old)) and (now := readable_spec(new)) and was.replicas == now.replicas:
            before, after = Counter(was.shares), Counter(now.shares)
            if not after - before and after.total() < now.replicas:
                until = self.clock.now() + REFUSAL_SECONDS
                lowered = (name for name in after if after[name] < before[name])
                self._refusals.setdefault(key_of(new), {}).update(dict.fromkeys(lowered, until))
        return []

    def _retry(self, old: Obj | None, new: Obj | None) -> list[Key]:
        self._is_changing = True
        return list(self._failed)

    def _on_supply(self, member: str, old: Obj | None, new: Obj | None) -> list[Key]:
        if new is None or (old and _supply(old) == _supply(new)):
            return []
        for refusals in self._refusals.values():
            refusals.pop(member, None)
        return self._retry(old, new)

    def _on_pod(self, old: Obj | None, new: Obj | None) -> list[Key]:
        return list(self._failed) if old and pods.node_of(old) and (new is None or pods.is_finished(new)) else []


def _is_ours(binding: Obj) -> bool:
    is_suspended = dig(binding, "spec", "suspension", "scheduling") is True
    is_idle = is_deleting(binding) or is_released(binding) or is_suspended or placement_text(binding) is None
    return not is_idle and dig(binding, "spec", "schedulerName") in _NAMES


def _is_settled(binding: Obj, attempt: Attempt, status: Status) -> bool:
    """Divided replicas stay where they are while their number and placement do, whichever clusters come or change."""
    spec, placement = attempt.spec, attempt.placement
    is_divided = spec.is_workload and placement.strategy != "duplicated"
    is_placed = (status.is_scheduled or not spec.replicas) and sum(spec.shares.values()) == spec.replicas
    if is_divided and is_placed and not attempt.is_fresh:
        with suppress(ValueError):
            applied = read_placement(annotations_of(binding).get(APPLIED_PLACEMENT, ""))
            return not placement.differs(applied, status.scheduler_observing_affinity_name)
    return False


def _observed(binding: Obj) -> Obj:
    return {"schedulerObservedGeneration": binding["metadata"]["generation"]}


def _supply(obj: Obj) -> object:
    return obj.get("spec"), labels_of(obj), dig(obj, "status", "allocatable")
