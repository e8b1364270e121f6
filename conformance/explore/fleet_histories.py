"""Draws a fleet whose members lack room for their replicas, and sweeps among other changes."""

import json

from conformance.explore.draws import Draws, reference
from conformance.invariants.sweeps import PLACEMENT
from conformance.scenario.model import WRITE_FAULTS
from fakecluster import builders
from schedcore.model.objects import Obj
from schedcore.model.resources import RESOURCE_BINDINGS

AGES = ("2m", "4m", "6m", "6m", "6m", "14m", "2h")
THRESHOLDS = ("1m", "5m", "11m", "61m")
"""No sum of ages is within a minute of a threshold."""
_DIVIDED = {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Weighted"}
_DYNAMIC = _DIVIDED | {"weightPreference": {"dynamicWeight": "AvailableReplicas"}}
_AGGREGATED = _DIVIDED | {"replicaDivisionPreference": "Aggregated"}
_INELIGIBLE = (_DIVIDED, {"replicaSchedulingType": "Duplicated"})


def fleet_history(draws: Draws) -> Obj:
    return _History(draws).draw()


class _History:
    """A hub that does not propagate stands for members that lag: they keep the pods that were taken from them."""

    def __init__(self, draws: Draws) -> None:
        self._draws, self._scope = draws, draws.scope
        usual = ["propagation", "status"]
        self._controllers = usual if self._scope.is_core else draws.one_of(*[usual] * 4, [*usual, "scheduler"], [])
        self._lags = not self._controllers
        self._is_simulated = "simulated-nodes" in self._scope.features
        # Each real member is a control plane of its own.
        count = draws.one_of(1, 2, 3, 3, 4) if "frozen-clock" in self._scope.features else draws.number(1, 2)
        self._nodes: dict[str, list[str]] = {draws.name("member"): [] for _ in range(count)}
        self._bindings: list[Obj] = []
        self._threshold = draws.one_of(*THRESHOLDS) if "threshold-choice" in self._scope.features else "5m"

    def draw(self) -> Obj:
        draws = self._draws
        members: Obj = {member: {"nodes": [], "manifests": []} for member in self._nodes}
        for member in members:
            members[member]["nodes"] = [self._node(member) for _ in range(draws.one_of(1, 1, 1, 2, 2, 0))]
        hub = [manifest for _ in range(draws.one_of(1, 2, 3, 3, 4)) for manifest in self._workload(members)]
        makers = {self._sweep: 5, self._age: 3, self._node_changes: 2 * self._is_simulated, self._share_changes: 1}
        steps = [self._age(), *(draws.weighted(makers)() for _ in range(draws.step_count() // 2)), self._sweep()]
        features = ["multi-cluster", *(["faults"] if self._scope.offers("faults") else [])]
        parts = {"members": members, "hub": {"controllers": self._controllers}, "cluster": {"manifests": hub}}
        return draws.history("descheduler", features, [*filter(None, steps), self._plain_sweep()], **parts)

    def _node(self, member: str) -> Obj:
        self._nodes[member].append(self._draws.name("node"))
        return {"name": self._nodes[member][-1], "cpu": self._draws.one_of(1, 1, 2, 3, 5)}

    def _workload(self, members: Obj) -> list[Obj]:
        """What the hub has of it. The members that lag get their copies here."""
        draws, name = self._draws, self._draws.name("app")
        shares = {member: draws.one_of(1, 2, 3, 4, 6, 9) for member in draws.some_of(members, draws.one_of(1, 2, 4, 4))}
        requests, total = {"cpu": draws.one_of("1", "1", "500m", "2")}, sum(shares.values())
        scheduling = draws.one_of(*_INELIGIBLE) if draws.likes("ineligible") else draws.one_of(_DYNAMIC, _AGGREGATED)
        metadata: Obj = {"annotations": {PLACEMENT: json.dumps({"replicaScheduling": scheduling})}}
        metadata |= {"labels": {"team": draws.name("team")}} if draws.likes("labels", 0.5) else {}
        spec = {
            "resource": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "default", "name": name},
            "replicas": total,
            "replicaRequirements": {"resourceRequest": requests},
            "clusters": [{"name": member, "replicas": count} for member, count in shares.items()],
            # The hub's scheduler would give an ineligible binding other shares, as its placement says.
            **({"schedulerName": "nobody"} if scheduling in _INELIGIBLE else {}),
        }
        binding = builders.manifest(RESOURCE_BINDINGS.api_version, RESOURCE_BINDINGS.kind, name, metadata, spec=spec)
        self._bindings.append(binding)
        if not self._lags:
            return [builders.deployment(name, total, requests), binding]
        for member, count in shares.items():
            members[member]["manifests"].append(builders.deployment(name, count, requests))
        return [binding]

    def _age(self) -> Obj | None:
        return {"age": self._draws.one_of(*AGES)}

    def _plain_sweep(self) -> Obj:
        return {"deschedule": {} if self._threshold == "5m" else {"threshold": self._threshold}}

    def _sweep(self) -> Obj | None:
        draws, step = self._draws, self._plain_sweep()
        if draws.likes("estimator faults", 0.3):
            step["deschedule"][draws.one_of("failing", "failing", "dead")] = draws.some_of(
                self._nodes, draws.number(1, 2)
            )
        if draws.likes("conflicts", 0.2):
            step["deschedule"]["conflict"] = True
        ways = [*(WRITE_FAULTS if self._scope.offers("faults") else ()), *["restart"] * self._scope.offers("restarts")]
        return draws.disturbed(step, ways)

    def _node_changes(self) -> Obj | None:
        member = self._draws.one_of(*self._nodes)
        if self._nodes[member] and self._draws.chance(0.6):
            return {"in": member, "delete": [reference(builders.node(self._nodes[member].pop(0)))]}
        # A member that neither reports nor scales down could run pods that were taken, and nobody could know.
        return None if self._lags else {"in": member, "apply": [builders.node(**self._node(member))]}

    def _share_changes(self) -> Obj | None:
        """Somebody scales a workload, and every share is set anew."""
        if self._lags:
            return None
        binding = self._draws.one_of(*self._bindings)
        clusters = [each | {"replicas": self._draws.number(1, 8)} for each in binding["spec"]["clusters"]]
        spec = {"replicas": sum(each["replicas"] for each in clusters), "clusters": clusters}
        return {"apply": [reference(binding) | {"spec": spec}]}
