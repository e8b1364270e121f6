"""The built-in resources that are more than plain storage."""

from fakecluster.kinds import custom, namespace, node, pod, simple, storage, workloads
from fakecluster.kinds.kind import Kind

_ADMISSION = "admissionregistration.k8s.io"
_RBAC = "rbac.authorization.k8s.io"

KINDS: dict[str, Kind] = {
    "customresourcedefinitions.apiextensions.k8s.io": custom.Definition(),
    "deployments.apps": workloads.Deployment(),
    "events": simple.Event(),
    "namespaces": namespace.Namespace(),
    "nodes": node.Node(),
    "persistentvolumeclaims": storage.Claim(),
    "persistentvolumes": storage.Volume(),
    "pods": pod.Pod(),
    "replicasets.apps": workloads.ReplicaSet(),
    "secrets": simple.Secret(),
    "storageclasses.storage.k8s.io": storage.StorageClass(),
    # Accepted with a warning.
    "cronjobs.batch": simple.InertWorkload("the CronJob controller"),
    "daemonsets.apps": simple.InertWorkload("the DaemonSet controller"),
    "horizontalpodautoscalers.autoscaling": simple.InertWorkload("autoscaling"),
    "jobs.batch": simple.InertWorkload("the Job controller"),
    "poddisruptionbudgets.policy": simple.InertWorkload("disruption budgets"),
    "replicationcontrollers": simple.InertWorkload("the ReplicationController controller"),
    "statefulsets.apps": simple.InertWorkload("the StatefulSet controller"),
    "apiservices.apiregistration.k8s.io": simple.Inert("API aggregation"),
    "limitranges": simple.Inert("LimitRange admission"),
    "resourcequotas": simple.Inert("quota enforcement"),
    "runtimeclasses.node.k8s.io": simple.Inert("RuntimeClass admission"),
    "services": simple.Inert("cluster IPs and endpoints"),
    f"mutatingwebhookconfigurations.{_ADMISSION}": simple.Inert("admission webhooks"),
    f"validatingwebhookconfigurations.{_ADMISSION}": simple.Inert("admission webhooks"),
    f"validatingadmissionpolicies.{_ADMISSION}": simple.Inert("admission policies"),
    **{
        f"{plural}.{_RBAC}": simple.AccessRule("RBAC")
        for plural in ("clusterroles", "clusterrolebindings", "roles", "rolebindings")
    },
}
