"""Stands in for the provisioner of every storage class.

It has the last word on a host's local storage, as a CSI driver does: it takes one claim at a time and
counts only the volumes that exist.
"""

from collections.abc import Callable, Iterable, Mapping

from fakecluster.controllers import host_storage
from fakecluster.controllers.volume_binder import PROVISIONER
from fakecluster.runtime.controller import Controller, Watch, changed, itself
from fakecluster.runtime.edits import with_annotations
from schedcore.cache.node_info import NodeInfo, NodeUsage
from schedcore.inventory.settings import Settings
from schedcore.kube.events import Recorder
from schedcore.kube.lister import Lister
from schedcore.model import volumes
from schedcore.model.indexes import Index
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import CLAIMS, HOSTS, NODES, STORAGE_CLASSES, VOLUMES

_VOLUMES_BY_CLAIMANT = Index(VOLUMES, lambda volume: [str(volumes.claimant_of(volume))])
_VOLUMES_BY_HOST_LABEL = Index(VOLUMES, host_storage.host_labels)
_UNPLACED_CLAIMS_BY_CLASS = Index(CLAIMS, lambda claim: [volumes.class_of(claim) or ""] if _is_unplaced(claim) else [])


class Provisioner(Controller):
    def watches(self) -> Iterable[Watch]:
        return (
            itself(CLAIMS),
            changed(HOSTS, lambda host: host.get("spec"), self._unplaced),
            changed(NODES, labels_of, self._unplaced),
            Watch(VOLUMES, lambda old, new: self._unplaced(old) if old and not new else (), is_pure=True),
        )

    def _unplaced(self, _: Obj) -> Iterable[Key]:
        """The claims that may be waiting for a host to have room."""
        return map(key_of, self.lister.find(_UNPLACED_CLAIMS_BY_CLASS, Settings.storage_class))

    async def reconcile(self, key: Key) -> None:
        claim = self.lister.get(CLAIMS, key)
        if claim is None or is_deleting(claim) or PROVISIONER not in annotations_of(claim):
            return
        storage_class = self.lister.get(STORAGE_CLASSES, Key("", volumes.class_of(claim) or ""))
        if storage_class is None or volumes.volume_name_of(claim) or self._has_volume(claim):
            return
        marked = annotations_of(claim).get(volumes.SELECTED_NODE)
        if not marked and volumes.waits_for_consumer(storage_class):
            return
        nodes = [self._node(marked)] if marked else self._local_nodes(storage_class)
        node = next((each for each in nodes if self._has_room(each, claim)), None)
        if node or not nodes:
            await self.api.create(VOLUMES, _volume(claim, storage_class, node, self.source))
            return
        events, where = Recorder(self.api, storage_class["provisioner"], self.clock.now), marked or "any host"
        await events.warning(reference_to(claim), "ProvisioningFailed", f"not enough local storage on {where}")
        if marked:  # Clearing the mark tells the scheduler to choose again.
            await self.api.update(CLAIMS, with_annotations(claim, {volumes.SELECTED_NODE: None}))

    def source(self, volume: str) -> Obj:
        """Where the data of a new volume is."""
        return {"csi": {"driver": "volumes.fakecluster.dev", "volumeHandle": volume}}

    def _has_volume(self, claim: Obj) -> bool:
        return any(volumes.awaits(each, claim) for each in self.lister.find(_VOLUMES_BY_CLAIMANT, str(key_of(claim))))

    def _node(self, name: str) -> NodeInfo:
        return NodeInfo(name, self.lister.get(NODES, Key("", name)), NodeUsage())

    def _local_nodes(self, storage_class: Obj) -> list[NodeInfo]:
        """Where a volume may lie if no scheduler chooses. Empty if the inventory does not describe its storage."""
        hosts = self.lister.all(HOSTS) if name_of(storage_class) == Settings.storage_class else ()
        nodes = map(self._node, sorted(name_of(host) for host in hosts if dig(host, "spec", "storages")))
        return [node for node in nodes if node.node and volumes.allows_topology(storage_class, node.labels)]

    def _has_room(self, node: NodeInfo, claim: Obj) -> bool:
        """Storage that the inventory does not describe has no limit."""
        host = self.lister.get(HOSTS, Key("", node.name))
        if host is None or volumes.class_of(claim) != Settings.storage_class:
            return True
        here = local_volumes(self.lister, node.name, node.labels)
        return host_storage.has_room(host, here, volumes.requested_bytes(claim))


class Reclaimer(Controller):
    """Deletes a provisioned volume when its claim is gone, if its policy says so."""

    def watches(self) -> Iterable[Watch]:
        return [itself(VOLUMES)]

    async def reconcile(self, key: Key) -> None:
        volume = self.lister.get(VOLUMES, key)
        if volume and not is_deleting(volume) and volumes.is_reclaimable(volume):
            await self.api.delete(VOLUMES, volume)


def local_volumes(lister: Lister, node: str, labels: Mapping[str, str]) -> Iterable[Obj]:
    """The volumes that take up a host's storage."""
    return {
        name_of(volume): volume
        for key, value in (*labels.items(), ("metadata.name", node))
        for volume in lister.find(_VOLUMES_BY_HOST_LABEL, f"{key}={value}")
        if volumes.is_reachable(volume, node, labels)
    }.values()


def _is_unplaced(claim: Obj) -> bool:
    """Whether a volume has been asked for, and no node has been chosen for it."""
    annotations = annotations_of(claim)
    return PROVISIONER in annotations and not (volumes.SELECTED_NODE in annotations or volumes.volume_name_of(claim))


def _volume(claim: Obj, storage_class: Obj, node: NodeInfo | None, source: Callable[[str], Obj]) -> Obj:
    name, wanted = f"pvc-{uid_of(claim)}", claim["spec"]
    spec = {
        "capacity": {"storage": wanted["resources"]["requests"]["storage"]},
        "accessModes": wanted["accessModes"],
        "volumeMode": wanted["volumeMode"],
        "storageClassName": storage_class["metadata"]["name"],
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        "claimRef": reference_to(claim),
        **source(name),
    }
    if attributes := wanted.get("volumeAttributesClassName"):
        spec["volumeAttributesClassName"] = attributes
    if node:
        here = {"key": HOSTNAME, "operator": "In", "values": [node.labels.get(HOSTNAME, node.name)]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}}
    return {
        "metadata": {"name": name, "annotations": {volumes.PROVISIONED_BY: storage_class["provisioner"]}},
        "spec": spec,
    }
