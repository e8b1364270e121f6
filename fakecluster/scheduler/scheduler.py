"""Takes each pending pod through a scheduling cycle and a binding cycle. As `pkg/scheduler/schedule_one.go`."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from fakecluster.runtime.controller import Context, Controller, Watch
from fakecluster.runtime.edits import with_fields
from fakecluster.scheduler import limits, queueing_hints
from fakecluster.scheduler.binding_cycle import BindingCycle, Outdated
from fakecluster.scheduler.config import SchedulerConfig
from fakecluster.scheduler.cycle import Cycle
from fakecluster.scheduler.extenders import ExtenderError, Extenders
from fakecluster.scheduler.framework import ROOM_FREED, AssumedPod, PluginError
from fakecluster.scheduler.interleaving import Interleaving
from fakecluster.scheduler.post_filter import run_post_filters
from fakecluster.scheduler.profile import Profile
from fakecluster.scheduler.queue import Queue, QueueingHints
from fakecluster.scheduler.reports import Reports
from fakecluster.scheduler.sampling import NodeSampler, sample_size
from schedcore.cache.node_info import NodeInfo
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, key_of, labels_of, uid_of
from schedcore.model.resources import NODES, PODS, Resource
from schedcore.state import ClusterState

_MAX_UNSCHEDULABLE_SECONDS = 300
"""kube-scheduler tries a refused pod again after this long, even if nothing that it watches has changed."""
_QUEUE = Key("", "its queue")
"""The only key in the work queue. That keeps keys in order of arrival, and pods must be tried by priority."""
_STEPS_PER_TURN = 64


class Scheduler(Controller):
    program = "kube-scheduler"

    def __init__(self, cluster: Context, config: SchedulerConfig) -> None:
        super().__init__(cluster)
        self._config = config
        self._state = ClusterState()
        self._sampler = NodeSampler(self._state)
        self._queue = Queue()
        self._extenders = Extenders(config.extenders)
        self._reports = Reports(replace(cluster, api=self.api))
        self._binding: dict[Key, BindingCycle] = {}
        self._interleaving = Interleaving(cluster.streams["Interleaving"]) if config.extenders else None
        """Only an extender can see a binding cycle half done, so without one each runs in one go."""
        self._errors: Counter[Key] = Counter()
        self._changes = 0
        """Counts the changes that could help some pod, so that none is missed during a call to an extender."""

    async def close(self) -> None:
        if self._interleaving:
            await self._interleaving.close()
        await self._extenders.close()

    def watches(self) -> Iterable[Watch]:
        return [Watch(resource, partial(self._on_change, resource)) for resource in queueing_hints.FOLLOWED]

    def _on_change(self, resource: Resource, old: Obj | None, new: Obj | None) -> list[Key]:
        self._state.observe(resource, old, new)
        if resource == PODS:
            self._on_pod_change(old, new)
        elif resource == NODES and queueing_hints.is_relevant(old, new):
            self._sampler.reorder()
        for event in queueing_hints.events_of(resource, old, new):
            self._on_event(event)
        return [_QUEUE] if self._queue.has_work else []

    def _on_pod_change(self, old: Obj | None, new: Obj | None) -> None:
        key = key_of(new or old or {})
        is_ours = new is not None and self._is_ours(new)
        if old and not (new and is_ours and uid_of(old) == uid_of(new)):
            self._queue.delete(key)
            self._errors.pop(key, None)
            self._forget(key, is_bound=bool(new and pods.node_of(new)))
        if new and is_ours and queueing_hints.is_relevant(old, new):
            if key not in self._binding:
                self._queue.add(key, self._profile(new).queue_sort(new))
        elif new and queueing_hints.is_newly_placed(old, new):
            self._changes += 1
            self._queue.on_pod_placed(labels_of(new))

    def _on_event(self, event: Hashable) -> None:
        self._changes += 1
        self._queue.on_event(event)

    def _is_ours(self, pod: Obj) -> bool:
        return pods.awaits_node(pod) and not self._config.why_not_tried(pod)

    def _profile(self, pod: Obj) -> Profile:
        return self._config.profile(pod["spec"]["schedulerName"])

    async def reconcile(self, key: Key) -> float | None:
        for _ in range(_STEPS_PER_TURN):
            self._queue.activate_due(self.clock.now())
            if self._interleaving and await self._interleaving.take_turn(self._queue.has_work):
                continue
            next_key = self._queue.pop()
            if next_key is None:
                due = self._queue.next_due()
                return None if due is None else max(due - self.clock.now(), 0)
            if pod := self.lister.get(PODS, next_key):
                try:
                    cycle = self._schedule_one(pod)
                    await (self._interleaving.beside(cycle) if self._interleaving else cycle)
                except (ExtenderError, PluginError, ApiError) as error:
                    await self._back_off(pod, str(error))
        return 0

    async def _schedule_one(self, pod: Obj) -> None:
        key = key_of(pod)
        if limit := limits.unmodelled_constraint(pod):
            await self._reports.failed(pod, "SchedulerError", limit)
            return
        node = None if key in self._binding else await self._choose(pod)
        if node and (not self._extenders.clients or self._still_waits(pod)):
            assumed = AssumedPod(with_fields(pod, "spec", nodeName=node), self._profile(pod), self.clock.now())
            self._binding[key] = BindingCycle(assumed, self._state)
            self._queue.deactivate(key)
        if cycle := self._binding.get(key):
            await self._run(cycle)

    async def _choose(self, pod: Obj) -> str | None:
        """A node for the pod. If there is none, the pod's status says why, and it may preempt."""
        changes = self._changes
        cycle = Cycle(pod, self._state, self._profile(pod), self._extenders.clients)
        if nodes := await self._feasible(cycle):
            return self.rng.choice(await cycle.best(nodes)).name
        result = await run_post_filters(cycle, self.lister, self.rng)
        key = key_of(pod)
        self._errors.pop(key, None)
        if changes == self._changes:
            hints = queueing_hints.hints_for(
                pod, cycle.profile, dict.fromkeys(refusal.by for refusal in cycle.refusal_counts)
            )
            self._queue.add_unschedulable(key, self.clock.now() + _MAX_UNSCHEDULABLE_SECONDS, hints)
        else:
            self._queue.activate(key)
        await self._reports.failed(pod, "Unschedulable", result.message, result.nominated_node)
        if result.candidate and self._still_waits(pod):
            nominees = self._state.nominees.get(result.nominated_node, {}).values()
            lower = [each for each in nominees if each.priority < pods.priority_of(pod)]
            await self._reports.preempt(pod, result.candidate, lower)
        return None

    async def _feasible(self, cycle: Cycle) -> Sequence[NodeInfo]:
        """The pod's nominated node if it now fits, and otherwise a sample of the nodes that do."""
        if nominated := self._state.node_states.get(pods.nominated_node(cycle.pod)):
            with suppress(ExtenderError):
                if nodes := await cycle.feasible(cycle.passing([nominated])):
                    return nodes
        enough = sample_size(cycle.node_count, cycle.profile.percentage_of_nodes_to_score)
        return await cycle.feasible(self._sampler.search(cycle.passing, enough))

    def _still_waits(self, pod: Obj) -> bool:
        """Whether the pod still needs a node. It may have been deleted or bound during a call to an extender."""
        current = self.lister.get(PODS, key_of(pod))
        return current is not None and uid_of(current) == uid_of(pod) and pods.awaits_node(current)

    async def _run(self, cycle: BindingCycle) -> None:
        if self._interleaving:
            self._interleaving.add(partial(self._binding_step, cycle))
        else:
            while await self._binding_step(cycle):
                pass

    async def _binding_step(self, cycle: BindingCycle) -> bool:
        """Write one reserved object, or bind the pod, or set it aside to wait. True if the next step can follow."""
        pod = cycle.assumed.pod
        key = key_of(pod)
        if self._binding.get(key) is not cycle:
            return False
        try:
            if cycle.unwritten:
                await cycle.write_next(self.api, self.lister)
                return True
            if wait := cycle.pre_bind(self.clock.now()):
                self._queue.add_unschedulable(key, wait.deadline, QueueingHints(wait.events))
                return False
            await cycle.bind(self.api, self._extenders.clients)
        except (Outdated, ExtenderError, PluginError) as error:
            if self._binding.get(key) is cycle:
                self._forget(key)
                if isinstance(error, Outdated):
                    self._queue.activate(key)
                else:
                    await self._back_off(pod, str(error))
            return False
        # An extender may write the binding later. Until then the pod stays counted on its node.
        with suppress(ApiError):
            await self._reports.scheduled(pod)
        return False

    def _forget(self, key: Key, is_bound: bool = False) -> None:
        """End the pod's binding cycle, and take back what was assumed but has not come true."""
        if cycle := self._binding.pop(key, None):
            for write in cycle.unwritten:
                self._on_change(write.resource, write.new, self.lister.get(write.resource, key_of(write.new)))
            if not is_bound:
                self._state.forget(cycle.assumed.pod)
                self._on_event(ROOM_FREED)

    async def _back_off(self, pod: Obj, message: str) -> None:
        key = key_of(pod)
        if not self._still_waits(pod):
            return
        seconds = min(self._config.initial_backoff * 2 ** min(self._errors[key], 32), self._config.max_backoff)
        self._errors[key] += 1
        self._queue.add_unschedulable(key, self.clock.now() + seconds, QueueingHints())
        with suppress(ApiError):  # The next attempt reports again.
            await self._reports.failed(pod, "SchedulerError", message)
