"""Draws pods, with their wishes for a network, an address, volumes and a node."""

from conformance.explore.draws import Draws
from conformance.explore.inventories import Inventory
from conformance.invariants.addresses import ADDRESS, NETWORK
from conformance.invariants.objects import HOSTNAME
from conformance.invariants.storage import LOCAL_CLASS, POOL
from fakecluster import builders
from schedcore.model.objects import Key, Obj, key_of, name_of

OTHER_CLASS = "shared-disks"
_OTHER_NAMESPACE = "kube-public"


class Workloads:
    """The pods and claims of a history, as its steps so far have left them."""

    def __init__(self, draws: Draws, inventory: Inventory) -> None:
        self.pods: list[Obj] = []
        self.claims: list[Obj] = []
        self._draws = draws
        self._inventory = inventory
        self._addresses: list[str] = []
        self._used: set[Key] = set()
        """No name comes twice in a namespace, because a finished pod stays, and so may a deleted claim."""
        self._is_simulated = "simulated-nodes" in draws.scope.features

    def claim(self, namespace: str = "default") -> Obj:
        """A new one. In another namespace it may have the name of one that exists."""
        draws = self._draws
        namesakes = self._namesakes(self.claims, namespace)
        name = draws.one_of(*namesakes) if namesakes and draws.chance(0.5) else draws.name("claim")
        storage_class = (
            draws.one_of(OTHER_CLASS, OTHER_CLASS, "", None) if draws.likes("other classes", 0.15) else LOCAL_CLASS
        )
        self._used.add(Key(namespace, name))
        self.claims.append(builders.claim(name, self._inventory.size(1, 5), storage_class, {"namespace": namespace}))
        return self.claims[-1]

    def offered_pod(self) -> Obj:
        """One that is never created, so it uses only claims that exist."""
        return self._pod(self._draws.name("pod"), self._namespace(), is_created=False)[-1]

    def new_pod(self, nodes: list[str]) -> list[Obj]:
        """Its new claims, and then the pod."""
        draws = self._draws
        *claims, pod = self._pod(draws.name("pod"), self._namespace(), is_created=True)
        if nodes and draws.likes("node selectors", 0.2):
            pod["spec"]["nodeSelector"] = {HOSTNAME: draws.one_of(*nodes)}
        if self._is_simulated and draws.likes("requests", 0.3):
            pod["spec"]["containers"] = [builders.container(requests={"cpu": draws.one_of("500m", "1", "2", "4")})]
        self._used.add(key_of(pod))
        self.pods.append(pod)
        return [*claims, pod]

    def rivals(self, nodes: list[str]) -> list[Obj]:
        """New pods, after their claims, that mostly want the same network and the same node."""
        draws, favourite = self._draws, self._draws.some_of(nodes, 1)
        wish, manifests = self.wish(), list[Obj]()
        for _ in range(draws.one_of(2, 2, 3, 3, 4, 6)):
            *claims, pod = self.new_pod(nodes)
            if wish and draws.chance(0.6):
                pod["metadata"]["annotations"] = dict(wish)
            if favourite and draws.likes("preferences", 0.5):
                term = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": favourite}]}
                preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": term}]}
                pod["spec"]["affinity"] = {"nodeAffinity": preferred}
            manifests = [*claims, *manifests, pod]
        return manifests

    def placed_pod(self, node: str) -> Obj:
        """One that no scheduler sees, and that holds an address all the same."""
        wish = self.wish()
        if ADDRESS in wish and self._draws.likes("prefix lengths"):
            wish[ADDRESS] += "/24"
        self.pods.append(builders.pod(self._draws.name("pod"), None, wish, nodeName=node))
        return self.pods[-1]

    def stateful_set(self) -> Obj:
        """It has no pods, and keeps an address for the one that it may get."""
        name, network = self._draws.name("set"), self._inventory.network_name()
        manifest: Obj = builders.deployment(name, 0) | {"kind": "StatefulSet"}
        wish = {NETWORK: network, ADDRESS: self._inventory.address(network)}
        manifest["spec"]["template"]["metadata"]["annotations"] = wish
        return manifest

    def static_volume(self, node: str) -> Obj:
        """It takes room on the host, and is either free or kept for a claim that never comes."""
        draws, name = self._draws, self._draws.name("volume")
        here = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
        spec = {
            "capacity": {"storage": self._inventory.size(1, 4)},
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": LOCAL_CLASS,
            "hostPath": {"path": f"/tmp/{name}"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
            **({"claimRef": {"namespace": "default", "name": "absent"}} if draws.chance(0.8) else {}),
        }
        pools = draws.some_of(self._inventory.pool_names(node), draws.number(0, 1))
        metadata = {"annotations": {POOL: pools[0]}} if pools else None
        return builders.manifest("v1", "PersistentVolume", name, metadata, spec=spec)

    def wish(self) -> dict[str, str]:
        """The annotations for a network, an address, both or neither."""
        draws, inventory = self._draws, self._inventory
        if not inventory.has_networks or draws.chance(0.25 if inventory.has_storage else 0.05):
            return {}
        network = inventory.network_name()
        if not draws.likes("named addresses", 0.45):
            return {NETWORK: network}
        is_known = self._addresses and draws.chance(0.4)
        self._addresses.append(draws.one_of(*self._addresses) if is_known else inventory.address(network))
        return {NETWORK: network, ADDRESS: self._addresses[-1]} if draws.chance(0.6) else {ADDRESS: self._addresses[-1]}

    def _namesakes(self, objects: list[Obj], namespace: str) -> list[str]:
        return [name for name in map(name_of, objects) if Key(namespace, name) not in self._used]

    def _namespace(self) -> str:
        return _OTHER_NAMESPACE if self._is_simulated and self._draws.likes("namespaces", 0.2) else "default"

    def _pod(self, name: str, namespace: str, is_created: bool) -> list[Obj]:
        draws, wish = self._draws, self.wish()
        if namespace != "default":  # Objects of two namespaces may have one name.
            name = draws.one_of(name, *self._namesakes(self.pods, namespace))
        count = draws.one_of(0, 1, 1, 1, 2, 2, 2, 3, 3, 5) if self._inventory.has_storage else 0
        new: list[Obj] = []
        volumes = [{"name": f"disk-{number}", **self._source(namespace, is_created, new)} for number in range(count)]
        volumes = [each for each in volumes if len(each) > 1]
        if draws.scope.is_core:  # The original extender charged a claim once for each mention.
            volumes = list({each["persistentVolumeClaim"]["claimName"]: each for each in volumes}.values())
        spec: Obj = {"volumes": volumes} if volumes else {}
        if wish and draws.likes_hardened("host network", 0.08):
            spec["hostNetwork"] = True
        return [*new, builders.pod(name, None, wish, metadata={"namespace": namespace}, **spec)]

    def _source(self, namespace: str, may_create: bool, new: list[Obj]) -> Obj:
        """Of one volume. A claim that it makes joins `new`."""
        draws, near = self._draws, [each for each in self.claims if key_of(each).namespace == namespace]
        if near and draws.likes("shared claims", 0.15 if may_create else 0.4):
            claim = draws.one_of(*near)
        elif not draws.scope.is_core and draws.chance(0.35 if may_create else 0.8):
            template = {"spec": builders.claim(size=self._inventory.size(1, 5))["spec"]}
            return {"ephemeral": {"volumeClaimTemplate": template}}
        elif may_create:
            new.append(claim := self.claim(namespace))
        elif near:
            claim = draws.one_of(*near)
        else:
            return {}
        return {"persistentVolumeClaim": {"claimName": name_of(claim)}}
