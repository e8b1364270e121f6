"""Short builders for the objects that tests use."""

import json

from fakecluster import builders
from fakecluster.builders import (  # noqa: F401 (tests take all builders from here)
    claim,
    container,
    deployment,
    host,
    manifest,
    namespace,
    network,
    node,
)
from schedcore.model import resources
from schedcore.state import ClusterState

storage_class = builders.storage_class
NETWORK, IP = "cni.yunion.io/network", "cni.yunion.io/ip"
DYNAMIC = {
    "replicaSchedulingType": "Divided",
    "replicaDivisionPreference": "Weighted",
    "weightPreference": {"dynamicWeight": "AvailableReplicas"},
}


def config_map(name="settings", data=None, **metadata):
    return manifest("v1", "ConfigMap", name, metadata, data=data or {"a": "1"})


def pod(*args, **fields):
    return builders.pod(*args, **{"automountServiceAccountToken": False} | fields)


def idle_pod(name="web", **fields):
    """A pod that no scheduler takes."""
    return pod(name, schedulerName="nobody", **fields)


def volume(name="disk", size="1Gi", storage_class="csi-yunion", on=None, key="kubernetes.io/hostname", **spec):
    spec |= {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}, "hostPath": {"path": "/data"}}
    if on:
        term = {"matchExpressions": [{"key": key, "operator": "In", "values": [on]}]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    return manifest("v1", "PersistentVolume", name, spec=spec | {"storageClassName": storage_class})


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


def definition(kind, **version):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema, **version}]
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.example.com", spec=spec)
