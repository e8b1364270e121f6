"""Short ways to write common objects."""

from collections.abc import Mapping

from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Obj
from schedcore.model.quantity import Quantity


def node(
    name: str,
    *,
    cpu: Quantity = "4",
    memory: Quantity = "8Gi",
    pods: int = 110,
    labels: Mapping[str, str] | None = None,
) -> Obj:
    capacity = {"cpu": cpu, "memory": memory, "pods": pods}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, "kubernetes.io/os": "linux", **(labels or {})}},
        "status": {"capacity": capacity, "allocatable": capacity},
    }


def namespace(name: str) -> Obj:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
