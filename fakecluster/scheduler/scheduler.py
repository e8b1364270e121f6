"""Takes pending pods, by priority, through a cycle, their volumes, and the bind."""

from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fakecluster.runtime.controller import Context, Controller, Watch
from fakecluster.runtime.edits import with_fields
from fakecluster.scheduler import claims, limits, preemption, queueing_hints
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.cycle import Cycle
from fakecluster.scheduler.extenders import ExtenderError, Extenders
from fakecluster.scheduler.profile import Profile
from fakecluster.scheduler.queue import Queue, QueueingHints
from fakecluster.scheduler.reports import Reports
from fakecluster.scheduler.sampling import NodeSampler, sample_size
from schedcore.cache.node_info import NodeInfo
from schedcore.kube.api import ApiError
from schedcore.model import pods, volumes
from schedcore.model.objects import Key, Obj, key_of, labels_of, uid_of
from schedcore.model.resources import NODES, PODS, Resource
from schedcore.state import ClusterState

_UNPROMPTED_RETRY_SECONDS = 300
"""kube-scheduler tries a refused pod again after this long, even if nothing that it watches has changed."""
_QUEUE = Key("", "its queue")
"""The only key that the engine sees, because the engine's own order is that of arrival."""
_PODS_PER_TURN = 64


class _Reservation(NamedTuple):
    """A pod that has its node, and may still wait for its volumes."""

    pod: Obj
    deadline: float


class Scheduler(Controller):
    program = "kube-scheduler"

    def __init__(self, cluster: Context, config: SchedulerConfig) -> None:
        super().__init__(cluster)
        self._config = config
        self._state = ClusterState()
        self._tour = NodeSampler(self._state)
        self._queue = Queue()
        self._extenders = Extenders(config.extenders)
        self._reports = Reports(replace(cluster, api=self.api))
        self._reserved: dict[Key, _Reservation] = {}
        self._errors: Counter[Key] = Counter()
        self._changes = 0
        """Counts the changes that could help some pod, so that none is missed during a call to an extender."""

    async def close(self) -> None:
        await self._extenders.close()

    def watches(self) -> Iterable[Watch]:
        return [Watch(resource, partial(self._on_change, resource)) for resource in queueing_hints.FOLLOWED]

    def _on_change(self, resource: Resource, old: Obj | None, new: Obj | None) -> list[Key]:
        self._state.observe(resource, old, new)
        if resource == PODS:
            self._on_pod_change(old, new)
        elif resource == NODES:
            self._tour.nodes_changed(in_what_is_read=queueing_hints.is_news(old, new))
        for cause in queueing_hints.causes_in(resource, old, new):
            self._wake(cause)
        return [_QUEUE] if self._queue.has_work else []

    def _on_pod_change(self, old: Obj | None, new: Obj | None) -> None:
        key = key_of(new or old or {})
        is_ours = new is not None and self._is_ours(new)
        if old and not (new and is_ours and uid_of(old) == uid_of(new)):
            self._queue.drop(key)
            self._errors.pop(key, None)
            self._release(key, is_bound=bool(new and pods.node_of(new)))
        if new and is_ours and queueing_hints.is_news(old, new):
            self._queue.add(key, pods.priority_of(new))
        elif new and queueing_hints.is_arrival(old, new):
            self._changes += 1
            self._queue.wake_for_arrival(labels_of(new))

    def _wake(self, cause: Hashable) -> None:
        self._changes += 1
        self._queue.wake(cause)

    def _is_ours(self, pod: Obj) -> bool:
        return pods.awaits_node(pod) and not self._config.why_not_tried(pod)

    def _profile(self, pod: Obj) -> Profile:
        return self._config.profile(pod["spec"]["schedulerName"])

    async def reconcile(self, key: Key) -> float | None:
        for _ in range(_PODS_PER_TURN):
            next_key = self._queue.pop(self.clock.now())
            if next_key is None:
                due = self._queue.next_due()
                return None if due is None else max(due - self.clock.now(), 0)
            if pod := self.view.get(PODS, next_key):
                try:
                    await self._attend(pod)
                except (ExtenderError, claims.VolumeError, ApiError) as error:
                    await self._back_off(pod, str(error))
        return 0

    async def _attend(self, pod: Obj) -> None:
        key = key_of(pod)
        if limit := limits.unmodelled_constraint(pod):
            await self._reports.failed(pod, "SchedulerError", limit)
            return
        if key not in self._reserved and (node := await self._choose(pod)):
            await self._reserve(pod, node)
        if key in self._reserved:
            await self._bind_when_ready(self._reserved[key])

    async def _choose(self, pod: Obj) -> str | None:
        """A node for the pod. If there is none, the pod is told why, and may preempt."""
        changes = self._changes
        cycle = Cycle(pod, self._state, self._profile(pod), self._extenders.clients)
        if nodes := await self._feasible(cycle):
            return self.rng.choice(await cycle.best(nodes))
        setback = await preemption.after_refusal(cycle, self.view, self.rng)
        key = key_of(pod)
        self._errors.pop(key, None)
        if changes == self._changes:
            hopes = queueing_hints.hopes_of(pod, dict.fromkeys(refusal.by for refusal in cycle.refusal_counts))
            self._queue.add_unschedulable(key, self.clock.now() + _UNPROMPTED_RETRY_SECONDS, hopes)
        else:
            self._queue.activate(key)
        await self._reports.failed(pod, "Unschedulable", setback.message, setback.nominee)
        if setback.candidate and self._still_waits(pod):
            nominees = self._state.nominees.get(setback.nominee, {}).values()
            outranked = [each for each in nominees if each.priority < pods.priority_of(pod)]
            await self._reports.preempt(pod, setback.candidate, outranked)
        return None

    async def _feasible(self, cycle: Cycle) -> list[NodeInfo]:
        """The node that was promised to the pod if it now fits, and otherwise a sample of those that do."""
        if promised := self._state.node_states.get(pods.nominated_node(cycle.pod)):
            with suppress(ExtenderError):
                if nodes := await cycle.feasible(cycle.passing([promised])):
                    return nodes
        enough = sample_size(cycle.node_count, cycle.profile.sample_percent)
        return await cycle.feasible(self._tour.search(cycle.passing, enough))

    def _still_waits(self, pod: Obj) -> bool:
        """It may have gone while an extender was thinking."""
        current = self.view.get(PODS, key_of(pod)) if self._extenders.clients else pod
        return current is not None and uid_of(current) == uid_of(pod) and pods.awaits_node(current)

    async def _reserve(self, pod: Obj, node: str) -> None:
        """Count the pod on the node, and ask for its volumes."""
        if not self._still_waits(pod):
            return
        profile, placed = self._profile(pod), with_fields(pod, "spec", nodeName=node)
        self._reserved[key_of(pod)] = _Reservation(placed, self.clock.now() + profile.volume_seconds)
        self._state.assume(placed)
        if profile.runs("VolumeBinding", "preBind"):
            await claims.ask_for_volumes(placed, self._state, self.api)

    async def _bind_when_ready(self, reservation: _Reservation) -> None:
        pod, deadline = reservation
        if self._profile(pod).runs("VolumeBinding", "preBind") and not claims.are_bound(pod, self._state):
            if self.clock.now() >= deadline:
                raise claims.VolumeError("context deadline exceeded")
            self._queue.add_unschedulable(
                key_of(pod), deadline, QueueingHints((NODES, *(key for key, _ in volumes.claims_of(pod))))
            )
            return
        binders = (each for each in self._extenders.clients if each.config.bind_verb and each.is_interested(pod))
        try:
            await next(binders, self.api).bind(pod, pods.node_of(pod))
        except ApiError as error:
            raise ApiError(error.code, error.reason, f'running Bind plugin "DefaultBinder": {error}') from None
        # An extender may write the binding later, so the pod stays counted on its node.
        self._reserved.pop(key_of(pod), None)
        self._queue.drop(key_of(pod))
        await self._reports.scheduled(pod)

    def _release(self, key: Key, is_bound: bool = False) -> None:
        if (reservation := self._reserved.pop(key, None)) and not is_bound:
            self._state.forget(reservation.pod)
            self._wake(queueing_hints.ROOM)

    async def _back_off(self, pod: Obj, message: str) -> None:
        key = key_of(pod)
        self._release(key)
        if not self._still_waits(pod):
            return
        seconds = min(self._config.first_back_off * 2 ** min(self._errors[key], 32), self._config.longest_back_off)
        self._errors[key] += 1
        self._queue.add_unschedulable(key, self.clock.now() + seconds, QueueingHints())
        with suppress(ApiError):  # The next attempt reports again.
            await self._reports.failed(pod, "SchedulerError", message)
