"""Reports the state of a member's copy in its binding. As Karmada's `pkg/controllers/status`."""

from collections.abc import Iterable

from fakecluster.karmada.bindings import readable_spec, reports_of, resource_at
from fakecluster.karmada.copies import TEMPLATE_GENERATION
from fakecluster.karmada.link import Member, MemberLink
from fakecluster.karmada.view import Follower, HubView, Reference, template_keys
from fakecluster.karmada.workloads import is_healthy, workload_of
from fakecluster.runtime.controller import Watch, related
from fakecluster.runtime.edits import with_fields
from schedcore.model.objects import Key, Obj, annotations_of


class StatusGathering(MemberLink):
    def __init__(self, view: HubView, member: Member) -> None:
        super().__init__(view, member)
        self._copies = Follower(view, member.context.lister, self)
        member.on_failure = lambda key: self.enqueue(key)

    def watches(self) -> Iterable[Watch]:
        return *super().watches(), *(related(resource, template_keys) for resource in self.view.binding_resources)

    async def reconcile(self, key: Key) -> None:
        name = self.member.name
        for binding in self.view.bindings_of(key):
            spec, before = readable_spec(binding), reports_of(binding)
            reports = {cluster: report for cluster, report in before.items() if cluster != name}
            if spec and (name in spec.targets or name in spec.evictions) and self.is_registered(key):
                report = self._report(key) if self.reaches_member(key) else before.get(name)
                reports |= {name: report} if report else {}
            if reports != before:
                listed = [reports[cluster] for cluster in sorted(reports)]
                base = binding if isinstance(binding.get("status"), dict) else binding | {"status": {}}
                await self.api.update(resource_at(key), with_fields(base, "status", aggregatedStatus=listed), "status")

    def _report(self, key: Key) -> Obj | None:
        _, copy = self._copies.get(Reference.at(key))
        if failure := self.member.failures.get(key):
            return {"clusterName": self.member.name, "applied": False, "appliedMessage": failure, "health": "Unknown"}
        if copy is None:
            return None
        health = "Healthy" if is_healthy(copy) else "Unhealthy"
        status = _reflected(copy)
        return {
            "clusterName": self.member.name,
            "applied": True,
            "health": health,
            **({"status": status} if status else {}),
        }


def _reflected(copy: Obj) -> Obj | None:
    """Of a workload that rolls out, its counts and generations. Of any other object, the whole status."""
    workload, status = workload_of(copy), copy.get("status")
    if not (workload and workload.progress):
        return status
    generation = annotations_of(copy).get(TEMPLATE_GENERATION, "")
    return {
        field: status[field] for field in (*workload.counts, "observedGeneration") if status and field in status
    } | {
        "generation": copy["metadata"]["generation"],
        "resourceTemplateGeneration": int(generation) if generation.isdecimal() and len(generation) < 19 else 0,
    }
