"""Reports a member's readiness, kinds and resources in its Cluster. As Karmada's `pkg/controllers/status`."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from fakecluster.karmada.view import Served
from fakecluster.karmada.workloads import requests_of, resource_list
from fakecluster.runtime.controller import Context, Controller, Watch, changed
from fakecluster.runtime.edits import save, with_condition, with_fields
from fakecluster.schema import tables
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, dig, has_condition, name_of, uid_of
from schedcore.model.resources import CLUSTERS, CRDS, NODES, PODS

_READINESS = {
    True: {"reason": "ClusterReady", "message": "cluster is healthy and ready to accept workloads"},
    False: {"reason": "ClusterNotReachable", "message": "cluster is not reachable"},
}


class ClusterStatus(Controller):
    """It keeps running totals, so a change to one pod or node costs the same in a member of any size."""

    program = "karmada-controller-manager"

    def __init__(self, hub: Context, name: str, member: Context, served: Served) -> None:
        super().__init__(hub)
        self._key = Key("", name)
        self._member = member
        self._served = served
        self._is_reachable = True
        self._totals: defaultdict[str, pods.Amounts] = defaultdict(Counter)
        self._nodes = Counter(totalNum=0, readyNum=0)

    def watches(self) -> Iterable[Watch]:
        return (
            changed(CLUSTERS, uid_of, lambda cluster: [self._key] if name_of(cluster) == self._key.name else []),
            Watch(NODES, self._on_node, self._member.lister),
            Watch(PODS, self._on_pod, self._member.lister),
            Watch(CRDS, lambda old, new: [self._key], self._member.lister),
        )

    def set_reachable(self, is_reachable: bool) -> None:
        self._is_reachable = is_reachable
        self.enqueue(self._key)

    async def reconcile(self, key: Key) -> None:
        if cluster := self.lister.get(CLUSTERS, key):
            is_ready = self._is_reachable
            reported = with_condition(cluster, "Ready", is_ready, self.clock.now(), **_READINESS[is_ready])
            await save(self.api, CLUSTERS, cluster, with_fields(reported, "status", **self._facts()), "status")

    def _facts(self) -> Obj:
        if not self._is_reachable:
            return {}
        kinds = defaultdict(list)
        for resource in sorted(self._served()):
            kinds[resource.api_version].append({"name": resource.plural, "kind": resource.kind})
        return {
            "kubernetesVersion": tables.version()["gitVersion"],
            "apiEnablements": [{"groupVersion": version, "resources": listed} for version, listed in kinds.items()],
            "nodeSummary": dict(+self._nodes),
            "resourceSummary": {part: resource_list(amounts) for part, amounts in self._totals.items() if +amounts},
        }

    def _on_node(self, old: Obj | None, new: Obj | None) -> list[Key]:
        before, after = (
            node and (dig(node, "status", "allocatable"), has_condition(node, "Ready")) for node in (old, new)
        )
        if before == after:
            return []
        for node, count in ((old, Counter.subtract), (new, Counter.update)):
            if node:
                count(self._totals["allocatable"], pods.amounts(dig(node, "status", "allocatable")))
                count(self._nodes, {"totalNum": 1, "readyNum": int(has_condition(node, "Ready"))})
        return [self._key]

    def _on_pod(self, old: Obj | None, new: Obj | None) -> list[Key]:
        if old and new and old["spec"] == new["spec"] and pods.is_finished(old) == pods.is_finished(new):
            return []
        for pod, count in ((old, Counter.subtract), (new, Counter.update)):
            if pod and not pods.is_finished(pod):
                part = "allocated" if pods.node_of(pod) else "allocating"
                count(self._totals[part], {**requests_of(pod["spec"]), "pods": 1})
        return [self._key]
