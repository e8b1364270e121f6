"""Removes the finalizer of a deleted claim or volume once nothing uses it.

As `pkg/controller/volume/pvcprotection` and `pvprotection`.
"""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, itself, related
from fakecluster.runtime.edits import remove_finalizer
from schedcore.model import pods, volumes
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, is_deleting
from schedcore.model.resources import CLAIMS, PODS, VOLUMES
from schedcore.model.volumes import CLAIM_PROTECTION, VOLUME_PROTECTION


def _claims_in_use(pod: Obj) -> list[Key]:
    """A pod that has finished still counts, and one that has no node does not."""
    return [key for key, _ in volumes.claims_of(pod)] if pods.node_of(pod) else []


PODS_BY_CLAIM = Index(PODS, lambda pod: map(str, _claims_in_use(pod)))


class ClaimProtection(Controller):
    def watches(self) -> Iterable[Watch]:
        return itself(CLAIMS), related(PODS, _claims_in_use)

    async def reconcile(self, key: Key) -> None:
        claim = self.lister.get(CLAIMS, key)
        if claim and is_deleting(claim) and not self.lister.find(PODS_BY_CLAIM, str(key)):
            await remove_finalizer(self.api, CLAIMS, claim, CLAIM_PROTECTION)


class VolumeProtection(Controller):
    def watches(self) -> Iterable[Watch]:
        return [itself(VOLUMES)]

    async def reconcile(self, key: Key) -> None:
        volume = self.lister.get(VOLUMES, key)
        if volume and is_deleting(volume) and volume["status"]["phase"] != "Bound":
            await remove_finalizer(self.api, VOLUMES, volume, VOLUME_PROTECTION)
