"""Keeps each ReplicaSet at its number of pods. As `pkg/controller/replicaset`."""

import math
import re
from collections import Counter

from fakecluster.controllers.workload import (
    BURST_REPLICAS,
    WorkloadController,
    available_from,
    progress_of,
    ready_since,
    restarts_of,
)
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import until_next
from fakecluster.runtime.edits import save, with_condition, with_counts, with_fields, without_condition
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.indexes import REPLICA_SETS_BY_CONTROLLER
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    condition_of,
    controller_of,
    is_deleting,
    labels_of,
    uid_of,
)
from schedcore.model.pods import DELETION_COST
from schedcore.model.resources import PODS, REPLICA_SETS
from schedcore.model.times import parse_timestamp

FAILURE = "ReplicaFailure"


class ReplicaSetController(WorkloadController):
    component = "replicaset-controller"
    resource = REPLICA_SETS

    def pods_wanted(self, workload: Obj) -> int:
        return int(workload["spec"]["replicas"])

    async def reconcile(self, key: Key) -> float | None:
        replica_set, now = self.lister.get(REPLICA_SETS, key), self.clock.now()
        if replica_set is None:
            return None
        active = [pod for pod in await self.claim(replica_set, PODS) if pods.is_active(pod)]
        available = [available_from(pod, replica_set) for pod in active]
        labels = labels_of(replica_set["spec"]["template"]).items()
        counted = with_counts(
            with_fields(replica_set, "status", replicas=len(active)),
            observedGeneration=replica_set["metadata"]["generation"],
            fullyLabeledReplicas=sum(labels <= labels_of(pod).items() for pod in active),
            readyReplicas=sum(moment < math.inf for moment in available),
            availableReplicas=sum(moment <= now for moment in available),
        )
        try:
            if not is_deleting(replica_set):
                await self._scale(replica_set, active)
        except ApiError as error:
            if condition_of(counted, FAILURE) is None:
                reason = "FailedCreate" if len(active) < replica_set["spec"]["replicas"] else "FailedDelete"
                counted = with_condition(counted, FAILURE, True, now, reason=reason, message=error.message)
            await save(self.api, REPLICA_SETS, replica_set, counted, "status")
            raise
        await save(self.api, REPLICA_SETS, replica_set, without_condition(counted, FAILURE), "status")
        return until_next(now, available)

    async def _scale(self, replica_set: Obj, active: list[Obj]) -> None:
        missing = replica_set["spec"]["replicas"] - len(active)
        pod = self.new_pod(replica_set, replica_set["spec"]["template"])
        for _ in range(min(missing, BURST_REPLICAS)):
            await self.create_pod(replica_set, pod)
        if missing < 0:
            per_node, now = self._pods_per_node(replica_set), self.clock.now()
            for pod in sorted(active, key=lambda pod: _deletion_order(pod, per_node, now))[:-missing]:
                await self.delete_pod(replica_set, pod)

    def _pods_per_node(self, replica_set: Obj) -> Counter[str]:
        """The pods of the whole Deployment on each node. As upstream, it is empty for a ReplicaSet with no owner."""
        parent = controller_of(replica_set)
        siblings = self.lister.find(REPLICA_SETS_BY_CONTROLLER, parent["uid"]) if parent else []
        related = (pod for sibling in siblings for pod in lookups.controlled(self.lister, PODS, sibling))
        return Counter(pods.node_of(pod) for pod in related if pods.is_active(pod))


def _deletion_order(pod: Obj, per_node: Counter[str], now: float) -> tuple[object, ...]:
    """A sort key: the pod with the lowest is deleted first. As `ActivePodsWithRanks`."""

    def age(moment: float) -> int:
        """Ages count by their power of two in nanoseconds, so that among pods of about one age the UID decides."""
        return int(max(now - moment, 0) * 1e9).bit_length()

    cost = annotations_of(pod).get(DELETION_COST, "")
    return (
        progress_of(pod),
        int(cost) if re.fullmatch("-?[0-9]{1,10}", cost) else 0,
        -per_node[pods.node_of(pod)],
        age(ready_since(pod)),
        -max(restarts_of(pod), default=0),
        age(parse_timestamp(pod["metadata"]["creationTimestamp"])),
        uid_of(pod),
    )
