"""Nodes, namespaces, configuration, networking, storage and the rest."""

from fakecluster.kinds.core import namespace, node, simple, storage
from fakecluster.kinds.inert import Inert
from fakecluster.kinds.kind import Kind

_ADMISSION = "admissionregistration.k8s.io"
_RBAC = "rbac.authorization.k8s.io"

KINDS: dict[str, Kind] = {
    "events": simple.Event(),
    "namespaces": namespace.Namespace(),
    "nodes": node.Node(),
    "persistentvolumeclaims": storage.Claim(),
    "persistentvolumes": storage.Volume(),
    "secrets": simple.Secret(),
    "storageclasses.storage.k8s.io": storage.StorageClass(),
    "apiservices.apiregistration.k8s.io": Inert("API aggregation"),
    "resourcequotas": Inert("quota enforcement"),
    "services": Inert("cluster IPs and endpoints"),
    f"mutatingwebhookconfigurations.{_ADMISSION}": Inert("admission webhooks"),
    f"validatingwebhookconfigurations.{_ADMISSION}": Inert("admission webhooks"),
    f"validatingadmissionpolicies.{_ADMISSION}": Inert("admission policies"),
    **{
        f"{plural}.{_RBAC}": simple.AccessRule("RBAC")
        for plural in ("clusterroles", "clusterrolebindings", "roles", "rolebindings")
    },
}
