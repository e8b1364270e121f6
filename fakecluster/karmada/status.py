"""Reports a member's Deployment status in the binding."""

from fakecluster.karmada.link import MemberLink
from fakecluster.runtime.edits import with_fields
from schedcore.model.objects import Key, dig
from schedcore.model.resources import DEPLOYMENTS, RESOURCE_BINDINGS

_COUNTS = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "unavailableReplicas")


class StatusGathering(MemberLink):
    async def reconcile(self, key: Key) -> None:
        copy = self.member.lister.get(DEPLOYMENTS, key)
        for binding in self.bindings(key):
            present = dig(binding, "status", "aggregatedStatus")
            others = present if isinstance(present, list) else []
            reports = [report for report in others if dig(report, "clusterName") != self.member_name]
            if copy and self.replicas(binding) is not None:
                counts = {field: copy["status"][field] for field in _COUNTS if field in copy["status"]}
                reports.append({"clusterName": self.member_name, "applied": True, "status": counts})
            reports.sort(key=lambda report: str(dig(report, "clusterName")))
            if reports != others:
                await self.api.update(
                    RESOURCE_BINDINGS, with_fields(binding, "status", aggregatedStatus=reports), "status"
                )
