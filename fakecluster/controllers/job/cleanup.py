"""Cleans up after a Job that has finished or is gone. As `syncOrphanPod` and `pkg/controller/ttlafterfinished`."""

from collections.abc import Iterable

from fakecluster.controllers.job.controller import finished_condition, is_managed_here
from fakecluster.controllers.job.job_pods import TRACKING, is_tracked
from fakecluster.kubelet.annotations import HELM_HOOK
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Controller, Watch, changed, only, until_next
from fakecluster.runtime.edits import remove_finalizer
from schedcore.model.objects import Key, Obj, annotations_of, controller_of, is_deleting, key_of, uid_of
from schedcore.model.resources import JOBS, PODS
from schedcore.model.times import parse_timestamp

_SHORTEST_LIFE = 5
"""In seconds. A real Job takes a few to run its pod, and clients rely on that: they create it, and only then watch for
its end. Ours ends at once, and with a `ttlSecondsAfterFinished` of 0 would be gone before they look."""


class OrphanPodController(Controller):
    """Takes the tracking finalizer from pods that no Job will count."""

    def watches(self) -> Iterable[Watch]:
        return only(PODS, is_tracked), changed(JOBS, _has_stopped_counting, self._pods_of)

    def _pods_of(self, job: Obj) -> Iterable[Key]:
        return map(key_of, lookups.controlled(self.lister, PODS, job))

    async def reconcile(self, key: Key) -> None:
        pod = self.lister.get(PODS, key)
        if pod is None or not is_tracked(pod):
            return
        reference = controller_of(pod)
        job = self.lister.get(JOBS, Key(key.namespace, reference["name"])) if reference else None
        if not (job and reference and uid_of(job) == reference["uid"]) or _has_stopped_counting(job):
            await remove_finalizer(self.api, PODS, pod, TRACKING)


def _has_stopped_counting(job: Obj) -> bool:
    return is_managed_here(job) and bool(finished_condition(job) or is_deleting(job))


class TTLAfterFinishedController(Controller):
    """Deletes a Job, with its pods, `ttlSecondsAfterFinished` after its end.

    A young Job is held back for its clients, unless the test controls time: it settles, or has frozen the clock. A helm
    hook is held back even then, because helm would wait for it for ever.
    """

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._held_back: dict[Key, None] = {}
        self._released: set[Key] = set()

    def held_back(self) -> Iterable[Key]:
        keys, self._held_back = self._held_back, {}
        self._released.update(keys)
        return keys

    def watches(self) -> Iterable[Watch]:
        return [only(JOBS, finished_condition)]

    async def reconcile(self, key: Key) -> float | None:
        job, now, is_released = self.lister.get(JOBS, key), self.clock.now(), key in self._released
        self._released.discard(key)
        self._held_back.pop(key, None)
        if job is None or is_deleting(job) or "ttlSecondsAfterFinished" not in job["spec"]:
            return None
        ended = (finished_condition(job) or {}).get("lastTransitionTime")
        if not ended:
            return None
        expiry = parse_timestamp(ended) + job["spec"]["ttlSecondsAfterFinished"]
        old_enough = parse_timestamp(job["metadata"]["creationTimestamp"]) + _SHORTEST_LIFE
        if HELM_HOOK in annotations_of(job):
            expiry = max(expiry, old_enough)
        elif expiry <= now < old_enough and not (is_released or self.clock.frozen):
            self._held_back[key], expiry = None, old_enough
        if expiry <= now:
            await self.api.delete(JOBS, job, propagationPolicy="Foreground")
        return until_next(now, [expiry])
