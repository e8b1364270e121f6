"""Short ways to write common objects. Keywords that a builder does not know go into the object's `spec`."""

from collections.abc import Iterable, Mapping
from typing import Any

from schedcore.inventory.settings import Settings
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Obj
from schedcore.model.quantity import Quantity

__all__ = ["claim", "deployment", "host", "namespace", "network", "node", "pod", "storage_class"]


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


def manifest(api_version: str, kind: str, name: str, metadata: Obj | None = None, **fields: Any) -> Obj:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def container(name: str = "app", requests: Mapping[str, Quantity] | None = None, **fields: Any) -> Obj:
    return {"name": name, "image": "pause", **({"resources": {"requests": requests}} if requests else {}), **fields}


def pod(
    name: str = "web",
    requests: Mapping[str, Quantity] | None = None,
    annotations: Mapping[str, str] | None = None,
    claims: Iterable[str] = (),
    metadata: Obj | None = None,
    **spec: Any,
) -> Obj:
    spec = {"containers": [container(requests=requests)], **spec}
    if volumes := [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]:
        spec["volumes"] = volumes
    metadata = {"namespace": "default", **({"annotations": annotations} if annotations else {}), **(metadata or {})}
    return manifest("v1", "Pod", name, metadata, spec=spec)


def deployment(
    name: str = "web", replicas: int = 3, requests: Mapping[str, Quantity] | None = None, **spec: Any
) -> Obj:
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container(requests=requests)]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return manifest("apps/v1", "Deployment", name, {"namespace": "default"}, spec=spec)


def storage_class(
    name: str = Settings.storage_class,
    mode: str = "WaitForFirstConsumer",
    provisioner: str = "example.com/local",
    **fields: Any,
) -> Obj:
    return manifest(
        "storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner, volumeBindingMode=mode, **fields
    )


def claim(
    name: str = "data",
    size: Quantity = "1Gi",
    storage_class: str | None = Settings.storage_class,
    metadata: Obj | None = None,
    **spec: Any,
) -> Obj:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}
    if storage_class is not None:
        spec["storageClassName"] = storage_class
    return manifest("v1", "PersistentVolumeClaim", name, {"namespace": "default", **(metadata or {})}, spec=spec)


def host(name: str = "a", storage: Quantity | None = None, **spec: Any) -> Obj:
    if storage:
        spec["storages"] = [{"name": "ssd", "type": "local", "capacity": storage}]
    return manifest("schedcore.dev/v1alpha1", "Host", name, spec=spec)


def network(name: str = "net", **spec: Any) -> Obj:
    return manifest("schedcore.dev/v1alpha1", "Network", name, spec=spec or {"cidr": "192.0.2.0/24"})
