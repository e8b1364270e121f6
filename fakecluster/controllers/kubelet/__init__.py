"""Stands in for the kubelet of every node. No container runs: pods only report that they do."""

from fakecluster.controllers.kubelet.nodes import NodeHeartbeat, NodeRegistration
from fakecluster.controllers.kubelet.runner import PodRunner

__all__ = ["NodeHeartbeat", "NodeRegistration", "PodRunner"]
