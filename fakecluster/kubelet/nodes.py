"""What a kubelet reports of its node. As `pkg/kubelet/kubelet_node_status.go`."""

import uuid
from collections.abc import Iterable

from fakecluster.kubelet import addresses
from fakecluster.kubelet.annotations import DOWN, DOWN_SINCE
from fakecluster.runtime.controller import Context, Controller, Watch, changed, itself
from fakecluster.runtime.edits import save, with_annotations, with_condition, with_fields
from fakecluster.schema import tables
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Key, Obj, annotations_of, condition_of, dig, key_of, labels_of, name_of, uid_of
from schedcore.model.resources import LEASES, NODES
from schedcore.model.times import micro_timestamp, parse_timestamp, timestamp

CONDITIONS = {
    "MemoryPressure": (False, "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    "DiskPressure": (False, "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    "PIDPressure": (False, "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    "Ready": (True, "KubeletReady", "kubelet is posting ready status"),
}
"""The status, reason and message of each on a healthy node."""
PORT = 10250
_ALWAYS_REPORTED = ("kubeletVersion", "machineID")
"""A node that has these in its `nodeInfo` has been described, perhaps by a real kubelet."""
_LEASE_SECONDS = 40


def is_down(node: Obj) -> bool:
    return annotations_of(node).get(DOWN, "false") != "false"


def is_registered(node: Obj) -> bool:
    return bool(dig(node, "status", "addresses"))


def silent_since(node: Obj) -> float | None:
    try:
        return parse_timestamp(annotations_of(node)[DOWN_SINCE]) if is_down(node) else None
    except (KeyError, ValueError):
        return None


class NodeRegistration(Controller):
    """Gives a node its host name, address and `nodeInfo`, and a healthy value for each condition that it lacks."""

    program = "kubelet"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._addresses = addresses.for_nodes(self.lister)

    def watches(self) -> Iterable[Watch]:
        return [itself(NODES)]

    async def reconcile(self, key: Key) -> None:
        node = self.lister.get(NODES, key)
        if node is None:
            return
        now = self.clock.now()
        is_back = DOWN_SINCE in annotations_of(node) and not is_down(node)
        reported = with_fields(node, "metadata", labels={HOSTNAME: key.name[:63].rstrip(".-")} | labels_of(node))
        since = timestamp(silent_since(node) or now) if is_down(node) else None
        reported = with_annotations(self._described(reported), {DOWN_SINCE: since})
        for kind, (status, reason, message) in CONDITIONS.items():
            if is_back or condition_of(node, kind) is None:
                reported = with_condition(
                    reported, kind, status, now, lastHeartbeatTime=timestamp(now), reason=reason, message=message
                )
        await save(self.api, NODES, node, reported, "status")  # A node's status route writes its metadata too.

    def _described(self, node: Obj) -> Obj:
        if not is_registered(node):
            listed = [
                {"type": "InternalIP", "address": self._addresses.take()},
                {"type": "Hostname", "address": name_of(node)},
            ]
            node = with_fields(node, "status", addresses=listed)
        given = dig(node, "status", "nodeInfo") or {}
        if not all(map(given.get, _ALWAYS_REPORTED)):
            info = given | {name: value for name, value in _node_info(node).items() if not given.get(name)}
            node = with_fields(node, "status", nodeInfo=info)
        if not dig(node, "status", "daemonEndpoints", "kubeletEndpoint", "Port"):
            node = with_fields(node, "status", daemonEndpoints={"kubeletEndpoint": {"Port": PORT}})
        return node


def _node_info(node: Obj) -> Obj:
    labels, machine = labels_of(node), uuid.uuid5(uuid.NAMESPACE_OID, uid_of(node))
    version = tables.version()["gitVersion"]
    return {
        "architecture": labels.get("kubernetes.io/arch") or "amd64",
        "bootID": str(uuid.uuid5(machine, "boot")),
        "containerRuntimeVersion": f"fakecluster://{version.removeprefix('v')}",
        "kernelVersion": "6.1.0",
        "kubeletVersion": version,
        "machineID": machine.hex,
        "operatingSystem": labels.get("kubernetes.io/os") or "linux",
        "osImage": "fakecluster",
        "systemUUID": str(machine),
    }


class NodeHeartbeat(Controller):
    """Renews each node's Lease, without which a real controller manager marks the node Unknown."""

    def watches(self) -> Iterable[Watch]:
        return [changed(NODES, is_down, lambda node: [key_of(node)])]

    async def reconcile(self, key: Key) -> float | None:
        node = self.lister.get(NODES, key)
        if node is None or is_down(node):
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
