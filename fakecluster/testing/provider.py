"""A Faker provider of valid Kubernetes objects. Keywords go to the builder of the same name."""

from ipaddress import IPv4Network
from typing import Any

from faker.providers import BaseProvider

from fakecluster import builders
from schedcore.files.reader import read_file
from schedcore.inventory import crds
from schedcore.inventory.settings import Settings
from schedcore.model.nodes import ZONE
from schedcore.model.objects import Obj, name_of

__all__ = ["KubernetesProvider"]

_APPS = ("api", "auth", "billing", "cache", "catalog", "checkout", "db", "gateway", "queue", "search", "web", "worker")
_BLOCKS = IPv4Network("241.0.0.0/8")


class KubernetesProvider(BaseProvider):
    """No two objects of one provider share a name, and no two networks an address."""

    def __init__(self, generator: Any) -> None:
        super().__init__(generator)
        self._names: set[str] = set()
        self._blocks = _BLOCKS.subnets(new_prefix=24)

    def k8s_name(self, prefix: str = "") -> str:
        while True:
            name = f"{prefix or self.random_element(_APPS)}-{self.lexify('?????', 'bcdfghjklmnpqrstvwxz2456789')}"
            if name not in self._names:
                self._names.add(name)
                return name

    def k8s_node(self, **given: Any) -> Obj:
        cpus = self.random_element((2, 4, 8, 16, 32, 64))
        memory = f"{cpus * self.random_element((2, 4, 8))}Gi"
        labels = {ZONE: f"zone-{self.random_element(('a', 'b', 'c'))}", "kubernetes.io/arch": "amd64"}
        drawn: Obj = {"name": self.k8s_name("node"), "cpu": str(cpus), "memory": memory, "labels": labels}
        return builders.node(**drawn | given)

    def k8s_pod(self, **given: Any) -> Obj:
        name = self.k8s_name()
        requests = {
            "cpu": self.random_element(("50m", "100m", "250m", "500m", "1")),
            "memory": self.random_element(("64Mi", "128Mi", "256Mi", "512Mi", "1Gi")),
        }
        metadata = {"labels": {"app": name.rpartition("-")[0]}}
        drawn: Obj = {"name": name, "requests": requests, "metadata": metadata}
        return builders.pod(**drawn | given)

    def k8s_claim(self, **given: Any) -> Obj:
        size = f"{self.random_element((1, 2, 5, 10, 20, 50))}Gi"
        drawn: Obj = {"name": self.k8s_name("data"), "size": size}
        return builders.claim(**drawn | given)

    def k8s_host(self, **given: Any) -> Obj:
        storage = self.random_element(("240Gi", "480Gi", "960Gi", "1920Gi"))
        drawn: Obj = {"name": self.k8s_name("node"), "storage": storage}
        return builders.host(**drawn | given)

    def k8s_network(self, **given: Any) -> Obj:
        block = next(self._blocks)
        extent = {} if {"cidr", "startIP"} & given.keys() else {"cidr": str(block), "reservedIPs": [str(block[1])]}
        drawn: Obj = {"name": self.k8s_name("vlan"), **extent}
        return builders.network(**drawn | given)

    def k8s_cluster(self, nodes: int = 3, pods: int = 10, networks: int = 2) -> list[Obj]:
        """All that `apply` needs, in order. About a third of the pods name a network, and a fifth have a claim."""
        pools, machines = [self.k8s_network() for _ in range(networks)], [self.k8s_node() for _ in range(nodes)]
        names = list(map(name_of, pools))
        objects = [*(each.value for each in read_file(crds.PATH)), builders.storage_class(), *pools, *machines]
        objects += (self.k8s_host(name=name_of(machine), networks=list(names)) for machine in machines)
        for _ in range(pods):
            claims = [self.k8s_claim()] if self.random_int(1, 5) == 1 else []
            wish = (
                {Settings.network_annotation: self.random_element(names)}
                if names and self.random_int(1, 3) == 1
                else None
            )
            objects += (*claims, self.k8s_pod(annotations=wish, claims=map(name_of, claims)))
        return objects
