"""Draws a cluster with an inventory, and what happens to it."""

from collections.abc import Callable, Sequence

from conformance.explore.draws import Draws, reference
from conformance.explore.inventories import Inventory
from conformance.explore.workloads import OTHER_CLASS, Workloads
from conformance.invariants.addresses import NETWORK
from conformance.scenario.model import WRITE_FAULTS
from fakecluster import builders
from schedcore.model.objects import Obj, dig, key_of, name_of


def extender_history(draws: Draws, has_networks: bool, has_storage: bool) -> Obj:
    return _History(draws, Inventory(draws, has_networks, has_storage)).draw()


class _History:
    """Each method that draws a step gives None if the history so far leaves no room for one."""

    def __init__(self, draws: Draws, inventory: Inventory) -> None:
        self._draws, self._scope = draws, draws.scope
        self._inventory = inventory
        self._workloads = Workloads(draws, inventory)
        self._nodes: list[str] = []
        self._lost: list[str] = []
        self._cordoned: set[str] = set()
        self._others: list[Obj] = []
        """Volumes and StatefulSets, which may be deleted again."""
        self._is_simulated = "simulated-nodes" in self._scope.features

    def draw(self) -> Obj:
        draws, scope = self._draws, self._scope
        cluster = self._cluster()
        makers, count = self._makers(), draws.step_count()
        steps = [{"expect": self._questions()}]
        while len(steps) <= count:
            if step := draws.weighted(makers)():
                steps.append(draws.disturbed(step, self._ways_to_disturb(step)) | {"expect": self._questions()})
        features = [feature for feature in ("bind", "faults") if scope.offers(feature)]
        features += ["node-names"] if scope.offers("node-names") and draws.chance(0.25) else []
        return draws.history("extender", features, steps, cluster=cluster)

    def _cluster(self) -> Obj:
        draws, inventory = self._draws, self._inventory
        count = draws.weighted({1: 8, 2: 9, 3: 6, 5: 3, 9: 1.5, 24: 0.5}) if self._is_simulated else draws.number(1, 3)
        self._nodes = [draws.name("node") for _ in range(count)]
        manifests = [inventory.network() for _ in range(draws.one_of(1, 2, 2, 3, 4, 6) * inventory.has_networks)]
        manifests += [inventory.host(node) for node in self._nodes if not draws.likes("nodes without hosts", 0.1)]
        if inventory.has_storage:
            manifests += [builders.storage_class(), builders.storage_class(OTHER_CLASS)]
            manifests += [self._workloads.claim() for _ in range(5 if self._scope.is_core else 2)]
        return {"nodes": list(self._nodes), "manifests": manifests}

    def _makers(self) -> dict[Callable[[], Obj | None], float]:
        has_networks, is_hardened = self._inventory.has_networks, not self._scope.is_core
        weights: dict[Callable[[], Obj | None], float] = {
            self._burst: 3,
            self._pod_leaves: 3,
            self._pod_finishes: 1,
            self._host_changes: 3,
            self._host_grows: 1.5,
            self._network_changes: 2 * has_networks,
            self._inventory_shrinks: 1.5,
            self._node_changes: 1.5 * self._is_simulated,
            self._pod_is_placed: has_networks and is_hardened,
            self._other_object_changes: 1.5 * is_hardened,
            self._race: 2.5 * (has_networks and self._scope.offers("bind")),
        }
        return {self._pod_arrives: 4} | {each: n * self._draws.one_of(0, 1, 1, 2) for each, n in weights.items()}

    def _ways_to_disturb(self, step: Obj) -> Sequence[str]:
        """A fault in a bind matters most where pods arrive, and an absence where something else changes."""
        offers, absences = self._scope.offers, [way for way in ("restart", "outage") if self._scope.offers(f"{way}s")]
        has_new_pods = "burst" in step or any("containers" in each.get("spec", ()) for each in step.get("apply", ()))
        if "race" in step or (has_new_pods and self._draws.chance(0.7)):
            return WRITE_FAULTS if offers("faults") and offers("bind") else ()
        return absences

    def _questions(self) -> Obj:
        return {"verdicts": [self._workloads.offered_pod() for _ in range(8 if self._scope.is_slow_to_start else 5)]}

    def _pod_arrives(self) -> Obj:
        return {"apply": self._workloads.new_pod(self._nodes)}

    def _burst(self) -> Obj:
        return {"burst": self._workloads.rivals(self._nodes)}

    def _race(self) -> Obj:
        """Only pods that find a node can race, so most ask for any address of a network that a host has."""
        draws, wired = self._draws, self._inventory.wired_networks()
        wish = {NETWORK: draws.one_of(*wired)} if wired and draws.chance(0.7) else self._workloads.wish()
        wishes = [wish if draws.chance(0.85) else self._workloads.wish() for _ in range(draws.number(2, 4))]
        race: Obj = {"pods": [builders.pod(draws.name("pod"), None, dict(each)) for each in wishes]}
        return {"race": race | ({"replicas": 2} if self._scope.offers("replicas") and draws.chance(0.6) else {})}

    def _pod_is_placed(self) -> Obj | None:
        return {"apply": [self._workloads.placed_pod(self._draws.one_of(*self._nodes))]} if self._nodes else None

    def _pod_leaves(self) -> Obj | None:
        workloads = self._workloads
        for pod in self._draws.some_of(workloads.pods, 1):
            workloads.pods.remove(pod)
            used = {dig(each, "persistentVolumeClaim", "claimName") for each in pod["spec"].get("volumes", ())}
            near = (each for each in workloads.claims if key_of(each).namespace == key_of(pod).namespace)
            claims = [each for each in near if name_of(each) in used and self._draws.chance(0.7)]
            workloads.claims = [each for each in workloads.claims if each not in claims]
            return {"delete": list(map(reference, [pod, *claims]))}
        return None

    def _pod_finishes(self) -> Obj | None:
        for pod in self._draws.some_of(self._workloads.pods, self._is_simulated):
            self._workloads.pods.remove(pod)
            return {"apply": [reference(pod) | {"status": {"phase": self._draws.one_of("Succeeded", "Failed")}}]}
        return None

    def _host_changes(self) -> Obj | None:
        return {"apply": [self._inventory.host(self._draws.one_of(*self._nodes))]} if self._nodes else None

    def _host_grows(self) -> Obj | None:
        return {"apply": [self._inventory.ample_host(self._draws.one_of(*self._nodes))]} if self._nodes else None

    def _network_changes(self) -> Obj:
        return {"apply": [self._inventory.network(self._draws.one_of("", *self._inventory.networks))]}

    def _inventory_shrinks(self) -> Obj | None:
        entries = self._draws.one_of(self._inventory.hosts, self._inventory.networks)
        return {"delete": [reference(entries.pop(self._draws.one_of(*entries)))]} if entries else None

    def _node_changes(self) -> Obj:
        draws, how = self._draws, self._draws.one_of("joins", "is lost", "is cordoned")
        if how == "joins" or not self._nodes:
            node = self._lost.pop() if self._lost else draws.name("node")
            self._nodes.append(node)
            return {"apply": [builders.node(node), self._inventory.host(node)]}
        node = draws.one_of(*self._nodes)
        if how == "is cordoned":
            self._cordoned ^= {node}
            return {"apply": [reference(builders.node(node)) | {"spec": {"unschedulable": node in self._cordoned}}]}
        self._nodes.remove(node)
        self._lost.append(node)
        self._workloads.pods.clear()  # Any of them may go with the node, so no later step can name one.
        return {"delete": [reference(builders.node(node))]}

    def _other_object_changes(self) -> Obj | None:
        draws, inventory = self._draws, self._inventory
        if self._others and draws.chance(0.4):
            return {"delete": [reference(self._others.pop(0))]}
        if inventory.has_storage and self._nodes and (draws.chance(0.7) or not inventory.has_networks):
            manifest = self._workloads.static_volume(draws.one_of(*self._nodes))
        elif inventory.has_networks:
            manifest = self._workloads.stateful_set()
        else:
            return None
        self._others.append(manifest)
        return {"apply": [manifest]}
