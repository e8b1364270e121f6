"""The kinds that run, scale and protect sets of pods."""

from fakecluster.kinds.kind import Kind
from fakecluster.kinds.workloads.replicas import Deployment, ReplicaSet

KINDS: dict[str, Kind] = {
    "deployments.apps": Deployment(),
    "replicasets.apps": ReplicaSet(),
}
