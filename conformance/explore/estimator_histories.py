"""Draws a cluster whose Deployments come to lack room, and to have it again."""

from conformance.explore.draws import Draws, reference
from conformance.explore.fleet_histories import AGES
from fakecluster import builders
from schedcore.model.objects import Obj, name_of

_ZONE = "topology.kubernetes.io/zone"
_ZONES = ("north", "south")


def estimator_history(draws: Draws) -> Obj:
    return _History(draws).draw()


class _History:
    def __init__(self, draws: Draws) -> None:
        self._draws = draws
        self._nodes: list[Obj] = []
        self._deployments: list[Obj] = []
        self._is_simulated = "simulated-nodes" in draws.scope.features

    def draw(self) -> Obj:
        draws = self._draws
        nodes = [self._node() for _ in range(draws.one_of(1, 1, 2, 3, 6) if self._is_simulated else draws.number(1, 2))]
        cluster = {"nodes": nodes, "manifests": [self._deployment() for _ in range(draws.one_of(1, 1, 2, 3))]}
        ways = [way for way in ("outage", "restart") if draws.scope.offers(f"{way}s")]
        makers = {self._age: 3, self._deployment_changes: 4, self._node_changes: 3 * self._is_simulated}
        steps = [draws.disturbed(draws.weighted(makers)(), ways) for _ in range(draws.step_count())]
        return draws.history("estimator", [], steps, cluster=cluster)

    def _node(self) -> Obj:
        draws = self._draws
        node = {"name": draws.name("node"), "cpu": draws.one_of(1, 2, "2500m", 4), "memory": draws.one_of("2Gi", "8Gi")}
        node |= {"pods": draws.one_of(1, 3, 5)} if self._is_simulated and draws.likes("few pods") else {}
        node |= {"labels": {_ZONE: draws.one_of(*_ZONES)}} if draws.likes("zones", 0.5) else {}
        self._nodes.append(node)
        return node

    def _requests(self) -> Obj:
        draws = self._draws
        requests = {"cpu": draws.one_of("500m", "1", "1", "1500m", "3"), "memory": draws.one_of("512Mi", "1Gi", "3G")}
        return dict(draws.some_of(requests.items(), draws.number(1, 2)))

    def _deployment(self) -> Obj:
        draws = self._draws
        deployment = builders.deployment(draws.name("app"), draws.one_of(0, 1, 2, 3, 5, 8), self._requests())
        if draws.likes("zones", 0.4):
            deployment["spec"]["template"]["spec"]["nodeSelector"] = {_ZONE: draws.one_of(*_ZONES)}
        self._deployments.append(deployment)
        return deployment

    def _age(self) -> Obj:
        return {"age": self._draws.one_of(*AGES)}

    def _deployment_changes(self) -> Obj:
        draws = self._draws
        how = draws.one_of("is scaled", "is scaled", "rolls out", "is added", "is deleted")
        if how == "is added" or not self._deployments:
            return {"apply": [self._deployment()]}
        deployment = draws.one_of(*self._deployments)
        if how == "is deleted":
            self._deployments.remove(deployment)
            return {"delete": [reference(deployment)]}
        fresh = builders.deployment(name_of(deployment), draws.number(0, 8), self._requests())
        part = "replicas" if how == "is scaled" else "template"
        return {"apply": [reference(deployment) | {"spec": {part: fresh["spec"][part]}}]}

    def _node_changes(self) -> Obj:
        draws = self._draws
        how = draws.one_of("joins", "joins", "is lost", "is cordoned", "is tainted")
        if how == "joins" or not self._nodes:
            return {"apply": [builders.node(**self._node())]}
        node = draws.one_of(*self._nodes)
        named = reference(builders.node(node["name"]))
        if how == "is lost":
            self._nodes.remove(node)
            return {"delete": [named]}
        taint = {"key": "example.com/dedicated", "effect": draws.one_of("NoSchedule", "PreferNoSchedule")}
        spec = {"unschedulable": draws.chance(0.7)} if how == "is cordoned" else {"taints": [taint]}
        return {"apply": [named | {"spec": spec}]}
