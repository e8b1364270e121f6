"""Moves each Deployment's pods to a ReplicaSet of its present template."""

import hashlib
import math
from collections.abc import Iterable

import msgspec

from fakecluster.controllers.controller import Controller, Trigger, itself, owner
from fakecluster.controllers.edits import owned_by, save, with_annotations, with_condition, with_fields
from schedcore.model import workloads
from schedcore.model.indexes import REPLICA_SETS_BY_CONTROLLER
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, labels_of, name_of, uid_of
from schedcore.model.pods import TEMPLATE_HASH
from schedcore.model.resources import DEPLOYMENTS, REPLICA_SETS

_REVISION = "deployment.kubernetes.io/revision"


class Deployments(Controller):
    def triggers(self) -> Iterable[Trigger]:
        return itself(DEPLOYMENTS), owner(REPLICA_SETS, DEPLOYMENTS.kind)

    async def reconcile(self, key: Key) -> None:
        deployment = self.view.get(DEPLOYMENTS, key)
        if deployment is None or is_deleting(deployment):
            return
        owned = workloads.oldest_first(self.view.find(REPLICA_SETS_BY_CONTROLLER, uid_of(deployment)))
        current = workloads.current_replica_set(deployment, owned)
        old = [replica_set for replica_set in owned if replica_set is not current]
        deployment = await save(self.api, DEPLOYMENTS, deployment, self._counted(deployment, current, owned), "status")
        if deployment["spec"].get("paused"):
            # A paused Deployment starts no rollout, but still scales when it is not in the middle of one.
            active = [replica_set for replica_set in owned if _size(replica_set)] or owned[-1:]
            if len(active) == 1:
                await self._scale(active[0], _size(deployment))
            return
        revision = max(map(_revision, old), default=0) + 1
        if current is None:
            await self.api.create(REPLICA_SETS, _new_replica_set(deployment, revision))
        elif _revision(current) < revision:  # A rollback makes an old ReplicaSet the latest revision.
            await self.api.update(REPLICA_SETS, with_annotations(current, {_REVISION: str(revision)}))
        else:
            await self._roll(deployment, current, old)

    async def _roll(self, deployment: Obj, current: Obj, old: list[Obj]) -> None:
        wanted = _size(deployment)
        if deployment["spec"]["strategy"]["type"] == "Recreate":
            for replica_set in old:
                await self._scale(replica_set, 0)
            if not any(_count(replica_set, "replicas") for replica_set in old):
                await self._scale(current, wanted)
            return
        surge, unavailable = _allowances(deployment)
        old_size = sum(map(_size, old))
        size = min(wanted, max(_size(current), wanted + surge - old_size))
        await self._scale(current, size)
        # Old pods may go while those that stay, with the available new ones, keep the minimum.
        spare = old_size + min(_count(current, "availableReplicas"), size) - (wanted - unavailable)
        sizes = {name_of(replica_set): _size(replica_set) for replica_set in old}
        for keep_available in (True, False):
            for replica_set in old:
                floor = _count(replica_set, "availableReplicas") if keep_available else 0
                cut = max(min(spare, sizes[name_of(replica_set)] - floor), 0)
                sizes[name_of(replica_set)] -= cut
                spare -= cut
        for replica_set in old:
            await self._scale(replica_set, sizes[name_of(replica_set)])

    async def _scale(self, replica_set: Obj, size: int) -> None:
        await save(self.api, REPLICA_SETS, replica_set, with_fields(replica_set, "spec", replicas=size))

    def _counted(self, deployment: Obj, current: Obj | None, owned: list[Obj]) -> Obj:
        totals = {
            field: sum(_count(replica_set, field) for replica_set in owned)
            for field in ("replicas", "readyReplicas", "availableReplicas")
        }
        available = totals["availableReplicas"]
        totals["updatedReplicas"] = _count(current, "replicas") if current else 0
        totals["unavailableReplicas"] = max(sum(map(_size, owned)) - available, 0)
        counted = with_fields(
            deployment,
            "status",
            observedGeneration=deployment["metadata"]["generation"],
            **{field: count or None for field, count in totals.items()},
        )
        enough = available >= _size(deployment) - _allowances(deployment)[1]
        reason = "MinimumReplicasAvailable" if enough else "MinimumReplicasUnavailable"
        message = f"Deployment {'has' if enough else 'does not have'} minimum availability."
        return with_condition(counted, "Available", enough, self.clock.now(), reason=reason, message=message)


def _size(workload: Obj) -> int:
    return int(workload["spec"]["replicas"])


def _count(replica_set: Obj, field: str) -> int:
    return int(replica_set["status"].get(field, 0))


def _revision(replica_set: Obj) -> int:
    text = annotations_of(replica_set).get(_REVISION, "")
    return int(text) if text.isdecimal() else 0


def _allowances(deployment: Obj) -> tuple[int, int]:
    """How many pods a rollout may have above, and available below, the wanted number."""
    limits = deployment["spec"]["strategy"].get("rollingUpdate")
    if limits is None:
        return 0, 0

    def share(value: int | str) -> float:
        return value if isinstance(value, int) else int(value.removesuffix("%")) * _size(deployment) / 100

    surge, unavailable = math.ceil(share(limits["maxSurge"])), math.floor(share(limits["maxUnavailable"]))
    return surge, min(unavailable if surge or unavailable else 1, _size(deployment))


def _new_replica_set(deployment: Obj, revision: int) -> Obj:
    namespace, name = key_of(deployment)
    template, selector = deployment["spec"]["template"], deployment["spec"]["selector"]
    digest = hashlib.sha256(msgspec.json.encode(template, order="sorted")).hexdigest()[:10]
    labels = labels_of(template) | {TEMPLATE_HASH: digest}
    return {
        "metadata": {
            "name": f"{name[:242]}-{digest}",
            "namespace": namespace,
            "labels": labels,
            "annotations": {_REVISION: str(revision)},
            "ownerReferences": owned_by(deployment),
        },
        "spec": {
            "replicas": 0,
            "selector": selector | {"matchLabels": selector.get("matchLabels", {}) | {TEMPLATE_HASH: digest}},
            "template": with_fields(template, "metadata", labels=labels),
        },
    }
