"""Short builders for the objects that tests use."""

import json

from fakecluster.builders import namespace, node  # noqa: F401 (tests take all builders from here)
from schedcore.model import resources
from schedcore.state import ClusterState

NETWORK, IP = "cni.yunion.io/network", "cni.yunion.io/ip"
DYNAMIC = {
    "replicaSchedulingType": "Divided",
    "replicaDivisionPreference": "Weighted",
    "weightPreference": {"dynamicWeight": "AvailableReplicas"},
}


def manifest(api_version, kind, name, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def config_map(name="settings", data=None, **metadata):
    return manifest("v1", "ConfigMap", name, metadata, data=data or {"a": "1"})


def container(name="app", requests=None, **fields):
    return {"name": name, "image": "pause", **({"resources": {"requests": requests}} if requests else {}), **fields}


def pod(name="web", requests=None, annotations=None, claims=(), metadata=None, **spec):
    spec = {"containers": [container(requests=requests)], "automountServiceAccountToken": False, **spec}
    if claims:
        spec["volumes"] = [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]
    metadata = {"namespace": "default", **({"annotations": annotations} if annotations else {}), **(metadata or {})}
    return manifest("v1", "Pod", name, metadata, spec=spec)


def idle_pod(name="web", **fields):
    """A pod that no scheduler takes."""
    return pod(name, schedulerName="nobody", **fields)


def deployment(name="web", replicas=3, requests=None, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container(requests=requests)]}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return manifest("apps/v1", "Deployment", name, {"namespace": "default"}, spec=spec)


def storage_class(name="csi-yunion", mode="WaitForFirstConsumer", provisioner="example.com/local", **fields):
    return manifest(
        "storage.k8s.io/v1", "StorageClass", name, provisioner=provisioner, volumeBindingMode=mode, **fields
    )


def claim(name="data", size="1Gi", storage_class="csi-yunion", metadata=None, **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}
    if storage_class is not None:
        spec["storageClassName"] = storage_class
    return manifest("v1", "PersistentVolumeClaim", name, {"namespace": "default", **(metadata or {})}, spec=spec)


def volume(name="disk", size="1Gi", storage_class="csi-yunion", on=None, key="kubernetes.io/hostname", **spec):
    spec |= {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}, "hostPath": {"path": "/data"}}
    if on:
        term = {"matchExpressions": [{"key": key, "operator": "In", "values": [on]}]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    return manifest("v1", "PersistentVolume", name, spec=spec | {"storageClassName": storage_class})


def host(name="a", storage=None, **spec):
    if storage:
        spec["storages"] = [{"name": "ssd", "type": "local", "capacity": storage}]
    return manifest("schedcore.dev/v1alpha1", "Host", name, spec=spec)


def network(name="net", **spec):
    return manifest("schedcore.dev/v1alpha1", "Network", name, spec=spec or {"cidr": "192.0.2.0/24"})


def binding(name="web", reports=None, scheduling=DYNAMIC, **clusters):
    annotations = {"policy.karmada.io/applied-placement": json.dumps({"replicaScheduling": scheduling})}
    spec = {
        "resource": {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "default", "name": name},
        "clusters": [{"name": cluster, "replicas": count} for cluster, count in clusters.items()],
    }
    reported = [{"clusterName": cluster, "status": status} for cluster, status in (reports or {}).items()]
    metadata = {"namespace": "default", "annotations": annotations}
    status = {"aggregatedStatus": reported}
    return manifest("work.karmada.io/v1alpha2", "ResourceBinding", name, metadata, spec=spec, status=status)


def state_of(*objects, settings=None):
    by_kind = {each.kind: each for each in vars(resources).values() if isinstance(each, resources.Resource)}
    state = ClusterState(settings)
    for obj in objects:
        state.observe(by_kind[obj["kind"]], None, obj)
    return state
