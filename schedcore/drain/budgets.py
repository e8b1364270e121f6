"""What the eviction API answers while a drain goes on.

As `pkg/registry/core/pod/storage/eviction.go`, with the counts of `pkg/controller/disruption`.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

from schedcore.drain import owners
from schedcore.model import pods, selectors
from schedcore.model.objects import (
    Key,
    Obj,
    annotations_of,
    condition_of,
    dig,
    has_condition,
    is_deleting,
    key_of,
    labels_of,
    name_of,
)
from schedcore.model.resources import BUDGETS, DAEMON_SETS, DEPLOYMENTS, JOBS
from schedcore.model.workloads import portion
from schedcore.state import ClusterState

_DEPLOYMENT_REPLICAS = "deployment.kubernetes.io/desired-replicas"


def covering(pod: Obj, state: ClusterState) -> list[Obj]:
    """An empty selector covers all the pods of its namespace, and an absent one none."""
    budgets = state.named(BUDGETS, key_of(pod).namespace).values()
    return [budget for budget in budgets if selectors.matches_labels(dig(budget, "spec", "selector"), labels_of(pod))]


def is_ready(pod: Obj) -> bool:
    """A hand-written pod with a node and no status is taken to run."""
    is_unreported = not (dig(pod, "status", "phase") or dig(pod, "status", "conditions"))
    return bool(pods.node_of(pod)) if is_unreported else has_condition(pod, "Ready")


def is_healthy(pod: Obj) -> bool:
    return is_ready(pod) and not is_deleting(pod)


@dataclass
class _Count:
    desired: int
    spare: int
    """The healthy pods less the desired ones."""
    is_closed: bool = False
    """Whether it allows nothing whatever the pods do, because it cannot tell how many there should be."""
    missing: dict[Key, None] = field(default_factory=dict)
    """The pods that the drain has taken, and whose replacements are not ready."""

    @property
    def allowed(self) -> int:
        return 0 if self.is_closed else max(self.spare, 0)


class Budgets:
    """The budgets of a cluster, whose counts follow the pods that go and come."""

    def __init__(self, state: ClusterState, all_pods: Iterable[Obj]) -> None:
        self._state = state
        self._pods = all_pods
        self._counts: dict[Key, _Count] = {}
        for budget in list(filterfalse(_reported, state.every(BUDGETS))):
            self._add(budget, 0)

    def refusal(self, pod: Obj) -> str | None:
        """Why the pod cannot be evicted now."""
        if not pods.is_active(pod) or dig(pod, "status", "phase") == "Pending":
            return None
        budgets = covering(pod, self._state)
        if len(budgets) > 1:
            names = ", ".join(sorted(map(name_of, budgets)))
            return f"{key_of(pod)} has more than one pod disruption budget, which eviction does not support: {names}"
        if not budgets:
            return None
        count = self._count(budgets[0])
        always = dig(budgets[0], "spec", "unhealthyPodEvictionPolicy") == "AlwaysAllow"
        if not is_ready(pod) and (always or (count.spare >= 0 and count.desired > 0)):
            return None
        if count.allowed:
            return None
        why = f"not enough pod disruption budget to move {key_of(pod)}"
        return f"{why}: no ready pod replaces {', '.join(map(str, count.missing))}" if count.missing else why

    def lose(self, pod: Obj) -> None:
        """A healthy pod has gone."""
        for budget in covering(pod, self._state):
            self._add(budget, -1).missing[key_of(pod)] = None

    def gain(self, pod: Obj) -> None:
        """A pod has become healthy."""
        for budget in covering(pod, self._state):
            self._add(budget, 1).missing.pop(key_of(pod), None)

    def _add(self, budget: Obj, healthy: int) -> _Count:
        """The state gets the new status too, since preemption reads it."""
        count = self._count(budget)
        count.spare += healthy
        self._state.observe(BUDGETS, budget, budget | {"status": {"disruptionsAllowed": count.allowed}})
        return count

    @cached_property
    def _by_labels(self) -> dict[str, dict[object, list[Obj]]]:
        """For each namespace, its pods in groups that have the same labels."""
        groups: dict[str, dict[object, list[Obj]]] = {}
        for pod in self._pods:
            groups.setdefault(key_of(pod).namespace, {}).setdefault(tuple(labels_of(pod).items()), []).append(pod)
        return groups

    def _count(self, budget: Obj) -> _Count:
        if (key := key_of(budget)) not in self._counts:
            self._counts[key] = _reported(budget) or self._counted(budget)
        return self._counts[key]

    def _counted(self, budget: Obj) -> _Count:
        """The status that the controller is about to write. kubectl retries an eviction until it has."""
        selector = selectors.label_selector(dig(budget, "spec", "selector"))
        alike = self._by_labels.get(key_of(budget).namespace, {}).values()
        covered = [pod for group in alike if selectors.matches_all(selector, labels_of(group[0])) for pod in group]
        least, most = (dig(budget, "spec", name) for name in ("minAvailable", "maxUnavailable"))
        if isinstance(least, int):
            expected, desired = len(covered), least
        elif (least is None and most is None) or not (expected := self._scale(covered)):
            expected = desired = 0
        elif least is None:
            desired = max(expected - portion(most, expected, round_up=True), 0)
        else:
            desired = portion(least, expected, round_up=True)
        return _Count(desired, sum(map(is_healthy, covered)) - desired, is_closed=not expected)

    def _scale(self, covered: Iterable[Obj]) -> int:
        """The replicas that the pods' controllers want. 0 if one has no scale, as a Job or a DaemonSet has not."""
        by_owner: defaultdict[tuple[str, Key], list[Obj]] = defaultdict(list)
        for pod in covered:
            if identity := owners.identity_of(pod):
                by_owner[identity].append(pod)
        scales: dict[object, int] = {}
        for identity, owned in by_owner.items():
            if owners.resource_above(owned[0]) in (JOBS, DAEMON_SETS):
                return 0
            owner = owners.owner_of(owned[0], self._state)
            if owner is None:
                scales[identity] = sum(map(pods.is_active, owned))
            elif owners.resource_above(owner) == DEPLOYMENTS:
                parent = owners.identity_of(owner)
                scales[parent] = max(scales.get(parent, 0), self._scale_of_deployment(owner))
            else:
                scales[identity] = owner["spec"]["replicas"]
        return sum(scales.values())

    def _scale_of_deployment(self, replica_set: Obj) -> int:
        """Where the Deployment is not known, its ReplicaSet has a note of its size."""
        deployment = owners.owner_of(replica_set, self._state)
        noted = annotations_of(replica_set).get(_DEPLOYMENT_REPLICAS, "")
        if deployment is None and noted.isdecimal() and len(noted) <= 10:
            return int(noted)
        return int((deployment or replica_set)["spec"]["replicas"])


def _reported(budget: Obj) -> _Count | None:
    """None if the status is absent, is of an earlier spec, or is the blank one of `kubectl create --dry-run`."""
    status = budget.get("status") or {}
    allowed, desired = status.get("disruptionsAllowed"), status.get("desiredHealthy", 0)
    spare, seen = status.get("currentHealthy", 0) - desired, status.get("observedGeneration", 0)
    if dig(condition_of(budget, "DisruptionAllowed"), "reason") == "SyncFailed":
        return _Count(desired, spare, is_closed=True)
    if (
        allowed is None
        or seen < budget["metadata"].get("generation", 0)
        or (not seen and status.get("expectedPods") == 0)
    ):
        return None
    if allowed > 0:
        return _Count(desired, allowed)
    return _Count(desired, spare, is_closed=spare > 0 or status.get("expectedPods") == 0)
