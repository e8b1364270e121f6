"""One step of a Deployment: find or make its current ReplicaSet, resize, and report."""

from collections.abc import Iterable

from fakecluster.controllers.deployment import revisions, sizes, status
from fakecluster.controllers.workload import WorkloadController, after_collision
from fakecluster.runtime.controller import Watch, until_next
from fakecluster.runtime.edits import save, with_annotations
from schedcore.model import pods, workloads
from schedcore.model.indexes import PODS_BY_CONTROLLER, Index
from schedcore.model.objects import Key, Obj, controller_of, is_deleting, key_of, name_of, reference_to, uid_of
from schedcore.model.resources import DEPLOYMENTS, PODS, REPLICA_SETS

_UNFINISHED_PODS = Index(PODS, lambda pod: () if pods.is_finished(pod) else PODS_BY_CONTROLLER.values(pod))


class DeploymentController(WorkloadController):
    component = "deployment-controller"
    resource = DEPLOYMENTS
    dependents = (REPLICA_SETS,)

    def pods_wanted(self, workload: Obj) -> int:
        return 0 if workload["spec"].get("paused") else sizes.size(workload)

    def watches(self) -> Iterable[Watch]:
        return *super().watches(), Watch(PODS, self._waiting_to_recreate, is_pure=True)

    def _waiting_to_recreate(self, old: Obj | None, new: Obj | None) -> list[Key]:
        """A ReplicaSet stops counting a pod when its deletion begins, but Recreate waits for the end."""
        if not (old and is_deleting(old) and (new is None or pods.is_finished(new))):
            return []
        namespace, parent = key_of(old).namespace, controller_of(old)
        replica_set = parent and self.lister.get(REPLICA_SETS, Key(namespace, parent["name"]))
        deployment = replica_set and not sizes.size(replica_set) and controller_of(replica_set)
        return [Key(namespace, deployment["name"])] if deployment else []

    async def reconcile(self, key: Key) -> float | None:
        stored = self.lister.get(DEPLOYMENTS, key)
        if stored is None:
            return None
        now = self.clock.now()
        step = _Step(self, stored, workloads.oldest_first(await self.claim(stored, REPLICA_SETS)), now)
        await step.take()
        await save(self.api, DEPLOYMENTS, stored, step.deployment, "status")
        return until_next(now, [status.deadline(step.deployment)])


class _Step:
    """Writes ReplicaSets as it goes, and gathers in `deployment` the status that is to be written."""

    def __init__(self, controller: DeploymentController, deployment: Obj, owned: list[Obj], now: float) -> None:
        self.deployment = deployment
        self._controller = controller
        self._api = controller.api
        self._now = now
        self._owned = {name_of(each): each for each in owned}
        self._current_name = name_of(workloads.current_replica_set(deployment, owned) or {})

    @property
    def _all(self) -> list[Obj]:
        return list(self._owned.values())

    @property
    def _current(self) -> Obj | None:
        return self._owned.get(self._current_name)

    @property
    def _old(self) -> list[Obj]:
        return [each for name, each in self._owned.items() if name != self._current_name]

    async def take(self) -> None:
        if is_deleting(self.deployment):
            self._count()
            return
        self.deployment = status.with_pause(self.deployment, self._now)
        if self._current:
            await self._promote(self._current)
        paused = self.deployment["spec"].get("paused")
        if paused or sizes.is_scaling_event(self.deployment, self._all):
            await self._resize(sizes.scaled(self.deployment, self._current, self._all))
            self._count()
        else:
            await self._roll_out()
        if paused or status.is_complete(self.deployment):
            for replica_set in revisions.beyond_limit(self.deployment, self._old):
                await self._api.delete(REPLICA_SETS, replica_set)

    async def _roll_out(self) -> None:
        if not sizes.is_rolling(self.deployment) and self._has_old_pods():
            await self._resize({name_of(each): 0 for each in self._old if sizes.size(each)})
        elif (current := self._current) is None:
            await self._create()
        elif (size := sizes.grown(self.deployment, sizes.size(current), self._old)) != sizes.size(current):
            await self._resize({name_of(current): size})
        else:
            await self._resize(sizes.shrunk(self.deployment, current, self._old))
        before = self.deployment
        self._count()
        judged = status.with_progress(self.deployment, before, self._current, self._now)
        self.deployment = status.with_failure(judged, [self._current or {}, *self._old], self._now)

    def _count(self) -> None:
        self.deployment = status.counted(self.deployment, self._current, self._all, self._now)

    def _has_old_pods(self) -> bool:
        lister = self._controller.lister
        return any(
            sizes.size(each) or sizes.count(each, "replicas") or lister.count(_UNFINISHED_PODS, uid_of(each))
            for each in self._old
        )

    async def _create(self) -> None:
        size = sizes.grown(self.deployment, 0, self._old)
        wanted = revisions.as_latest(revisions.new_replica_set(self.deployment, size), self.deployment, self._old)
        if self._controller.lister.get(REPLICA_SETS, key_of(wanted)):
            self.deployment = after_collision(self.deployment)
            return
        created = await self._api.create(REPLICA_SETS, wanted)
        self._current_name = name_of(created)
        self.deployment = status.with_created(self.deployment, created, self._now)
        await self._promote(created)
        await self._record_scaling(created, 0)

    async def _promote(self, current: Obj) -> None:
        latest = await save(self._api, REPLICA_SETS, current, revisions.as_latest(current, self.deployment, self._old))
        self._owned[name_of(latest)] = latest
        numbered = with_annotations(self.deployment, {revisions.REVISION: str(revisions.number(latest))})
        self.deployment = status.with_found(numbered, latest, self._now)

    async def _resize(self, wanted: sizes.Sizes) -> None:
        for name, size in wanted.items():
            before = self._owned[name]
            self._owned[name] = await save(
                self._api, REPLICA_SETS, before, revisions.resized(before, self.deployment, size)
            )
            await self._record_scaling(self._owned[name], sizes.size(before))

    async def _record_scaling(self, replica_set: Obj, before: int) -> None:
        if (after := sizes.size(replica_set)) != before:
            direction = "up" if after > before else "down"
            message = f"Scaled {direction} replica set {name_of(replica_set)} from {before} to {after}"
            await self._controller.recorder.normal(reference_to(self.deployment), "ScalingReplicaSet", message)
