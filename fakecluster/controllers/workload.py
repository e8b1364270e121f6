"""What the controllers of workloads share: claiming their dependents, and making and deleting pods.

As `controller_ref_manager.go` and `controller_utils.go` of `pkg/controller`.
"""

import math
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import ClassVar, TypeVar

import msgspec

from fakecluster.controllers.owned_pods import OwnedPods, ready_since
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, changed, itself, owner
from fakecluster.runtime.edits import finalizers_of, owned_by, owners_of, with_fields, with_owners
from fakecluster.runtime.pod_limit import WorkloadId
from schedcore.admission import totals
from schedcore.kube.api import ApiError
from schedcore.model.objects import (
    Key,
    Obj,
    controller_of,
    dig,
    is_deleting,
    key_of,
    labels_of,
    name_of,
    reference_to,
    uid_of,
)
from schedcore.model.resources import (
    DEPLOYMENTS,
    NAMESPACES,
    PODS,
    POLICIES,
    POLICY_BINDINGS,
    PRIORITY_CLASSES,
    QUOTAS,
    SERVICE_ACCOUNTS,
    Resource,
)

BURST_REPLICAS = 500
"""The most pods that one step creates. The watch on the new pods then starts the next step."""
_HASH_ALPHABET = "456789bcdf"
_Owned = TypeVar("_Owned", bound=OwnedPods)


class WorkloadController(Controller):
    resource: ClassVar[Resource]
    dependents: ClassVar[tuple[Resource, ...]] = (PODS,)
    pod_finalizers: ClassVar[tuple[str, ...]] = ()

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._refused: dict[Key, None] = {}
        self._limit = cluster.pod_limit
        self._owned: dict[str, tuple[object, OwnedPods]] = {}
        """By the UID of their workload, with the basis on which they were sorted."""

    @abstractmethod
    def pods_wanted(self, workload: Obj) -> int:
        """How many pods the workload asks for, which counts towards the pod limit."""

    async def close(self) -> None:
        self._limit.forget(self.lister, self.resource.kind)

    def watches(self) -> Iterable[Watch]:
        yield Watch(self.resource, self._on_workload)
        yield itself(self.resource)
        for dependent in self.dependents:
            yield (
                Watch(PODS, self._note_pod, is_pure=True) if dependent == PODS else owner(dependent, self.resource.kind)
            )
            yield changed(dependent, lambda obj: (labels_of(obj), owners_of(obj)), self._would_adopt)
        for needed in (SERVICE_ACCOUNTS, PRIORITY_CLASSES, NAMESPACES, POLICIES, POLICY_BINDINGS):
            yield Watch(needed, self._retry_refused, replays=False)
        yield Watch(QUOTAS, self._retry_with_more_room, replays=False)

    def _on_workload(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        before, after = (
            (*self._ids(obj), self.pods_wanted(obj)) if obj and not is_deleting(obj) else None for obj in (old, new)
        )
        if old and not (new and uid_of(new) == uid_of(old)):
            self.forget_pods(old)
        if before and (not after or before[:2] != after[:2]):
            self._limit.record(*before[:2], 0)
        if after and after != before:
            self._limit.record(*after)
        return ()

    def _ids(self, workload: Obj) -> tuple[WorkloadId, WorkloadId]:
        """The workload and its root, as the pod limit knows them."""
        own, parent = WorkloadId(self.lister, self.resource.kind, key_of(workload)), controller_of(workload)
        if parent and parent["kind"] == DEPLOYMENTS.kind:
            return own, WorkloadId(self.lister, DEPLOYMENTS.kind, Key(own.key.namespace, parent["name"]))
        return own, own

    def _retry_refused(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        """What a refused pod lacked may be there now. A real controller would retry within milliseconds."""
        refused, self._refused = self._refused, {}
        return refused

    def _retry_with_more_room(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        if not (old and self._refused):
            return ()
        before, after = (totals.values(dig(quota, "status", "used") or {}) for quota in (old, new))
        if new and new["spec"] == old["spec"] and all(after.get(name, 0) >= used for name, used in before.items()):
            return ()
        retried = [key for key in self._refused if key.namespace == key_of(old).namespace]
        for key in retried:
            del self._refused[key]
        return retried

    def _would_adopt(self, obj: Obj) -> Iterable[Key]:
        return () if controller_of(obj) else map(key_of, lookups.selecting(self.lister, self.resource, obj))

    async def claim(self, workload: Obj, resource: Resource) -> list[Obj]:
        """The workload's dependents, after adopting the orphans that it selects and releasing what it does not."""
        owned = lookups.controlled(self.lister, resource, workload)
        kept = [obj for obj in owned if await self._keep(workload, resource, obj, bool)]
        return kept + await self._adopt(workload, resource, bool)

    async def claim_pods(self, workload: Obj, kind: type[_Owned], now: float) -> _Owned:
        """As `claim`, but it looks only at the pods that have changed since the last call."""
        basis = workload["spec"].get("selector"), kind.basis(workload)
        known, owned = self._owned.get(uid_of(workload), (None, None))
        if known != basis or not isinstance(owned, kind):
            owned = kind(workload, self.lister)
            owned.changed = {key_of(pod): pod for pod in lookups.controlled(self.lister, PODS, workload)}
            self._owned[uid_of(workload)] = basis, owned
        await self._adopt(workload, PODS, owned.is_member)
        for key in owned.newly_available(now):
            self.look_again(workload, key)
        for key, pod in list(owned.changed.items()):
            is_kept = pod and await self._keep(workload, PODS, pod, owned.is_member)
            if owned.changed[key] is pod:
                del owned.changed[key]
            owned.observe(key, pod if is_kept else None, now)
        owned.changed = dict(owned.changed)  # An emptied dict keeps its size, and is as slow to go through.
        return owned

    def look_again(self, workload: Obj, key: Key) -> None:
        """Have the next `claim_pods` observe this pod, if it is the workload's."""
        pod = self.lister.get(PODS, key)
        if dig(pod and controller_of(pod), "uid") == uid_of(workload):
            self._note_pod(None, pod)

    def owned_pods(self, workload: Obj) -> OwnedPods | None:
        """What `claim_pods` has last given."""
        return self._owned.get(uid_of(workload), (None, None))[1]

    def forget_pods(self, workload: Obj) -> None:
        self._owned.pop(uid_of(workload), None)

    def _note_pod(self, old: Obj | None, new: Obj | None) -> Iterable[Key]:
        """Tell the pod's owners, before and after, of the change. Returns their keys."""
        keys = []
        for pod, state in ((old, None), (new, new)):
            if pod and (reference := controller_of(pod)) and reference["kind"] == self.resource.kind:
                key, (_, owned) = key_of(pod), self._owned.get(reference["uid"], (None, None))
                keys.append(Key(key.namespace, reference["name"]))
                if owned and key.namespace == key_of(owned.workload).namespace:
                    owned.changed[key] = state
        return keys

    async def _keep(self, workload: Obj, resource: Resource, obj: Obj, is_member: Callable[[Obj], bool]) -> bool:
        """Release the dependent, unless it still belongs to the workload."""
        if is_deleting(workload) or (lookups.selects(workload, obj) and is_member(obj)):
            return True
        await self.api.update(resource, with_owners(obj, _other_owners(obj, workload)))
        return False

    async def _adopt(self, workload: Obj, resource: Resource, is_member: Callable[[Obj], bool]) -> list[Obj]:
        adopted = []
        for obj in () if is_deleting(workload) else lookups.selected(self.lister, resource, workload, orphans=True):
            if not is_deleting(obj) and is_member(obj):
                claimed = with_owners(obj, _other_owners(obj, workload) + owned_by(workload))
                adopted.append(await self.api.update(resource, self._with_finalizers(claimed)))
        return adopted

    def new_pod(self, workload: Obj, template: Obj) -> Obj:
        """A pod of the template, yet to be created."""
        namespace, name = key_of(workload)
        inherited = {field: dig(template, "metadata", field) for field in ("labels", "annotations", "finalizers")}
        pod = with_fields(
            {"spec": template["spec"]}, "metadata", generateName=f"{name}-", namespace=namespace, **inherited
        )
        return self._with_finalizers(with_owners(pod, owned_by(workload)))

    async def create_pod(self, workload: Obj, pod: Obj) -> None:
        try:
            self._limit.admit(*self._ids(workload), retry=partial(self.enqueue, key_of(workload)))
            created = await self.api.create(PODS, pod)
        except ApiError as error:
            await self.note_refusal(workload, pod, error)
            raise
        await self.recorder.normal(
            reference_to(workload), "SuccessfulCreate", self.describe("create", workload, created)
        )

    async def note_refusal(self, workload: Obj, pod: Obj, error: ApiError) -> None:
        self._refused[key_of(workload)] = None
        await self.recorder.warning(
            reference_to(workload), "FailedCreate", self.describe("create", workload, pod, error)
        )

    async def delete_pod(self, workload: Obj, pod: Obj) -> None:
        await self.api.delete(PODS, pod)
        await self.recorder.normal(reference_to(workload), "SuccessfulDelete", self.describe("delete", workload, pod))

    def describe(self, verb: str, workload: Obj, pod: Obj, error: ApiError | None = None) -> str:
        """The message of the event for a pod that was created or deleted, or could not be created."""
        return f"Error creating: {error}" if error else f"{verb.title()}d pod: {name_of(pod)}"

    def _with_finalizers(self, obj: Obj) -> Obj:
        return with_fields(
            obj, "metadata", finalizers=[*dict.fromkeys([*finalizers_of(obj), *self.pod_finalizers])] or None
        )


def _other_owners(obj: Obj, workload: Obj) -> list[Obj]:
    return [reference for reference in owners_of(obj) if reference["uid"] != uid_of(workload)]


def template_hash(workload: Obj) -> str:
    """Looks like a real `pod-template-hash`, but differs, because that one is a hash of Go's own types."""
    basis = workload["spec"]["template"], workload["status"].get("collisionCount", 0)
    return "".join(_HASH_ALPHABET[int(digit)] for digit in str(zlib.crc32(msgspec.json.encode(basis, order="sorted"))))


def after_collision(workload: Obj) -> Obj:
    """A copy whose template has another hash."""
    return with_fields(workload, "status", collisionCount=workload["status"].get("collisionCount", 0) + 1)


def progress_of(pod: Obj) -> tuple[bool, int, bool]:
    """A sort key for deletion: unscheduled pods come first, then pending ones, then those that are not ready."""
    phase = {"Unknown": 1, "Running": 2}.get(pod["status"].get("phase"), 0)
    return "nodeName" in pod["spec"], phase, ready_since(pod) < math.inf


def restarts_of(pod: Obj, field: str = "containerStatuses") -> list[int]:
    return [status.get("restartCount", 0) for status in pod["status"].get(field, ())]
