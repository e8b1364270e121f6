"""What the scheduler writes about pods, apart from binding them."""

from fakecluster.runtime.controller import Context
from fakecluster.runtime.edits import save, with_condition, with_fields
from schedcore.cache.pod_info import PREEMPTED, PodInfo
from schedcore.kube.events import Recorder
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, condition_of, dig, is_deleting, key_of, reference_to, uid_of
from schedcore.model.resources import PODS
from schedcore.model.times import parse_timestamp
from schedcore.preemption import Candidate

_REPEAT_SECONDS = 45 * 60
"""The event of a pod that goes on waiting is given again before it expires."""


class Reports:
    """Its methods raise ApiError."""

    def __init__(self, cluster: Context) -> None:
        self._cluster = cluster
        self._repeated: dict[Key, float] = {}

    async def scheduled(self, pod: Obj) -> None:
        self._repeated.pop(key_of(pod), None)
        message = f"Successfully assigned {key_of(pod)} to {pods.node_of(pod)}"
        await self._events(pod).normal(reference_to(pod), "Scheduled", message)

    async def failed(self, attempted: Obj, reason: str, message: str, nominated_node: str = "") -> None:
        pod = self._current(key_of(attempted), uid_of(attempted))
        if pod is None or pods.node_of(pod):
            return
        updated = self._with_condition(pod, "PodScheduled", False, reason, message)
        await self._nominate(pod, updated, nominated_node)
        if condition_of(updated, "PodScheduled") != condition_of(pod, "PodScheduled") or self._repeats(pod):
            await self._events(pod).warning(reference_to(pod), "FailedScheduling", message)

    def _repeats(self, pod: Obj) -> bool:
        now, since = self._cluster.clock.now(), dig(condition_of(pod, "PodScheduled"), "lastTransitionTime")
        last = max(self._repeated.get(key_of(pod), 0), parse_timestamp(since))
        if is_due := now - last >= _REPEAT_SECONDS:
            self._repeated[key_of(pod)] = now
        return is_due

    async def preempt(self, preemptor: Obj, candidate: Candidate, lower_nominated: list[PodInfo]) -> None:
        """Delete the victims. The pods of lower priority that were nominated to the node lose their nomination."""
        why = f"{preemptor['spec']['schedulerName']}: preempting to accommodate a higher priority pod"
        for victim in candidate.victims:
            if (pod := self._current(victim.key, victim.uid)) and not is_deleting(pod):
                marked = self._with_condition(pod, "DisruptionTarget", True, PREEMPTED, why)
                await save(self._cluster.api, PODS, pod, marked, "status")
                await self._cluster.api.delete(PODS, pod)
                message = f"Preempted by pod {uid_of(preemptor)} on node {candidate.node}"
                await self._events(preemptor).normal(reference_to(pod), "Preempted", message)
        for other in lower_nominated:
            if pod := self._current(other.key, other.uid):
                await self._nominate(pod, pod, "")

    async def _nominate(self, old: Obj, new: Obj, node: str) -> None:
        await save(self._cluster.api, PODS, old, with_fields(new, "status", nominatedNodeName=node or None), "status")

    def _with_condition(self, pod: Obj, kind: str, status: bool, reason: str, message: str) -> Obj:
        fields = {"reason": reason, "message": message, "observedGeneration": pod["metadata"]["generation"]}
        return with_condition(pod, kind, status, self._cluster.clock.now(), **fields)

    def _current(self, key: Key, uid: str) -> Obj | None:
        pod = self._cluster.lister.get(PODS, key)
        return pod if pod and uid_of(pod) == uid else None

    def _events(self, pod: Obj) -> Recorder:
        return Recorder(self._cluster.api, pod["spec"]["schedulerName"], self._cluster.clock.now)
