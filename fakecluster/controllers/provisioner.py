"""Stands in for the provisioner of every storage class.

It has the last word on a host's local storage, as a CSI driver does: it takes one claim at a time and
counts only the volumes that exist. It uses no predicate, so it can judge a subject whose predicate is wrong.
"""

from collections.abc import Callable, Iterable
from functools import partial

from fakecluster.controllers.volume_binder import PROVISIONER
from fakecluster.runtime.controller import Context, Controller, Watch, itself
from fakecluster.runtime.edits import with_annotations
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.hosts import Host
from schedcore.kube.events import Recorder
from schedcore.model import volumes
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, reference_to, uid_of
from schedcore.model.resources import CLAIMS, HOSTS, NODES, STORAGE_CLASSES, VOLUMES
from schedcore.state import ClusterState


class Provisioner(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._state = ClusterState()
        for resource in (HOSTS, VOLUMES):
            self.view.subscribe(resource, partial(self._state.observe, resource))

    def watches(self) -> Iterable[Watch]:
        return [itself(CLAIMS)]

    async def reconcile(self, key: Key) -> None:
        claim = self.view.get(CLAIMS, key)
        if claim is None or is_deleting(claim) or PROVISIONER not in annotations_of(claim):
            return
        storage_class = self.view.get(STORAGE_CLASSES, Key("", volumes.class_of(claim) or ""))
        if storage_class is None or volumes.volume_name_of(claim) or self._state.storage.volume_of(claim):
            return
        marked = annotations_of(claim).get(volumes.SELECTED_NODE)
        node = self._state.node(marked, self.view.get(NODES, Key("", marked))) if marked else None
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

    def _has_room(self, node: NodeInfo, claim: Obj) -> bool:
        """Storage that the inventory does not describe has no limit."""
        host, storage = self._state.catalog.hosts.get(node.name), self._state.storage
        if host is None or not storage.is_local(claim):
            return True
        return (
            isinstance(host, Host) and storage.volume_bytes(node) + volumes.requested_bytes(claim) <= host.local_bytes
        )


class Reclaimer(Controller):
    """Deletes a provisioned volume when its claim is gone, if its policy says so."""

    def watches(self) -> Iterable[Watch]:
        return [itself(VOLUMES)]

    async def reconcile(self, key: Key) -> None:
        volume = self.view.get(VOLUMES, key)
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
