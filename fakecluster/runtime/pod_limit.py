"""The limit on the pods that workloads ask for. Kubernetes has none, but here every pod lives in one process.

It is applied to what the workloads want, not to what they have, because making that many pods takes many minutes.
"""

import logging
from collections.abc import Callable
from typing import NamedTuple

from schedcore.errors import InputError
from schedcore.kube.api import ApiError
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key

log = logging.getLogger(__name__)

MAX_PODS = 200_000
"""Kubernetes supports 150,000 pods, and a rollout adds a quarter by default."""


class TooManyPods(InputError):
    """Some workload gets no more pods, because of `MAX_PODS`."""


class WorkloadId(NamedTuple):
    cluster: Lister
    kind: str
    key: Key

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"


class PodLimit:
    """Adds up what the workloads of a cluster, or of a whole fleet, want.

    The methods take a workload and its root, which is the Deployment of a ReplicaSet and otherwise the workload itself.
    """

    def __init__(self) -> None:
        self._wanted: dict[WorkloadId, dict[WorkloadId, int]] = {}
        self._total = 0
        """A root that is over the limit by itself is left out, so that it does not stop the others."""
        self._refused: dict[WorkloadId, tuple[WorkloadId, Callable[[], None]]] = {}
        """For each workload, its root and the function that makes its controller try again."""

    def record(self, workload: WorkloadId, root: WorkloadId, pods: int) -> None:
        before = self._size(root)
        self._refused.pop(workload, None)
        wanted = self._wanted.pop(root, {}) | {workload: pods}
        if any(wanted.values()):
            self._wanted[root] = {each: count for each, count in wanted.items() if count}
        after, total = self._size(root), self._total
        self._total += (after if after <= MAX_PODS else 0) - (before if before <= MAX_PODS else 0)
        if self._total <= MAX_PODS < max(total, before):
            self._retry_those_that_fit()

    def forget(self, cluster: Lister, kind: str) -> None:
        """Drop all workloads of one kind, because their controller has stopped."""
        for root, wanted in list(self._wanted.items()):
            for workload in wanted:
                if workload.cluster is cluster and workload.kind == kind:
                    self.record(workload, root, 0)

    def admit(self, workload: WorkloadId, root: WorkloadId, retry: Callable[[], None]) -> None:
        """Raises ApiError if the workload may not create a pod. `retry` is then called as soon as it may."""
        if self._fits(root):
            return
        message = self._message(root)
        if not self._refused or (workload not in self._refused and self._size(root) > MAX_PODS):
            log.warning("%s", message)
        self._refused[workload] = root, retry
        raise ApiError(403, "Forbidden", message)

    def raise_if_exceeded(self) -> None:
        """Raises TooManyPods, about the largest workload that is being refused."""
        if self._refused:
            raise TooManyPods(self._message(max((root for root, _ in self._refused.values()), key=self._size)))

    def _size(self, root: WorkloadId) -> int:
        """A Deployment counts before it has a ReplicaSet, and during a surge its ReplicaSets want more than it does."""
        wanted = self._wanted.get(root, {})
        own = wanted.get(root, 0)
        return max(own, sum(wanted.values()) - own)

    def _fits(self, root: WorkloadId) -> bool:
        return max(self._total, self._size(root)) <= MAX_PODS

    def _retry_those_that_fit(self) -> None:
        for workload, (root, retry) in list(self._refused.items()):
            if self._fits(root):
                del self._refused[workload]
                retry()

    def _message(self, root: WorkloadId) -> str:
        size = self._size(root)
        wants = f"{root} wants {size:,} pod{'s' if size != 1 else ''}"
        limit = f"fakecluster's limit is {MAX_PODS:,}"
        if size > MAX_PODS:
            return f"{wants}, and {limit}; it gets no new pods until it is scaled down"
        return (
            f"{wants}, all workloads want {self._total:,}, and {limit}; none gets new pods until some are scaled down"
        )
