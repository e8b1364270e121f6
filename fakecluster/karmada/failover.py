"""Evicts a binding from a cluster that is tainted or where it is unhealthy, and ends the eviction when it may.

As `taint_manager.go` of Karmada's `pkg/controllers/cluster`, and its `applicationfailover` and `gracefuleviction`.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fakecluster.karmada.bindings import (
    EvictionTask,
    Spec,
    is_released,
    placement_text,
    readable_spec,
    reports_of,
    resource_at,
    status_of,
)
from fakecluster.karmada.placement import read_placement
from fakecluster.karmada.view import HubView
from fakecluster.runtime.controller import Controller, Watch, changed, itself, until_next
from fakecluster.runtime.edits import with_fields
from schedcore.model.objects import Key, Obj, dig, key_of, name_of
from schedcore.model.resources import CLUSTERS
from schedcore.model.times import timestamp

GRACE_SECONDS = 600
"""The longest that an evicted copy waits for its replicas to be healthy elsewhere."""


class _Eviction(NamedTuple):
    due: float
    cluster: str
    task: Obj


class Failover(Controller):
    program = "karmada-controller-manager"

    def __init__(self, view: HubView) -> None:
        super().__init__(view.context)
        self._view = view
        self._unhealthy_since: dict[Key, dict[str, float]] = {}

    def watches(self) -> Iterable[Watch]:
        def bindings(cluster: Obj) -> Iterable[Key]:
            return map(key_of, self._view.bindings_in(name_of(cluster)))

        return changed(CLUSTERS, lambda each: each.get("spec"), bindings), *map(itself, self._view.binding_resources)

    async def reconcile(self, key: Key) -> float | None:
        binding, now = self._view.binding(key), self.clock.now()
        unhealthy_since = self._unhealthy_since.pop(key, {})
        if not (binding and (spec := readable_spec(binding))):
            return None
        ends = [_end_of(task, binding, spec) for task in spec.graceful_eviction_tasks]
        evictions = [*self._by_taints(binding, spec), *self._by_health(binding, spec, unhealthy_since)]
        due = {each.cluster: each.task for each in evictions if each.due <= now and not is_released(binding)}
        if not due and all(end > now for end in ends):
            return until_next(now, [*ends, *(each.due for each in evictions)])
        tasks = [
            task
            for task, end in zip(binding["spec"].get("gracefulEvictionTasks") or (), ends, strict=True)
            if end > now
        ]
        for cluster, task in due.items():
            share = {"replicas": spec.shares[cluster]} if spec.shares[cluster] else {}
            tasks.append({"fromCluster": cluster, "creationTimestamp": timestamp(now), **share, **task})
        remaining = [target for target in binding["spec"].get("clusters") or () if target["name"] not in due]
        evicted = with_fields(binding, "spec", clusters=remaining or None, gracefulEvictionTasks=tasks or None)
        await self.api.update(resource_at(key), evicted)
        return None

    def _by_taints(self, binding: Obj, spec: Spec) -> Iterator[_Eviction]:
        task = {"producer": "TaintManager", "reason": "TaintUntolerated", "purgeMode": spec.failover.cluster.purge_mode}
        for cluster in filter(None, map(self._view.clusters.get, spec.shares)):
            for taint in cluster.spec.taints:
                if taint.effect == "NoExecute":
                    with suppress(ValueError):
                        placement = read_placement(placement_text(binding) or "{}")
                        yield _Eviction(placement.tolerates_until(taint), cluster.name, task)

    def _by_health(self, binding: Obj, spec: Spec, known: dict[str, float]) -> Iterator[_Eviction]:
        if not (rule := spec.failover.application):
            return
        task: Obj = {"producer": "ResourceBindingApplicationFailoverController", "reason": "ApplicationFailure"}
        task["purgeMode"] = rule.purge_mode
        if rule.purge_mode == "Never":
            task["suppressDeletion"] = True
        if rule.grace_period_seconds:
            task["gracePeriodSeconds"] = rule.grace_period_seconds
        reports = reports_of(binding)
        unhealthy = (name for name in spec.shares if dig(reports, name, "health") == "Unhealthy")
        since = self._unhealthy_since[key_of(binding)] = {name: known.get(name, self.clock.now()) for name in unhealthy}
        # Every new copy is unhealthy for a moment, so even a toleration of 0 lasts a second.
        toleration = max(rule.decision_conditions.toleration_seconds, 1)
        yield from (_Eviction(moment + toleration, name, task) for name, moment in since.items())


def _end_of(task: EvictionTask, binding: Obj, spec: Spec) -> float:
    """The moment at which the task is over, and the evicted copy goes."""
    if task.suppress_deletion is not None:
        return math.inf if task.suppress_deletion else -math.inf
    status, reports = status_of(binding), reports_of(binding)
    is_scheduled = status and status.scheduler_observed_generation == binding["metadata"]["generation"]
    if is_scheduled and all(dig(reports, name, "health") == "Healthy" for name in spec.shares):
        return -math.inf
    start = task.creation_timestamp.timestamp() if task.creation_timestamp else math.inf
    return start + (GRACE_SECONDS if task.grace_period_seconds is None else task.grace_period_seconds)
