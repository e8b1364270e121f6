"""Creates the claim of each ephemeral volume of a pod. As `pkg/controller/volume/ephemeral`."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, only, owner
from fakecluster.runtime.edits import owned_by, with_fields
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj, is_deleting
from schedcore.model.resources import CLAIMS, PODS


def _has_templates(pod: Obj) -> bool:
    return any("ephemeral" in volume for volume in pod["spec"].get("volumes", ()))


class EphemeralVolumeController(Controller):
    def watches(self) -> Iterable[Watch]:
        return only(PODS, _has_templates), owner(CLAIMS, PODS.kind)

    async def reconcile(self, key: Key) -> None:
        pod = self.lister.get(PODS, key)
        if pod is None or is_deleting(pod):
            return
        for claim, template in volumes.claims_of(pod):
            if template and self.lister.get(CLAIMS, claim) is None:
                await self.api.create(
                    CLAIMS,
                    with_fields(template, "metadata", **claim._asdict(), ownerReferences=owned_by(pod)),
                )
