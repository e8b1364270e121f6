"""Pods, pod templates, and the kinds that take part in a pod's admission."""

from fakecluster.kinds.inert import Inert
from fakecluster.kinds.kind import Kind
from fakecluster.kinds.pods.pod import Pod

KINDS: dict[str, Kind] = {
    "limitranges": Inert("LimitRange admission"),
    "pods": Pod(),
    "runtimeclasses.node.k8s.io": Inert("RuntimeClass admission"),
}
