"""Counts the replicas that a cluster has failed to place, and those that it has room for."""

import time
from collections.abc import Callable
from functools import cached_property

from schedcore.estimator.available import Room
from schedcore.estimator.wire import Demand, Question, SetDemand
from schedcore.inventory.settings import Settings
from schedcore.kube.lister import Lister
from schedcore.model import pods, selectors, workloads
from schedcore.model.indexes import PODS_BY_CONTROLLER, REPLICA_SETS_BY_CONTROLLER, Index
from schedcore.model.objects import Key, Obj, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import DEPLOYMENTS
from schedcore.model.times import parse_timestamp


class EstimateError(Exception):
    pass


class Unavailable(EstimateError):
    """The estimator cannot be reached, or cannot answer now."""


class Estimator:
    """To count stuck replicas its lister must hold `sources.REQUIRED`, and to tell of room `sources.FOLLOWED`."""

    def __init__(
        self, lister: Lister, cluster: str, now: Callable[[], float] = time.time, settings: Settings | None = None
    ) -> None:
        self._settings = settings
        self._lister = lister
        self._cluster = cluster
        self._now = now

    def unschedulable_replicas(self, question: Question) -> int:
        """Raises EstimateError."""
        return len(self.stuck_pods(question))

    def stuck_pods(self, question: Question) -> list[Obj]:
        """Only the Deployment's current ReplicaSet counts. Raises EstimateError."""
        deployment = self.deployment(question)
        selector, namespace = deployment["spec"].get("selector"), key_of(deployment).namespace

        def owned(index: Index, owner: Obj) -> list[Obj]:
            return [
                obj
                for obj in self._lister.find(index, uid_of(owner))
                if key_of(obj).namespace == namespace and selectors.matches_labels(selector, labels_of(obj))
            ]

        current = workloads.current_replica_set(deployment, owned(REPLICA_SETS_BY_CONTROLLER, deployment))
        if current is None:
            return []
        deadline = self._now() - max(question.threshold, 0)
        return [pod for pod in owned(PODS_BY_CONTROLLER, current) if _is_stuck_since_before(pod, deadline)]

    def available_replicas(self, demand: Demand, workload: Obj | None = None) -> int:
        """`workload` is the manifest, if the caller has it: the member may have no copy yet. Raises EstimateError."""
        return self.available_sets(demand.as_set(), workload)

    def available_sets(self, demand: SetDemand, workload: Obj | None = None) -> int:
        """Raises EstimateError."""
        self._check_name(demand.cluster)
        try:
            return self._room.for_sets(demand, workload)
        except ValueError as error:
            raise EstimateError(f"resourceRequest: {error}") from None

    @cached_property
    def _room(self) -> Room:
        return Room(self._lister, self._settings)

    def _check_name(self, cluster: str) -> None:
        if cluster != self._cluster:
            raise EstimateError(f"cluster name does not match, got: {cluster}, desire: {self._cluster}")

    def deployment(self, question: Question) -> Obj:
        """The workload that is asked about. Raises EstimateError."""
        self._check_name(question.cluster)
        if question.workload is None:
            raise EstimateError("resource is nil")
        api_version, kind, namespace, name = question.workload
        if (api_version, kind) != (DEPLOYMENTS.api_version, DEPLOYMENTS.kind):
            raise EstimateError(f"kind({kind}) of workload({namespace}/{name}) is not supported")
        deployment = self._lister.get(DEPLOYMENTS, Key(namespace, name))
        if deployment is None:
            raise EstimateError(f'deployments.apps "{namespace}/{name}" not found')
        return deployment


def _is_stuck_since_before(pod: Obj, deadline: float) -> bool:
    since = (pods.unschedulable_condition(pod) or {}).get("lastTransitionTime")
    return since is not None and not is_deleting(pod) and parse_timestamp(since) < deadline
