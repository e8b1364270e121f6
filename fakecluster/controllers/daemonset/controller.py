"""One step of a DaemonSet: give each node the pods that it should have, and only then continue the rollout."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from fakecluster.controllers.daemonset import placement
from fakecluster.controllers.history import REVISION_LABEL, HistoryController, revision_label
from fakecluster.controllers.node_lifecycle.taints import taints_of
from fakecluster.controllers.workload import BURST_REPLICAS, available_from
from fakecluster.runtime.controller import Watch, changed, until_next
from fakecluster.runtime.edits import save, with_counts, with_fields, with_labels
from schedcore.model import pods, workloads
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of, labels_of, name_of, reference_to
from schedcore.model.resources import DAEMON_SETS, NODES, PODS
from schedcore.model.workloads import TEMPLATE_GENERATION


@dataclass
class _Plan:
    """The nodes that get a pod, and the pods that go."""

    create: list[str] = field(default_factory=list)
    delete: list[Obj] = field(default_factory=list)


class DaemonSetController(HistoryController):
    component = "daemonset-controller"
    resource = DAEMON_SETS

    def pods_wanted(self, workload: Obj) -> int:
        return int(workload["status"].get("desiredNumberScheduled", 0))

    def watches(self) -> Iterable[Watch]:
        return *super().watches(), changed(NODES, lambda node: (labels_of(node), taints_of(node)), self._all)

    def _all(self, node: Obj) -> Iterable[Key]:
        return map(key_of, self.lister.all(DAEMON_SETS))

    async def reconcile(self, key: Key) -> float | None:
        daemon_set, now = self.lister.get(DAEMON_SETS, key), self.clock.now()
        if daemon_set is None or is_deleting(daemon_set):
            return None
        *earlier, latest = await self.history(daemon_set, REVISION_LABEL)
        owned = workloads.oldest_first(await self.claim(daemon_set, PODS))
        by_node = _PodsByNode(daemon_set, revision_label(latest), self.lister.all(NODES), owned, now)
        await save(self.api, DAEMON_SETS, daemon_set, by_node.counted(), "status")
        plan = by_node.plan()
        labels = {
            REVISION_LABEL: revision_label(latest),
            "pod-template-generation": annotations_of(daemon_set).get(TEMPLATE_GENERATION, "1"),
        }
        pod = with_labels(self.new_pod(daemon_set, by_node.template), labels)
        for node in plan.create[:BURST_REPLICAS]:
            await self.create_pod(daemon_set, placement.with_node_affinity(pod, node))
        for pod in plan.delete:
            await self._record_finished(daemon_set, pod)
            await self.delete_pod(daemon_set, pod)
        used = set(map(revision_label, owned))
        await self.trim(daemon_set, [each for each in earlier if revision_label(each) not in used])
        return until_next(now, (available_from(pod, daemon_set) for pod in owned))

    async def _record_finished(self, daemon_set: Obj, pod: Obj) -> None:
        about, where = reference_to(daemon_set), f"daemon pod {key_of(pod)} on node {pods.node_of(pod)}"
        if pod["status"].get("phase") == "Failed":
            await self.recorder.warning(about, "FailedDaemonPod", f"Found failed {where}, will try to kill it")
        elif pods.is_finished(pod):
            await self.recorder.normal(about, "SucceededDaemonPod", f"Found succeeded {where}, will try to delete it")


class _PodsByNode:
    """A DaemonSet's pods, node by node and oldest first."""

    def __init__(self, daemon_set: Obj, revision: str, nodes: list[Obj], owned: list[Obj], now: float) -> None:
        self.template = placement.with_tolerations(daemon_set["spec"]["template"])
        self._daemon_set = daemon_set
        self._revision = revision
        self._now = now
        self._nodes = {name_of(node): node for node in nodes}
        self._pods: dict[str, list[Obj]] = {}
        for pod in owned:
            if not (is_deleting(pod) and pods.is_finished(pod)):
                self._pods.setdefault(placement.target_node(pod), []).append(pod)
        self._wanted = {
            name: self._pods.get(name, [])
            for name, node in self._nodes.items()
            if placement.should_run(self.template, node)
        }
        strategy = daemon_set["spec"]["updateStrategy"]
        self._rolls = strategy["type"] == "RollingUpdate"
        limits = strategy.get("rollingUpdate", {}) if self._rolls else {}
        self._surge = workloads.portion(limits.get("maxSurge", 0), len(self._wanted), round_up=True)
        self._unavailable = max(workloads.portion(limits.get("maxUnavailable", 0), len(self._wanted), round_up=True), 1)

    def counted(self) -> Obj:
        firsts = [here[0] for here in self._wanted.values() if here]
        available = sum(map(self._is_available, firsts))
        counted = with_fields(
            self._daemon_set,
            "status",
            observedGeneration=self._daemon_set["metadata"]["generation"],
            desiredNumberScheduled=len(self._wanted),
            currentNumberScheduled=len(firsts),
            numberMisscheduled=len((self._pods.keys() & self._nodes.keys()) - self._wanted.keys()),
            numberReady=sum(available_from(pod, self._daemon_set) < math.inf for pod in firsts),
        )
        return with_counts(
            counted,
            updatedNumberScheduled=sum(map(self._is_new, firsts)),
            numberAvailable=available,
            numberUnavailable=len(self._wanted) - available,
        )

    def plan(self) -> _Plan:
        # Without a surge, a pod must be gone before its successor is made.
        empty = [name for name, here in self._wanted.items() if not (_active(here) if self._surge else here)]
        unwanted = [
            pod for name, here in self._pods.items() for pod in self._unwanted(name, here) if not is_deleting(pod)
        ]
        if empty or unwanted or not self._rolls:
            return _Plan(empty, unwanted)
        return self._surge_ahead() if self._surge else self._replace()

    def _unwanted(self, name: str, here: list[Obj]) -> list[Obj]:
        node = self._nodes.get(name)
        if node is None:  # The pod garbage collector deletes those that were bound.
            return [pod for pod in here if not pods.node_of(pod)]
        if not placement.should_continue_running(self.template, node):
            return here
        kept = _active(here)[:1]
        if self._surge:
            new, old = self._split(here)
            kept = new[:1] if new and self._is_available(new[0]) else new[:1] + old[:1]
        return [pod for pod in here if pod not in kept]

    def _replace(self) -> _Plan:
        room = self._unavailable - sum(
            not any(map(self._is_available, _active(here))) for here in self._wanted.values()
        )
        outdated = [pod for name in self._nodes for pod in self._split(self._pods.get(name, []))[1]]
        return _Plan(delete=_within(room, outdated, self._is_available))

    def _surge_ahead(self) -> _Plan:
        pairs = [self._split(here) for here in self._wanted.values()]
        room = self._surge - sum(bool(new and old) for new, old in pairs)
        outdated = [old[0] for new, old in pairs if old and not new]
        return _Plan(create=list(map(placement.target_node, _within(room, outdated, self._is_available))))

    def _split(self, here: list[Obj]) -> tuple[list[Obj], list[Obj]]:
        """The active pods that have the present template, and those that do not."""
        active = _active(here)
        return [pod for pod in active if self._is_new(pod)], [pod for pod in active if not self._is_new(pod)]

    def _is_new(self, pod: Obj) -> bool:
        return revision_label(pod) == self._revision

    def _is_available(self, pod: Obj) -> bool:
        return available_from(pod, self._daemon_set) <= self._now


def _active(here: list[Obj]) -> list[Obj]:
    return [pod for pod in here if pods.is_active(pod)]


def _within(room: int, outdated: list[Obj], is_available: Callable[[Obj], bool]) -> list[Obj]:
    """The pods to replace now: all that are unavailable anyway, and as many others as there is room for."""
    return [pod for pod in outdated if not is_available(pod)] + list(filter(is_available, outdated))[: max(room, 0)]
