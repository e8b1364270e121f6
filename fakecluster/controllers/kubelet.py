"""Stands in for the kubelet of every node. No container runs: pods only report that they do."""

import ipaddress
import itertools
from collections.abc import Iterable

from fakecluster.controllers.controller import Context, Controller, Trigger, itself
from fakecluster.controllers.edits import save, with_condition, with_fields
from schedcore.inventory.networks import parse_address
from schedcore.inventory.settings import Settings
from schedcore.model import pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    condition_of,
    key_of,
    labels_of,
    name_of,
)
from schedcore.model.resources import LEASES, NODES, PODS
from schedcore.model.times import micro_timestamp, timestamp

_POD_ADDRESSES = ipaddress.IPv4Network("10.128.0.0/9")
_LEASE_SECONDS = 40


class NodeRegistration(Controller):
    """Gives a node its host name label, and reports it Ready unless it came with a condition of its own."""

    def triggers(self) -> Iterable[Trigger]:
        return [itself(NODES)]

    async def reconcile(self, key: Key) -> None:
        node = self.view.get(NODES, key)
        if node is None:
            return
        labelled = with_fields(node, "metadata", labels={HOSTNAME: key.name[:63].rstrip(".-")} | labels_of(node))
        node = await save(self.api, NODES, node, labelled)
        if condition_of(node, "Ready") is None:
            now = self.clock.now()
            fields = {"reason": "KubeletReady", "message": "kubelet is posting ready status"}
            ready = with_condition(node, "Ready", True, now, lastHeartbeatTime=timestamp(now), **fields)
            await self.api.update(NODES, ready, "status")


class NodeHeartbeat(Controller):
    """Renews each node's Lease, without which a real controller manager gives the node up."""

    def triggers(self) -> Iterable[Trigger]:
        return [Trigger(NODES, lambda old, new: [key_of(new)] if new and not old else [])]

    async def reconcile(self, key: Key) -> float | None:
        if self.view.get(NODES, key) is None:
            return None
        lease = Key("kube-node-lease", key.name)
        spec = {
            "holderIdentity": key.name,
            "leaseDurationSeconds": _LEASE_SECONDS,
            "renewTime": micro_timestamp(self.clock.now()),
        }
        if await self.api.find(LEASES, lease):
            await self.api.patch(LEASES, lease, {"spec": spec})
        else:
            await self.api.create(LEASES, {"metadata": lease._asdict(), "spec": spec})
        return _LEASE_SECONDS / 4


class PodRunner(Controller):
    """Starts the pods that are bound to a node, and finishes their graceful deletion."""

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._numbers = itertools.count(1)

    def triggers(self) -> Iterable[Trigger]:
        return itself(PODS), Trigger(NODES, self._pods_of_new_node)

    def _pods_of_new_node(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        return map(key_of, self.view.find(PODS_BY_NODE, name_of(new))) if new and not old else ()

    async def reconcile(self, key: Key) -> None:
        pod = self.view.get(PODS, key)
        if pod is None or self.view.get(NODES, Key("", pods.node_of(pod))) is None:
            return
        if pod["metadata"].get("deletionGracePeriodSeconds"):
            await self.api.delete(PODS, pod, gracePeriodSeconds=0)
        elif pods.awaits_start(pod):
            await self.api.update(PODS, self._started(pod), "status")

    def _started(self, pod: Obj) -> Obj:
        now = self.clock.now()
        for kind in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"):
            pod = with_condition(pod, kind, True, now)
        spec, address = pod["spec"], self._address(pod)
        init = [_status(c, timestamp(now), c.get("restartPolicy") == "Always") for c in spec.get("initContainers", ())]
        return with_fields(
            pod,
            "status",
            phase="Running",
            startTime=timestamp(now),
            podIP=address,
            podIPs=[{"ip": address}],
            initContainerStatuses=init or None,
            containerStatuses=[_status(container, timestamp(now), True) for container in spec["containers"]],
        )

    def _address(self, pod: Obj) -> str:
        try:
            return str(parse_address(annotations_of(pod).get(Settings.ip_annotation, "")))
        except ValueError:
            return str(_POD_ADDRESSES[next(self._numbers) % _POD_ADDRESSES.num_addresses])


def _status(container: Obj, now: str, running: bool) -> Obj:
    done = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": True,
        "started": running,
        "restartCount": 0,
        "state": {"running": {"startedAt": now}} if running else done,
    }
