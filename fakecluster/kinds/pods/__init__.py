"""Pods, pod templates, and the kinds that take part in a pod's admission."""

from fakecluster.kinds.kind import Kind
from fakecluster.kinds.pods.admission.limit_range import LimitRange
from fakecluster.kinds.pods.admission.priority import PriorityClass
from fakecluster.kinds.pods.admission.runtime_classes import RuntimeClass
from fakecluster.kinds.pods.pod import Pod
from fakecluster.kinds.pods.templates import PodTemplate

KINDS: dict[str, Kind] = {
    "limitranges": LimitRange(),
    "pods": Pod(),
    "podtemplates": PodTemplate(),
    "priorityclasses.scheduling.k8s.io": PriorityClass(),
    "runtimeclasses.node.k8s.io": RuntimeClass(),
}
