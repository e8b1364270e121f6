"""The objects that a new API server makes for itself."""

from fakecluster.api.server import ApiServer
from fakecluster.kinds.core import namespace
from schedcore.kube.api import path_of
from schedcore.model.resources import NAMESPACES, PRIORITY_CLASSES, SERVICES

_SERVICE_RANGE, _OWN_ADDRESS = "198.51.100.0/24", "198.51.100.1"
_PRIORITIES = {
    "system-node-critical": (2_000_001_000, "that must not be moved from their current node."),
    "system-cluster-critical": (
        2_000_000_000,
        "that must run in the cluster, but can be moved to another node if necessary.",
    ),
}


def populate(server: ApiServer) -> None:
    for name in namespace.INITIAL:
        server.send_own("POST", path_of(NAMESPACES), {"metadata": {"name": name}})
    for name, (value, purpose) in _PRIORITIES.items():
        priority = {"value": value, "description": f"Used for system critical pods {purpose}"}
        server.send_own("POST", path_of(PRIORITY_CLASSES), {"metadata": {"name": name}, **priority})
    service_range = {"metadata": {"name": "kubernetes"}, "spec": {"cidrs": [_SERVICE_RANGE]}}
    server.send_own("POST", "/apis/networking.k8s.io/v1/servicecidrs", service_range)
    service = {
        "metadata": {"name": "kubernetes", "labels": {"component": "apiserver", "provider": "kubernetes"}},
        "spec": {"clusterIP": _OWN_ADDRESS, "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
    }
    server.send_own("POST", path_of(SERVICES, "default"), service)
