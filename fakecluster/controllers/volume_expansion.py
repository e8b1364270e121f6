"""Grows the volume of a claim that was enlarged.

`ExpandController` is `pkg/controller/volume/expand`, which leaves the work to others. `Resizer` stands in for those:
a CSI driver's external-resizer, and the kubelet, which grows the file system of a mounted volume.
"""

from collections.abc import Iterable

from fakecluster.controllers import host_storage
from fakecluster.controllers.provisioner import local_volumes
from fakecluster.controllers.volume_protection import PODS_BY_CLAIM
from fakecluster.kubelet.nodes import is_down
from fakecluster.runtime.controller import Controller, Watch, changed, only
from fakecluster.runtime.edits import save, with_condition, with_fields, without_condition
from schedcore.kube.events import Recorder
from schedcore.model import pods, quantity, volumes
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, annotations_of, dig, is_deleting, key_of, labels_of, name_of, reference_to
from schedcore.model.resources import CLAIMS, HOSTS, NODES, PODS, VOLUMES

_RESIZING, _FAILED, _PENDING = "Resizing", "ControllerResizeError", "FileSystemResizePending"


def _is_enlarged(claim: Obj) -> bool:
    capacity = dig(claim, "status", "capacity", "storage")
    return bool(capacity) and volumes.is_bound(claim) and volumes.requested_bytes(claim) > quantity.units(capacity)


_ENLARGED_CLAIMS = Index(CLAIMS, lambda claim: [""] if _is_enlarged(claim) else [])


class ExpandController(Controller):
    component = "volume_expand"
    keeps_only_caches = True

    def watches(self) -> Iterable[Watch]:
        return [Watch(CLAIMS, lambda old, new: [key_of(new)] if old and new and _asks_for_more(old, new) else ())]

    async def reconcile(self, key: Key) -> None:
        if claim := self.lister.get(CLAIMS, key):
            message = "waiting for an external controller to expand this PVC"
            await self.recorder.normal(reference_to(claim), "ExternalExpanding", message)


def _asks_for_more(old: Obj, new: Obj) -> bool:
    return _is_enlarged(new) and volumes.requested_bytes(new) > volumes.requested_bytes(old)


class Resizer(Controller):
    keeps_only_caches = True

    def watches(self) -> Iterable[Watch]:
        return (
            only(CLAIMS, _is_enlarged),
            Watch(PODS, self._mounted, is_pure=True),
            changed(NODES, is_down, self._waiting),
            changed(HOSTS, lambda host: host.get("spec"), self._waiting),
            Watch(VOLUMES, lambda old, new: self._waiting(old) if old and not new else ()),
        )

    def _mounted(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        is_placed = new and pods.node_of(new) and not (old and pods.node_of(old))
        return [key for key, _ in volumes.claims_of(new)] if new and is_placed else ()

    def _waiting(self, _: Obj) -> Iterable[Key]:
        return map(key_of, self.lister.find(_ENLARGED_CLAIMS, ""))

    async def reconcile(self, key: Key) -> None:
        claim = self.lister.get(CLAIMS, key)
        if claim is None or is_deleting(claim) or not _is_enlarged(claim):
            return
        volume = self.lister.get(VOLUMES, Key("", volumes.volume_name_of(claim)))
        driver = volume and (annotations_of(volume).get(volumes.PROVISIONED_BY) or dig(volume, "spec", "csi", "driver"))
        if not (volume and driver):  # Nobody grows a folder or a disk that was added by hand.
            return
        events = Recorder(self.api, f"external-resizer {driver}", self.clock.now)
        is_too_small = volumes.capacity_bytes(volume) < volumes.requested_bytes(claim)
        if is_too_small and not (claim := await self._grow_volume(claim, volume, events)):
            return
        size = volume["spec"]["capacity"]["storage"]
        size = max(size, claim["spec"]["resources"]["requests"]["storage"], key=quantity.units)
        if _is_mounted_on_one_node(claim):
            await self._grow_file_system(claim, size, events)
        else:
            await self._finish(claim, size)
            await events.normal(reference_to(claim), "VolumeResizeSuccessful", "Resize volume succeeded")

    async def _grow_volume(self, claim: Obj, volume: Obj, events: Recorder) -> Obj | None:
        """The claim as it is stored then, or None if the volume's host has no room."""
        about, size = reference_to(claim), claim["spec"]["resources"]["requests"]["storage"]
        resizing = with_fields(claim, "status", allocatedResources={"storage": size})
        resizing = self._in_state(resizing, "ControllerResizeInProgress", _RESIZING)
        if host := self._full_host(volume, quantity.units(size)):
            cause = f"not enough local storage on {host}"
            failed = with_condition(resizing, _FAILED, True, self.clock.now(), message=cause)
            if await save(self.api, CLAIMS, claim, failed, "status") is not claim:
                await events.warning(about, "VolumeResizeFailed", f'resize volume "{name_of(volume)}" failed: {cause}')
            return None
        claim = await save(self.api, CLAIMS, claim, without_condition(resizing, _FAILED), "status")
        await events.normal(about, "Resizing", f"External resizer is resizing volume {name_of(volume)}")
        await self.api.update(VOLUMES, with_fields(volume, "spec", capacity={"storage": size}))
        return claim

    async def _grow_file_system(self, claim: Obj, size: str, events: Recorder) -> None:
        about = reference_to(claim)
        message = "Waiting for user to (re-)start a pod to finish file system resize of volume on node."
        pending = self._in_state(without_condition(claim, _RESIZING), "NodeResizePending", _PENDING, message=message)
        if pending != claim:
            claim = await self.api.update(CLAIMS, pending, "status")
            await events.normal(about, "FileSystemResizeRequired", "Require file system resize of volume on node")
        if user := next(filter(self._has_kubelet, self.lister.find(PODS_BY_CLAIM, str(key_of(claim)))), None):
            await self._finish(claim, size)
            message = f'MountVolume.NodeExpandVolume succeeded for volume "{volumes.volume_name_of(claim)}"'
            await Recorder(self.api, "kubelet", self.clock.now).normal(
                about, "FileSystemResizeSuccessful", f"{message} {pods.node_of(user)}"
            )

    def _has_kubelet(self, pod: Obj) -> bool:
        node = self.lister.get(NODES, Key("", pods.node_of(pod)))
        return pods.is_active(pod) and node is not None and not is_down(node)

    async def _finish(self, claim: Obj, size: str) -> None:
        for condition in (_RESIZING, _FAILED, _PENDING):
            claim = without_condition(claim, condition)
        grown = with_fields(claim, "status", capacity={"storage": size}, allocatedResourceStatuses=None)
        await self.api.update(CLAIMS, grown, "status")

    def _in_state(self, claim: Obj, state: str, condition: str, **fields: str) -> Obj:
        claim = with_fields(claim, "status", allocatedResourceStatuses={"storage": state})
        return with_condition(claim, condition, True, self.clock.now(), **fields)

    def _full_host(self, volume: Obj, size: int) -> str | None:
        """The name of the volume's host, if the inventory describes it and the volume cannot grow there."""
        for host in self.lister.all(HOSTS) if host_storage.host_labels(volume) else ():
            labels = labels_of(self.lister.get(NODES, key_of(host)) or {})
            if volumes.is_reachable(volume, name_of(host), labels):
                others = [v for v in local_volumes(self.lister, name_of(host), labels) if name_of(v) != name_of(volume)]
                return None if host_storage.has_room_to_grow(host, others, volume, size) else name_of(host)
        return None


def _is_mounted_on_one_node(claim: Obj) -> bool:
    """Only such a volume has a file system that its node must grow. A block device or a shared folder has none."""
    return claim["spec"]["volumeMode"] == "Filesystem" and "ReadWriteMany" not in claim["spec"]["accessModes"]
