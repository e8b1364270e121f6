"""Binds claims to volumes, and keeps the phases of both. As `pkg/controller/volume/persistentvolume`."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, itself, related
from fakecluster.runtime.edits import save, with_annotations, with_fields
from schedcore.model import volumes
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, name_of, reference_to
from schedcore.model.resources import CLAIMS, STORAGE_CLASSES, VOLUMES

PROVISIONER = "volume.kubernetes.io/storage-provisioner"
"""This annotation on a claim asks the named provisioner for a volume."""

_FREE = ""
_VOLUMES_BY_CLAIMANT = Index(VOLUMES, lambda volume: [str(volumes.claimant_of(volume) or _FREE)])
_CLAIMS_BY_VOLUME = Index(CLAIMS, lambda claim: [volumes.volume_name_of(claim)])


class ClaimBinder(Controller):
    component = "persistentvolume-controller"

    def watches(self) -> Iterable[Watch]:
        return (
            itself(CLAIMS),
            related(VOLUMES, self._interested),
            related(STORAGE_CLASSES, lambda _: self._naming("")),
        )

    def _naming(self, volume: str) -> list[Key]:
        return [key_of(claim) for claim in self.lister.find(_CLAIMS_BY_VOLUME, volume)]

    def _interested(self, volume: Obj) -> list[Key]:
        claimant = volumes.claimant_of(volume)
        return self._naming(name_of(volume)) + ([claimant] if claimant else self._naming(""))

    async def reconcile(self, key: Key) -> None:
        claim = self.lister.get(CLAIMS, key)
        if claim is None or is_deleting(claim):
            return
        storage_class = self.lister.get(STORAGE_CLASSES, Key("", volumes.class_of(claim) or ""))
        delayed = volumes.waits_for_consumer(storage_class)
        if volume := self._volume_for(claim, delayed):
            await self._bind(claim, volume)
        elif volumes.is_bound(claim):
            lost = with_fields(claim, "status", phase="Lost", accessModes=None, capacity=None)
            await save(self.api, CLAIMS, claim, lost, "status")
        elif not volumes.volume_name_of(claim):
            await self._provision(claim, storage_class)

    async def _provision(self, claim: Obj, storage_class: Obj | None) -> None:
        """Ask for a volume, or say in an event why the claim waits."""
        about, class_name = reference_to(claim), volumes.class_of(claim)
        if not class_name:
            why = "no persistent volumes available for this claim and no storage class is set"
            await self.recorder.normal(about, "FailedBinding", why)
        elif storage_class is None:
            why = f'storageclass.storage.k8s.io "{class_name}" not found'
            await self.recorder.warning(about, "ProvisioningFailed", why)
        elif volumes.waits_for_consumer(storage_class) and volumes.SELECTED_NODE not in annotations_of(claim):
            why = "waiting for first consumer to be created before binding"
            await self.recorder.normal(about, "WaitForFirstConsumer", why)
        elif storage_class["provisioner"] == volumes.NO_PROVISIONER:
            why = f"no volume plugin matched name: {volumes.NO_PROVISIONER}"
            await self.recorder.warning(about, "ProvisioningFailed", why)
        else:
            await save(self.api, CLAIMS, claim, with_annotations(claim, {PROVISIONER: storage_class["provisioner"]}))

    def _volume_for(self, claim: Obj, delayed: bool) -> Obj | None:
        if name := volumes.volume_name_of(claim):
            named = self.lister.get(VOLUMES, Key("", name))
            return (
                named if named and (volumes.is_reserved_for(named, claim) or volumes.can_serve(named, claim)) else None
            )
        for volume in self.lister.find(_VOLUMES_BY_CLAIMANT, str(key_of(claim))):
            if volumes.awaits(volume, claim):
                return volume
        if delayed:  # The scheduler chooses.
            return None
        free = (volume for volume in self.lister.find(_VOLUMES_BY_CLAIMANT, _FREE) if volumes.can_serve(volume, claim))
        return min(free, key=volumes.capacity_bytes, default=None)

    async def _bind(self, claim: Obj, volume: Obj) -> None:
        await save(self.api, VOLUMES, volume, with_fields(volume, "spec", claimRef=reference_to(claim)))
        named = with_annotations(
            with_fields(claim, "spec", volumeName=name_of(volume)), {volumes.BIND_COMPLETED: "yes"}
        )
        claim = await save(self.api, CLAIMS, claim, named)
        offered = {field: volume["spec"][field] for field in ("accessModes", "capacity")}
        if claim["status"]["phase"] == "Bound" and "capacity" in claim["status"]:
            del offered["capacity"]  # From here on, whoever grows the volume reports its size.
        await save(self.api, CLAIMS, claim, with_fields(claim, "status", phase="Bound", **offered), "status")


class VolumePhases(Controller):
    def watches(self) -> Iterable[Watch]:
        return itself(VOLUMES), related(CLAIMS, self._reserved)

    def _reserved(self, claim: Obj) -> Iterable[Key]:
        return map(key_of, self.lister.find(_VOLUMES_BY_CLAIMANT, str(key_of(claim))))

    async def reconcile(self, key: Key) -> None:
        volume = self.lister.get(VOLUMES, key)
        if volume is None:
            return
        claimant = volumes.claimant_of(volume)
        if claimant is None or not volume["spec"]["claimRef"].get("uid"):
            phase = "Available"
        else:
            claim = self.lister.get(CLAIMS, claimant)
            phase = "Bound" if claim and volumes.is_reserved_for(volume, claim) else "Released"
        await save(self.api, VOLUMES, volume, with_fields(volume, "status", phase=phase), "status")
