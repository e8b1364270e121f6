"""Stands in for the kubelet of every node. No container runs: pods only report that they do. As `pkg/kubelet`."""

from fakecluster.kubelet.nodes import NodeHeartbeat, NodeRegistration
from fakecluster.kubelet.runner import PodRunner

__all__ = ["NodeHeartbeat", "NodeRegistration", "PodRunner"]
