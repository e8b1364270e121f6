"""Keeps each ReplicaSet at its number of pods."""

from collections import Counter
from collections.abc import Iterable

from fakecluster.controllers.controller import Controller, Trigger, itself, owner
from fakecluster.controllers.edits import owned_by, save, with_fields
from schedcore.kube.api import ApiError
from schedcore.kube.events import Recorder
from schedcore.model import pods, workloads
from schedcore.model.indexes import PODS_BY_CONTROLLER
from schedcore.model.objects import Key, Obj, has_condition, is_deleting, key_of, reference_to, uid_of
from schedcore.model.resources import PODS, REPLICA_SETS

_BURST = 500
"""The most pods that one step creates. Their arrival wakes the next step."""


class ReplicaSets(Controller):
    def triggers(self) -> Iterable[Trigger]:
        return itself(REPLICA_SETS), owner(PODS, REPLICA_SETS.kind)

    async def reconcile(self, key: Key) -> None:
        replica_set = self.view.get(REPLICA_SETS, key)
        if replica_set is None or is_deleting(replica_set):
            return
        owned = self.view.find(PODS_BY_CONTROLLER, uid_of(replica_set))
        active = [pod for pod in owned if pods.is_active(pod)]
        ready = sum(has_condition(pod, "Ready") for pod in active)
        counted = with_fields(
            replica_set,
            "status",
            observedGeneration=replica_set["metadata"]["generation"],
            replicas=len(active),
            fullyLabeledReplicas=len(active) or None,
            readyReplicas=ready or None,
            availableReplicas=ready or None,
        )
        await save(self.api, REPLICA_SETS, replica_set, counted, "status")
        missing = replica_set["spec"]["replicas"] - len(active)
        for _ in range(min(missing, _BURST)):
            await self._create_pod(replica_set)
        if missing < 0:
            for pod in _most_dispensable_first(active)[:-missing]:
                await self.api.delete(PODS, pod)

    async def _create_pod(self, replica_set: Obj) -> None:
        namespace, name = key_of(replica_set)
        template = replica_set["spec"]["template"]
        pod = with_fields(
            template,
            "metadata",
            name=None,
            generateName=f"{name}-",
            namespace=namespace,
            ownerReferences=owned_by(replica_set),
        )
        try:
            await self.api.create(PODS, pod)
        except ApiError as error:
            events = Recorder(self.api, "replicaset-controller", self.clock.now)
            await events.warning(reference_to(replica_set), "FailedCreate", f"Error creating: {error}")
            raise


def _most_dispensable_first(active: list[Obj]) -> list[Obj]:
    """Unplaced before pending before unready; then those that share a node; then the newest."""
    crowd = Counter(map(pods.node_of, active))

    def rank(pod: Obj) -> tuple[bool, bool, bool, int]:
        node = pods.node_of(pod)
        return bool(node), pod["status"].get("phase") == "Running", has_condition(pod, "Ready"), -crowd[node]

    newest_first = workloads.oldest_first(active)[::-1]
    return sorted(newest_first, key=rank)
