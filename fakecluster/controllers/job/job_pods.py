"""A Job's pods, apart from those that have finished and been counted."""

from collections.abc import Hashable, Iterable

from fakecluster.controllers.job import failures, indexes
from fakecluster.controllers.owned_pods import OwnedPods
from fakecluster.controllers.workload import restarts_of
from fakecluster.runtime.edits import finalizers_of
from schedcore.kube.lister import Lister
from schedcore.model import pods
from schedcore.model.objects import Key, Obj, has_condition, is_deleting

TRACKING = "batch.kubernetes.io/job-tracking"


def is_tracked(pod: Obj) -> bool:
    return TRACKING in finalizers_of(pod)


class JobPods(OwnedPods):
    def __init__(self, workload: Obj, lister: Lister) -> None:
        super().__init__(workload, lister)
        self.restarts = 0
        """Of the containers of the pods that have not finished."""
        self.may_have_wrong_indexes = False
        """Whether some active pod has been seen with an invalid index, or with another's."""
        self._restarts: dict[Key, int] = {}

    @staticmethod
    def basis(workload: Obj) -> object:
        return workload["spec"].get("podReplacementPolicy"), workload["spec"].get("completions")

    def groups_of(self, pod: Obj, now: float) -> Iterable[Hashable]:
        if is_tracked(pod) and (failures.has_succeeded(pod) or failures.has_failed(pod, self.workload)):
            yield "ended"
        if not pods.is_finished(pod):
            state = "terminating" if is_deleting(pod) else "active"
            yield state
            yield state, indexes.index_of(pod)
            if state == "active" and has_condition(pod, "Ready"):
                yield "ready"

    def observe(self, key: Key, pod: Obj | None, now: float) -> None:
        super().observe(key, pod, now)
        self.restarts -= self._restarts.pop(key, 0)
        if pod is None or pods.is_finished(pod):
            return
        if restarts := sum(restarts_of(pod)) + sum(restarts_of(pod, "initContainerStatuses")):
            self._restarts[key] = restarts
            self.restarts += restarts
        if indexes.is_indexed(self.workload):
            index = indexes.index_of(pod)
            is_valid = 0 <= index < self.workload["spec"]["completions"]
            self.may_have_wrong_indexes |= self.groups.count(("active", index)) > is_valid
