"""A cluster's workers, which stand in for a scenario's nodes. One that is not in use is parked behind a taint."""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple, Self

from conformance.targets.kind import commands
from fakecluster import builders
from fakecluster.real.reset import our_writes
from schedcore.errors import InputError
from schedcore.kube.api import Api
from schedcore.model import pods
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Key, Obj, annotations_of, dig, has_condition, key_of, labels_of, name_of
from schedcore.model.resources import NODES, PODS

BALLAST = "conformance-ballast"
PARKED = {"key": "conformance.schedcore.dev/parked", "effect": "NoSchedule"}
_SYSTEM_NAMESPACES = ("kube-system", "kube-node-lease", "local-path-storage")
_OWN_LABELS = ("kubernetes.io/os", "kubernetes.io/arch", "beta.kubernetes.io/os", "beta.kubernetes.io/arch")
_OWN_ANNOTATIONS = ("kubeadm.alpha.kubernetes.io/", "node.alpha.kubernetes.io/", "volumes.kubernetes.io/")


class Room(NamedTuple):
    """An amount of allocatable CPU and memory."""

    cpu: int
    """In millicores."""
    memory: int

    @classmethod
    def of(cls, amounts: Mapping[str, int]) -> Self:
        return cls(amounts.get("cpu", 0), amounts.get("memory", 0))

    def less(self, other: "Room") -> "Room":
        return Room(self.cpu - other.cpu, self.memory - other.memory)


def is_systems(obj: Obj) -> bool:
    """Whether the object belongs to the cluster's own system, and not to a scenario."""
    namespace = key_of(obj).namespace
    return namespace == BALLAST or (namespace in _SYSTEM_NAMESPACES and not our_writes(obj))


class Workers:
    def __init__(self, api: Api, free: dict[str, Room], pause_image: str) -> None:
        self._api = api
        self.free = free
        """What the system's pods leave of each worker, in the order of their names."""
        self.pause_image = pause_image
        self.in_use: set[str] = set()

    def __len__(self) -> int:
        return len(self.free)

    @classmethod
    async def find(cls, api: Api) -> Self:
        nodes = [node for node in await api.list(NODES) if not name_of(node).endswith("-control-plane")]
        free = {name_of(node): Room.of(pods.amounts(dig(node, "status", "allocatable"))) for node in nodes}
        for pod in await api.list(PODS):
            if pods.node_of(pod) in free and key_of(pod).namespace != BALLAST:
                free[pods.node_of(pod)] = free[pods.node_of(pod)].less(Room.of(pods.requests(pod)))
        images = (name for node in nodes for image in dig(node, "status", "images") or () for name in image["names"])
        pause = next((name for name in images if "/pause:" in name), "")
        if nodes and not pause:
            raise InputError("the node image holds no pause image, which a scenario's containers run")
        return cls(api, free, pause)

    async def park_all(self) -> None:
        await asyncio.gather(*map(self.park, self.free))

    async def park(self, name: str) -> Obj:
        """Taint the worker, and remove the labels and annotations that a scenario gave it."""
        self.in_use.discard(name)
        node = await self._api.get(NODES, Key("", name))
        metadata = {
            "labels": {key: None for key in labels_of(node) if key not in _OWN_LABELS} | {HOSTNAME: name},
            "annotations": {key: None for key in annotations_of(node) if not key.startswith(_OWN_ANNOTATIONS)},
        }
        spec = {"taints": [PARKED], "unschedulable": None}
        return await self._api.patch(NODES, key_of(node), {"metadata": metadata, "spec": spec})

    async def assign(self, node: Obj) -> Obj:
        """Have the worker of that name take on the node's labels, annotations and taints."""
        self.in_use.add(name_of(node))
        metadata = {"labels": labels_of(node), "annotations": annotations_of(node)}
        patch = {"metadata": metadata, "spec": {"taints": None, **node.get("spec", {})}}
        return await self._api.patch(NODES, key_of(node), patch)

    async def leave_room(self, wanted: Mapping[str, Room]) -> None:
        """A worker advertises the whole machine, so a ballast pod requests all that its node should not have."""
        await asyncio.gather(*(self._load(name, self.free[name].less(room)) for name, room in wanted.items()))

    async def _load(self, node: str, weight: Room) -> None:
        requests = {"cpu": f"{weight.cpu}m", "memory": str(weight.memory)}
        ballast = builders.pod(
            node,
            metadata={"namespace": BALLAST},
            containers=[builders.container(requests=requests, image=self.pause_image)],
            nodeName=node,
            priorityClassName="system-node-critical",
            tolerations=[{"operator": "Exists"}],
            automountServiceAccountToken=False,
        )

        async def is_loaded() -> bool:
            present = await self._api.find(PODS, key_of(ballast))
            if present is None:
                await self._api.create(PODS, ballast)
            elif pods.is_finished(present) or Room.of(pods.requests(present)) != weight:
                await self._api.delete(PODS, present, gracePeriodSeconds=0)
            else:
                return has_condition(present, "Ready")
            return False

        await commands.until(is_loaded, f"the ballast pod of {node}")
