"""Stands in for the provisioner of every storage class.

It has the last word on a host's local storage, as a CSI driver does: it takes one claim at a time and
counts only the volumes that exist.
"""

from collections.abc import Callable, Iterable

from fakecluster.controllers import host_storage
from fakecluster.controllers.volume_binder import PROVISIONER
from fakecluster.runtime.controller import Controller, Watch, itself
from fakecluster.runtime.edits import with_annotations
from schedcore.cache.node_info import NodeInfo, NodeUsage
from schedcore.inventory.settings import Settings
from schedcore.kube.events import Recorder
from schedcore.model import volumes
from schedcore.model.indexes import Index
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, name_of, reference_to, uid_of
from schedcore.model.resources import CLAIMS, HOSTS, NODES, STORAGE_CLASSES, VOLUMES

_VOLUMES_BY_CLAIMANT = Index(VOLUMES, lambda volume: [str(volumes.claimant_of(volume))])
_VOLUMES_BY_HOST_LABEL = Index(VOLUMES, host_storage.host_labels)


class Provisioner(Controller):
    def watches(self) -> Iterable[Watch]:
        return [itself(CLAIMS)]

    async def reconcile(self, key: Key) -> None:
        claim = self.lister.get(CLAIMS, key)
        if claim is None or is_deleting(claim) or PROVISIONER not in annotations_of(claim):
            return
        storage_class = self.lister.get(STORAGE_CLASSES, Key("", volumes.class_of(claim) or ""))
        if storage_class is None or volumes.volume_name_of(claim) or self._has_volume(claim):
            return
        marked = annotations_of(claim).get(volumes.SELECTED_NODE)
        node = NodeInfo(marked, self.lister.get(NODES, Key("", marked)), NodeUsage()) if marked else None
        if node is None and volumes.waits_for_consumer(storage_class):
            return
        if node and not self._has_room(node, claim):
            events = Recorder(self.api, storage_class["provisioner"], self.clock.now)
            await events.warning(reference_to(claim), "ProvisioningFailed", f"not enough local storage on {node.name}")
            # Clearing the mark tells the scheduler to choose again.
            await self.api.update(CLAIMS, with_annotations(claim, {volumes.SELECTED_NODE: None}))
        else:
            await self.api.create(VOLUMES, _volume(claim, storage_class, node, self.source))

    def source(self, volume: str) -> Obj:
        """Where the data of a new volume is."""
        return {"csi": {"driver": "volumes.fakecluster.dev", "volumeHandle": volume}}

    def _has_volume(self, claim: Obj) -> bool:
        """Whether a volume of sufficient size is reserved for the claim, and only waits to be bound."""
        return any(
            volumes.is_reserved_for(volume, claim) and volumes.capacity_bytes(volume) >= volumes.requested_bytes(claim)
            for volume in self.lister.find(_VOLUMES_BY_CLAIMANT, str(key_of(claim)))
        )

    def _has_room(self, node: NodeInfo, claim: Obj) -> bool:
        """Storage that the inventory does not describe has no limit."""
        host = self.lister.get(HOSTS, Key("", node.name))
        if host is None or volumes.class_of(claim) != Settings.storage_class:
            return True
        here = {
            name_of(volume): volume
            for key, value in (*node.labels.items(), ("metadata.name", node.name))
            for volume in self.lister.find(_VOLUMES_BY_HOST_LABEL, f"{key}={value}")
            if volumes.is_reachable(volume, node.name, node.labels)
        }
        return host_storage.has_room(host, here.values(), volumes.requested_bytes(claim))


class Reclaimer(Controller):
    """Deletes a provisioned volume when its claim is gone, if its policy says so."""

    def watches(self) -> Iterable[Watch]:
        return [itself(VOLUMES)]

    async def reconcile(self, key: Key) -> None:
        volume = self.lister.get(VOLUMES, key)
        if volume and not is_deleting(volume) and volumes.is_reclaimable(volume):
            await self.api.delete(VOLUMES, volume)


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
    if node:
        here = {"key": HOSTNAME, "operator": "In", "values": [node.labels.get(HOSTNAME, node.name)]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [here]}]}}
    return {
        "metadata": {"name": name, "annotations": {volumes.PROVISIONED_BY: storage_class["provisioner"]}},
        "spec": spec,
    }
