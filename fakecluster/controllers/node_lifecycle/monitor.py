"""Notices that a node's kubelet has stopped reporting, and marks the node and its pods as not ready."""

from collections.abc import Iterable

from fakecluster.controllers.node_lifecycle.taints import readiness_of
from fakecluster.kubelet.nodes import CONDITIONS, silent_since
from fakecluster.runtime.controller import Controller, Watch, only, until_next
from fakecluster.runtime.edits import save, with_condition
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.objects import Key, Obj, condition_of, has_condition, key_of, reference_to
from schedcore.model.resources import NODES, PODS

_GRACE_SECONDS = 50


class NodeMonitor(Controller):
    """The simulated kubelet says when it went down, which spares the cluster a heartbeat every ten seconds."""

    component = "node-controller"

    def watches(self) -> Iterable[Watch]:
        return [only(NODES, silent_since)]

    async def reconcile(self, key: Key) -> float | None:
        node, now = self.lister.get(NODES, key), self.clock.now()
        if node is None or (since := silent_since(node)) is None:
            return None
        if now >= since + _GRACE_SECONDS:
            await save(self.api, NODES, node, _unknown(node, now), "status")
        return until_next(now, [since + _GRACE_SECONDS])


def _unknown(node: Obj, now: float) -> Obj:
    for kind in CONDITIONS:
        heartbeat = (condition_of(node, kind) or {}).get("lastHeartbeatTime") or node["metadata"]["creationTimestamp"]
        why = {"reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}
        node = with_condition(node, kind, "Unknown", now, lastHeartbeatTime=heartbeat, **why)
    return node


class PodReadiness(Controller):
    """Marks the pods of a silent node as not ready. Those of a node that reports NotReady itself stay ready."""

    component = "node-controller"

    def watches(self) -> Iterable[Watch]:
        return [Watch(NODES, _no_longer_ready)]

    async def reconcile(self, key: Key) -> None:
        node = self.lister.get(NODES, key)
        if node is None or has_condition(node, "Ready"):
            return
        await self.recorder.normal(reference_to(node), "NodeNotReady", f"Node {key.name} status is now: NodeNotReady")
        for pod in self.lister.find(PODS_BY_NODE, key.name):
            if has_condition(pod, "Ready"):
                await self.api.update(PODS, with_condition(pod, "Ready", False, self.clock.now()), "status")
                await self.recorder.warning(reference_to(pod), "NodeNotReady", "Node is not ready")


def _no_longer_ready(old: Obj | None, new: Obj | None) -> list[Key]:
    return [key_of(new)] if new and silent_since(new) and readiness_of(old) == "True" != readiness_of(new) else []
