"""The ControllerRevisions in which StatefulSets and DaemonSets keep their pod templates.

As `pkg/controller/history`.
"""

from fakecluster.controllers.workload import WorkloadController, after_collision, template_hash
from fakecluster.runtime.controller import Requeue
from fakecluster.runtime.edits import owned_by, save
from schedcore.model.objects import Obj, annotations_of, dig, key_of, labels_of
from schedcore.model.resources import CONTROLLER_REVISIONS, PODS

REVISION_LABEL = "controller-revision-hash"


class HistoryController(WorkloadController):
    dependents = (PODS, CONTROLLER_REVISIONS)

    async def history(self, workload: Obj, hash_label: str) -> list[Obj]:
        """The revisions, oldest first. The last has the present template: it is made, or renumbered, if need be."""
        revisions = sorted(await self.claim(workload, CONTROLLER_REVISIONS), key=lambda each: each["revision"])
        template = workload["spec"]["template"]
        present = next((each for each in reversed(revisions) if template_in(each) == template), None)
        earlier = [each for each in revisions if each is not present]
        number = earlier[-1]["revision"] + 1 if earlier else 1
        if present is None:
            return [*earlier, await self._record(workload, hash_label, number)]
        renumbered = present | {"revision": max(number, present["revision"])}
        return [*earlier, await save(self.api, CONTROLLER_REVISIONS, present, renumbered)]

    async def trim(self, workload: Obj, unused: list[Obj]) -> None:
        """Delete the oldest of the unused revisions, down to the workload's limit."""
        limit = workload["spec"]["revisionHistoryLimit"]
        for revision in unused[: max(len(unused) - limit, 0)] if limit >= 0 else ():
            await self.api.delete(CONTROLLER_REVISIONS, revision)

    async def _record(self, workload: Obj, hash_label: str, number: int) -> Obj:
        namespace, name = key_of(workload)
        template, digest = workload["spec"]["template"], template_hash(workload)
        metadata = {
            "name": f"{name[:223]}-{digest}",
            "namespace": namespace,
            "labels": labels_of(template) | {hash_label: digest},
            "annotations": annotations_of(workload),
            "ownerReferences": owned_by(workload),
        }
        # `kubectl rollout undo` sends the data as a strategic merge patch.
        revision = {
            "metadata": metadata,
            "data": {"spec": {"template": {"$patch": "replace", **template}}},
            "revision": number,
        }
        if self.lister.get(CONTROLLER_REVISIONS, key_of(revision)):
            await self.api.update(self.resource, after_collision(workload), "status")
            raise Requeue(f"the name {metadata['name']} is taken")
        return await self.api.create(CONTROLLER_REVISIONS, revision)


def template_in(revision: Obj) -> Obj:
    template = dig(revision, "data", "spec", "template")
    return (
        {field: value for field, value in template.items() if field != "$patch"} if isinstance(template, dict) else {}
    )


def revision_label(obj: Obj) -> str:
    return labels_of(obj).get(REVISION_LABEL, "")
