"""One step of a ReplicaSet: create or delete pods, and count them."""

from fakecluster.controllers.replicaset.replicas import Replicas
from fakecluster.controllers.workload import BURST_REPLICAS, WorkloadController
from fakecluster.runtime.controller import until_next
from fakecluster.runtime.edits import save, with_condition, with_counts, with_fields, without_condition
from schedcore.kube.api import ApiError
from schedcore.model.indexes import REPLICA_SETS_BY_CONTROLLER
from schedcore.model.objects import Key, Obj, condition_of, controller_of, is_deleting
from schedcore.model.resources import REPLICA_SETS, REPLICATION_CONTROLLERS

FAILURE = "ReplicaFailure"


class ReplicaSetController(WorkloadController):
    component = "replicaset-controller"
    resource = REPLICA_SETS

    def pods_wanted(self, workload: Obj) -> int:
        return int(workload["spec"]["replicas"])

    async def reconcile(self, key: Key) -> float | None:
        replica_set, now = self.lister.get(self.resource, key), self.clock.now()
        if replica_set is None:
            return None
        replicas = await self.claim_pods(replica_set, Replicas, now)
        count = replicas.groups.count
        counted = with_counts(
            with_fields(replica_set, "status", replicas=count("active")),
            observedGeneration=replica_set["metadata"]["generation"],
            fullyLabeledReplicas=count("fully labeled"),
            readyReplicas=count("ready"),
            availableReplicas=count("available"),
        )
        missing = 0 if is_deleting(replica_set) else replica_set["spec"]["replicas"] - count("active")
        try:
            if missing > 0:
                pod = self.new_pod(replica_set, replica_set["spec"]["template"])
                for _ in range(min(missing, BURST_REPLICAS)):
                    await self.create_pod(replica_set, pod)
            elif missing < 0:
                await self._scale_down(replica_set, replicas, -missing, now)
        except ApiError as error:
            if condition_of(counted, FAILURE) is None:
                reason = "FailedCreate" if missing > 0 else "FailedDelete"
                counted = with_condition(counted, FAILURE, True, now, reason=reason, message=error.message)
            await save(self.api, self.resource, replica_set, counted, "status")
            raise
        await save(self.api, self.resource, replica_set, without_condition(counted, FAILURE), "status")
        return until_next(now, [replicas.next_available])

    async def _scale_down(self, replica_set: Obj, replicas: Replicas, surplus: int, now: float) -> None:
        """A node is as crowded as it has pods of the whole Deployment. As upstream, none is if there is no owner."""
        parent = controller_of(replica_set)
        siblings = self.lister.find(REPLICA_SETS_BY_CONTROLLER, parent["uid"]) if parent else []
        related = [await self.claim_pods(sibling, Replicas, now) for sibling in siblings]
        crowded = [each.count_on for each in related if each.groups]
        for pod in replicas.first_to_delete(surplus, lambda node: sum([count(node) for count in crowded]), now):
            await self.delete_pod(replica_set, pod)


class ReplicationManager(ReplicaSetController):
    """As `pkg/controller/replication`, which also runs the controller of ReplicaSets."""

    component = "replication-controller"
    resource = REPLICATION_CONTROLLERS
