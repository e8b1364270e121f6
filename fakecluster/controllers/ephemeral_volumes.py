"""Creates the claim of each ephemeral volume of a pod. As `pkg/controller/volume/ephemeral`."""

from collections.abc import Iterable

from fakecluster.runtime.controller import Controller, Watch, only, owner
from fakecluster.runtime.edits import owned_by, with_fields
from schedcore.kube.api import ApiError
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj, is_deleting, name_of, reference_to
from schedcore.model.resources import CLAIMS, PODS


def _has_templates(pod: Obj) -> bool:
    return any("ephemeral" in volume for volume in pod["spec"].get("volumes", ()))


class EphemeralVolumeController(Controller):
    component = "ephemeral_volume"

    def watches(self) -> Iterable[Watch]:
        return only(PODS, _has_templates), owner(CLAIMS, PODS.kind)

    async def reconcile(self, key: Key) -> None:
        pod = self.lister.get(PODS, key)
        if pod is None or is_deleting(pod):
            return
        for claim, template in volumes.claims_of(pod):
            if template and self.lister.get(CLAIMS, claim) is None:
                await self._create(pod, claim, template)

    async def _create(self, pod: Obj, claim: Key, template: Obj) -> None:
        owned = with_fields(template, "metadata", **claim._asdict(), ownerReferences=owned_by(pod))
        try:
            await self.api.create(CLAIMS, owned)
        except ApiError as error:
            volume = claim.name.removeprefix(f"{name_of(pod)}-")
            message = f"ephemeral volume {volume}: create PVC {claim.name}: {error}"
            await self.recorder.warning(reference_to(pod), "FailedBinding", message)
            raise
