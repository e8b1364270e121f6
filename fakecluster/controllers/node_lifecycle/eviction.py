"""Removes pods from nodes that have a NoExecute taint, and from nodes that are gone.

As `pkg/controller/tainteviction` and `pkg/controller/podgc`.
"""

import math
from collections.abc import Iterable

from fakecluster.controllers.node_lifecycle.taints import readiness_of, taints_of
from fakecluster.runtime.controller import Controller, Watch, changed, until_next
from fakecluster.runtime.edits import save, with_condition, with_fields
from schedcore.kube.lister import Lister
from schedcore.model import nodes, pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Key, Obj, condition_of, dig, is_deleting, key_of, name_of, reference_to, uid_of
from schedcore.model.resources import NODES, PODS
from schedcore.model.times import parse_timestamp

_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
_SWEEP_SECONDS = 20
_QUARANTINE_SECONDS = 40
"""How long a node must be missing before its pods are deleted."""


class _DelayedPodController(Controller):
    """Acts on a pod some time after a change to its node, and remembers when it first saw that change."""

    memory: dict[Key, tuple[str, float]]
    """The pod's UID, and that moment."""

    def pods_on(self, node: Obj) -> Iterable[Key]:
        return map(key_of, self.lister.find(PODS_BY_NODE, name_of(node)))

    def first_noticed(self, pod: Obj) -> float:
        if self.memory.get(key_of(pod), ("", 0))[0] != uid_of(pod):
            self.memory[key_of(pod)] = uid_of(pod), self.clock.now()
        return self.memory[key_of(pod)][1]

    def forget(self, key: Key) -> None:
        self.memory.pop(key, None)


def _node_of(lister: Lister, pod: Obj | None) -> Obj | None:
    return lister.get(NODES, Key("", pods.node_of(pod or {})))


def _no_execute_taints(node: Obj | None) -> list[Obj]:
    return [taint for taint in taints_of(node) if taint["effect"] == "NoExecute"]


def _disrupted(pod: Obj, reason: str, message: str, now: float) -> Obj:
    generation = pod["metadata"].get("generation")
    return with_condition(
        pod, "DisruptionTarget", True, now, observedGeneration=generation, reason=reason, message=message
    )


class TaintEvictionController(_DelayedPodController):
    component = "taint-eviction-controller"

    def watches(self) -> Iterable[Watch]:
        placed = changed(PODS, lambda pod: (pods.node_of(pod), pod["spec"].get("tolerations")), _if_placed)
        return changed(NODES, _no_execute_taints, self.pods_on), placed

    async def reconcile(self, key: Key) -> float | None:
        pod, now = self.lister.get(PODS, key), self.clock.now()
        taints = _no_execute_taints(_node_of(self.lister, pod))
        if pod is None or is_deleting(pod) or not taints:
            self.forget(key)
            return None
        due = min(self._tainted_since(pod, taint) + _tolerated_seconds(pod, taint) for taint in taints)
        if due <= now:
            await self.recorder.normal(reference_to(pod), "TaintManagerEviction", f"Marking for deletion Pod {key}")
            marked = _disrupted(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint", now)
            await self.api.delete(PODS, await save(self.api, PODS, pod, marked, "status"))
        return until_next(now, [due])

    def _tainted_since(self, pod: Obj, taint: Obj) -> float:
        """Read from the taint and the pod where possible, so that a fork or a snapshot does not restart the wait."""
        if not taint.get("timeAdded"):
            return self.first_noticed(pod)
        placed = dig(condition_of(pod, "PodScheduled"), "lastTransitionTime") or pod["metadata"]["creationTimestamp"]
        return min(max(map(parse_timestamp, (taint["timeAdded"], placed))), self.first_noticed(pod))


def _tolerated_seconds(pod: Obj, taint: Obj) -> float:
    """As upstream, the first toleration that matches decides, even if a later one is longer."""
    for toleration in pod["spec"].get("tolerations", ()):
        if nodes.tolerates({"spec": {"tolerations": [toleration]}}, taint):
            return float(toleration.get("tolerationSeconds", math.inf))
    return 0


def _if_placed(pod: Obj) -> list[Key]:
    return [key_of(pod)] if pods.node_of(pod) else []


def _is_out_of_service(node: Obj) -> bool:
    return readiness_of(node) != "True" and any(taint["key"] == _OUT_OF_SERVICE for taint in taints_of(node))


class PodGCController(_DelayedPodController):
    """Deletes the pods that no kubelet will: their node is gone or out of service, or they never had one."""

    def watches(self) -> Iterable[Watch]:
        pod_changes = changed(
            PODS,
            lambda pod: (pods.node_of(pod), is_deleting(pod)),
            lambda pod: [key_of(pod)] if is_deleting(pod) else _if_placed(pod),
        )
        return changed(NODES, _is_out_of_service, self.pods_on), pod_changes

    async def reconcile(self, key: Key) -> float | None:
        pod, now = self.lister.get(PODS, key), self.clock.now()
        node = _node_of(self.lister, pod)
        if pod and node is None and (pods.node_of(pod) or is_deleting(pod)):
            due = self.first_noticed(pod) + (_QUARANTINE_SECONDS if pods.node_of(pod) else _SWEEP_SECONDS)
            if due <= now:
                orphan = _disrupted(pod, "DeletionByPodGC", "PodGC: node no longer exists", now)
                await self._end(pod, orphan if pods.node_of(pod) else pod)
            return until_next(now, [due])
        self.forget(key)
        if pod and node and is_deleting(pod) and _is_out_of_service(node):
            await self._end(pod, pod)
        return None

    async def _end(self, pod: Obj, marked: Obj) -> None:
        if not pods.is_finished(pod):
            await self.api.update(PODS, with_fields(marked, "status", phase="Failed"), "status")
        await self.api.delete(PODS, pod, gracePeriodSeconds=0)
