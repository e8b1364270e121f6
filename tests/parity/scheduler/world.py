"""A generated cluster: nodes, namespaces, applications and storage, and then the pods that are on it."""

from tests.parity.scheduler import pods, storage
from tests.parity.scheduler.dice import Dice
from tests.parity.scheduler.profiles import profiles
from tests.support.objects import manifest

OLD_ZONE = "failure-domain.beta.kubernetes.io/zone"


class World:
    """`objects` are in an order in which they can be created. A `status` is to be written afterwards."""

    def __init__(self, seed, probe_count):
        dice = self.dice = Dice(seed)
        self.names = [f"{word}-{index}" for index, word in enumerate(dice.words(dice.number(5, 36)))]
        self.zones, self.racks, self.teams = dice.words(dice.number(2, 4)), dice.words(5), dice.words(2)
        self.namespaces = [f"ns-{word}" for word in dice.words(3)]
        self.apps = dice.words(6)
        self.taints = [{"key": f"example.com/{word}", "value": dice.one(["", "a", "b"])} for word in dice.words(4)]
        self.images = {f"example.com/{word}": dice.number(10, 1500) * 2**20 for word in dice.words(5)}
        self.owners, self.claims, self.resident_claims = {}, {}, {}
        self.profiles = profiles(self)
        self.objects = [
            *self._basics(),
            *map(self._node, self.names),
            *(obj for space in self.namespaces for app in self.apps for obj in self._application(space, app)),
            *storage.objects(self),
        ]
        self.objects += [pods.resident(self, index) for index in range(len(self.names) * dice.number(2, 4))]
        self.probes = [pods.probe(self, index) for index in range(probe_count)]

    def _basics(self):
        for name in self.namespaces:
            yield manifest("v1", "Namespace", name, {"labels": {"team": self.dice.one(self.teams)}})
            yield manifest("v1", "ServiceAccount", "default", {"namespace": name})
        for name, value in pods.PRIORITIES.items():
            policy = "Never" if name == "polite" else "PreemptLowerPriority"
            yield manifest("scheduling.k8s.io/v1", "PriorityClass", name, value=value, preemptionPolicy=policy)
        yield manifest("node.k8s.io/v1", "RuntimeClass", "sandbox", handler="box", overhead={"podFixed": pods.OVERHEAD})

    def _node(self, name):
        dice = self.dice
        labels = {pods.HOSTNAME: name, "generation": str(dice.number(1, 9))}
        for percent, key, values in (
            (88, pods.ZONE, self.zones),
            (10, OLD_ZONE, self.zones),
            (80, pods.RACK, self.racks),
            (70, "disk", ["ssd", "hdd"]),
        ):
            labels |= dice.maybe(percent, **{key: dice.one(values)})
        effects = {"NoSchedule": 12, "NoExecute": 5, "PreferNoSchedule": 45}
        taints = [
            taint | {"effect": effect}
            for effect, percent in effects.items()
            if dice.chance(percent)
            for taint in dice.some(self.taints, 1, 3)
        ]
        sizes = {
            "cpu": dice.one(["2", "3500m", "4", "8", "16"]),
            "memory": dice.one(["4Gi", "7800Mi", "16G", "32Gi"]),
            "pods": dice.one(["4", "8", "110", "110", "110"]),
            **dice.maybe(85, **{"ephemeral-storage": dice.one(["10Gi", "100G"])}),
            **dice.maybe(45, **{pods.GPU: str(dice.number(1, 4))}),
            **dice.maybe(45, **{pods.HUGE_PAGES: "512Mi"}),
        }
        images = [
            {"names": [f"{image}:{dice.one(['latest', 'latest', 'v1'])}"], "sizeBytes": self.images[image]}
            for image in dice.some(self.images, 0, 4)
        ]
        spec = {"taints": taints, "unschedulable": dice.chance(7)}
        status = {"capacity": sizes, "allocatable": sizes, "images": images}
        return manifest("v1", "Node", name, {"labels": labels}, spec=spec, status=status)

    def _application(self, namespace, app):
        dice, metadata, labels = self.dice, {"namespace": namespace}, {"app": app}
        if dice.chance(35):
            selector = dice.one([labels, labels | {"tier": dice.one(pods.TIERS)}])
            spec = {"selector": selector, "clusterIP": "None", "ports": [{"port": 80}]}
            yield manifest("v1", "Service", f"svc-{app}", metadata, spec=spec)
        if dice.chance(50):
            spec = {"selector": {"matchLabels": labels}, "maxUnavailable": 1}
            status = {"disruptionsAllowed": dice.number(0, 1), "currentHealthy": 2, "desiredHealthy": 1}
            yield manifest("policy/v1", "PodDisruptionBudget", app, metadata, spec=spec, status=status)
        if dice.chance(70):
            kind = dice.one(["ReplicaSet", "ReplicaSet", "StatefulSet", "ReplicationController"])
            version, selector = ("v1", labels) if kind.endswith("Controller") else ("apps/v1", {"matchLabels": labels})
            template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "app", "image": "pause"}]}}
            yield manifest(version, kind, app, metadata, spec={"selector": selector, "template": template})
            reference = {"apiVersion": version, "kind": kind, "name": app, "uid": dice.fake.uuid4()}
            self.owners[namespace, app] = reference | {"controller": True}
