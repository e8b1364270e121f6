"""A DaemonSet's pods node by node, and what it should do next."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from fakecluster.controllers.daemonset import placement
from fakecluster.controllers.history import revision_label
from fakecluster.controllers.owned_pods import Groups, OwnedPods, available_from, readiness_of
from fakecluster.controllers.workload import BURST_REPLICAS
from fakecluster.runtime.edits import with_counts, with_fields
from schedcore.kube.lister import Lister
from schedcore.model import pods, workloads
from schedcore.model.objects import Key, Obj, is_deleting, name_of
from schedcore.model.resources import NODES


class Plan(NamedTuple):
    """The nodes that get a pod, and the pods that go."""

    create: list[str]
    delete: list[Obj]


class Daemons(OwnedPods):
    def __init__(self, workload: Obj, lister: Lister) -> None:
        super().__init__(workload, lister)
        self.template = placement.with_tolerations(workload["spec"]["template"])
        self.changed_nodes = dict.fromkeys(map(name_of, lister.all(NODES)))
        strategy = workload["spec"]["updateStrategy"]
        self._rolls = strategy["type"] == "RollingUpdate"
        self._limits = strategy.get("rollingUpdate", {}) if self._rolls else {}
        self._surges = bool(self._limit("maxSurge", of=1))
        self._revision = ""
        self._targets: dict[Key, str] = {}
        self._nodes: Groups[str] = Groups()

    @staticmethod
    def basis(workload: Obj) -> object:
        return workload["spec"]

    def groups_of(self, pod: Obj, now: float) -> Iterable[Hashable]:
        return ("has", revision_label(pod)), ("on", placement.target_node(pod))

    def observe(self, key: Key, pod: Obj | None, now: float) -> None:
        super().observe(key, pod, now)
        if key in self._targets:
            self.changed_nodes[self._targets.pop(key)] = None
        if pod:
            self._targets[key] = placement.target_node(pod)
            self.changed_nodes[self._targets[key]] = None

    def judge_nodes(self, revision: str, now: float) -> None:
        """Call this before `counted` and `plan`. `revision` is that of the present template."""
        if revision != self._revision:
            self._revision = revision
            self.changed_nodes |= dict.fromkeys(self._targets.values())
        for name in self.changed_nodes:
            self._nodes.put(name, self._groups_of_node(name, now))
        self.changed_nodes = {}

    def counted(self, daemon_set: Obj) -> Obj:
        count = self._nodes.count
        counted = with_fields(
            daemon_set,
            "status",
            observedGeneration=daemon_set["metadata"]["generation"],
            desiredNumberScheduled=count("wanted"),
            currentNumberScheduled=count("scheduled"),
            numberMisscheduled=count("misscheduled"),
            numberReady=count("ready"),
        )
        return with_counts(
            counted,
            updatedNumberScheduled=count("updated"),
            numberAvailable=count("available"),
            numberUnavailable=count("wanted") - count("available"),
        )

    def plan(self, now: float) -> Plan:
        nodes = self._nodes
        if nodes["empty"] or nodes["has unwanted"] or not self._rolls:
            unwanted = [pod for name in nodes["has unwanted"] for pod in self._unwanted(name, self._on(name), now)]
            return Plan(list(islice(nodes["empty"], BURST_REPLICAS)), unwanted)
        if self._surges:
            room = self._limit("maxSurge", nodes.count("wanted")) - nodes.count("surging")
        else:
            room = max(self._limit("maxUnavailable", nodes.count("wanted")), 1) - nodes.count("not serving")
        # A pod that is unavailable anyway is replaced at once, and takes no room.
        names = [*nodes["outdated and unavailable"], *islice(nodes["outdated"], max(room, 0))]
        if self._surges:
            return Plan(names[:BURST_REPLICAS], [])
        return Plan([], [pod for name in names for pod in self._split(self._on(name))[1]])

    def _limit(self, name: str, of: int) -> int:
        return workloads.portion(self._limits.get(name, 0), of, round_up=True)

    def _groups_of_node(self, name: str, now: float) -> Iterator[str]:
        node, here = self._lister.get(NODES, Key("", name)), self._on(name)
        is_wanted = bool(node and placement.should_run(self.template, node))
        new, old = self._split(here)
        memberships = {
            "wanted": is_wanted,
            "scheduled": is_wanted and here,
            "updated": is_wanted and here and revision_label(here[0]) == self._revision,
            "misscheduled": node and here and not is_wanted,
            # Without a surge, a pod must be gone before its successor is made.
            "empty": is_wanted and not (new or old if self._surges else here),
            "has unwanted": self._unwanted(name, here, now),
            "surging": is_wanted and new and old,
            "not serving": is_wanted and not any(self._is_available(pod, now) for pod in new + old),
        }
        yield from filter(memberships.get, memberships)
        if is_wanted and here:
            yield from readiness_of(here[0], self.workload, now)
        if old and (is_wanted and not new if self._surges else node):
            yield "outdated" if self._is_available(old[0], now) else "outdated and unavailable"

    def _on(self, name: str) -> list[Obj]:
        """The oldest first."""
        here = self.pods(self.groups["on", name])
        return workloads.oldest_first(pod for pod in here if not (is_deleting(pod) and pods.is_finished(pod)))

    def _unwanted(self, name: str, here: list[Obj], now: float) -> list[Obj]:
        node = self._lister.get(NODES, Key("", name)) if here else None
        if node is None:  # The pod garbage collector deletes those that were bound.
            kept = list(filter(pods.node_of, here))
        elif not placement.should_continue_running(self.template, node):
            kept = []
        elif self._surges:
            new, old = self._split(here)
            kept = new[:1] if new and self._is_available(new[0], now) else new[:1] + old[:1]
        else:
            kept = list(filter(pods.is_active, here))[:1]
        return [pod for pod in here if pod not in kept and not is_deleting(pod)]

    def _split(self, here: list[Obj]) -> tuple[list[Obj], list[Obj]]:
        """The active pods that have the present template, and those that do not."""
        active = list(filter(pods.is_active, here))
        new = [pod for pod in active if revision_label(pod) == self._revision]
        return new, [pod for pod in active if revision_label(pod) != self._revision]

    def _is_available(self, pod: Obj, now: float) -> bool:
        return available_from(pod, self.workload) <= now
