"""The strategy of each built-in resource that is more than plain storage, by API group."""

from fakecluster.apiserver.kinds import (
    apiregistration,
    certificates,
    coordination,
    discovery,
    events,
    flowcontrol,
    policy,
    rbac,
    scheduling,
)
from fakecluster.apiserver.kinds import resource as devices
from fakecluster.apiserver.kinds.admissionregistration import policies, webhooks
from fakecluster.apiserver.kinds.apiextensions.definition import CustomResourceDefinition
from fakecluster.apiserver.kinds.apps import controller_revision, daemon_set, deployment, replica_set, stateful_set
from fakecluster.apiserver.kinds.autoscaling import autoscaler
from fakecluster.apiserver.kinds.batch import cron_job, job
from fakecluster.apiserver.kinds.core import (
    config_map,
    endpoints,
    limit_range,
    namespace,
    node,
    persistent_volume,
    persistent_volume_claim,
    replication_controller,
    resource_quota,
    secret,
    service_account,
)
from fakecluster.apiserver.kinds.core import events as core_events
from fakecluster.apiserver.kinds.core.services import service
from fakecluster.apiserver.kinds.networking import ingress, ip_address, network_policy, service_cidr
from fakecluster.apiserver.kinds.node import RuntimeClass
from fakecluster.apiserver.kinds.pods import pod, templates
from fakecluster.apiserver.kinds.storage import classes, csi
from fakecluster.apiserver.kinds.strategy import Strategy
from schedcore.model.resources import Resource

_ALLOCATION = "dynamic resource allocation"
_STRATEGIES: dict[str, dict[str, Strategy]] = {
    "": {
        "configmaps": config_map.ConfigMap(),
        "endpoints": endpoints.Endpoints(),
        "events": core_events.Event(),
        "limitranges": limit_range.LimitRange(),
        "namespaces": namespace.Namespace(),
        "nodes": node.Node(),
        "persistentvolumeclaims": persistent_volume_claim.PersistentVolumeClaim(),
        "persistentvolumes": persistent_volume.PersistentVolume(),
        "pods": pod.Pod(),
        "podtemplates": templates.PodTemplate(),
        "replicationcontrollers": replication_controller.ReplicationController(),
        "resourcequotas": resource_quota.ResourceQuota(),
        "secrets": secret.Secret(),
        "serviceaccounts": service_account.ServiceAccount(),
        "services": service.Service(),
    },
    "admissionregistration.k8s.io": {
        "mutatingwebhookconfigurations": webhooks.MutatingWebhookConfiguration(),
        "validatingadmissionpolicies": policies.ValidatingAdmissionPolicy(),
        "validatingadmissionpolicybindings": policies.ValidatingAdmissionPolicyBinding(),
        "validatingwebhookconfigurations": webhooks.ValidatingWebhookConfiguration(),
    },
    "apiextensions.k8s.io": {"customresourcedefinitions": CustomResourceDefinition()},
    "apiregistration.k8s.io": {"apiservices": apiregistration.APIService("API aggregation")},
    "apps": {
        "controllerrevisions": controller_revision.ControllerRevision(),
        "daemonsets": daemon_set.DaemonSet(),
        "deployments": deployment.Deployment(),
        "replicasets": replica_set.ReplicaSet(),
        "statefulsets": stateful_set.StatefulSet(),
    },
    "autoscaling": {
        "horizontalpodautoscalers": autoscaler.HorizontalPodAutoscaler(),
        "horizontalpodautoscalers/v1": autoscaler.HorizontalPodAutoscalerV1(),
    },
    "batch": {"cronjobs": cron_job.CronJob(), "jobs": job.Job()},
    "certificates.k8s.io": {"certificatesigningrequests": certificates.CertificateSigningRequest()},
    "coordination.k8s.io": {"leases": coordination.Lease()},
    "discovery.k8s.io": {"endpointslices": discovery.EndpointSlice()},
    "events.k8s.io": {"events": events.Event()},
    "flowcontrol.apiserver.k8s.io": {
        "flowschemas": flowcontrol.FlowSchema("flow control"),
        "prioritylevelconfigurations": flowcontrol.PriorityLevelConfiguration("flow control"),
    },
    "networking.k8s.io": {
        "ingressclasses": ingress.IngressClass(),
        "ingresses": ingress.Ingress(),
        "ipaddresses": ip_address.IPAddress(),
        "networkpolicies": network_policy.NetworkPolicy(),
        "servicecidrs": service_cidr.ServiceCIDR(),
    },
    "node.k8s.io": {"runtimeclasses": RuntimeClass()},
    "policy": {"poddisruptionbudgets": policy.PodDisruptionBudget()},
    "rbac.authorization.k8s.io": {
        "clusterrolebindings": rbac.RoleBinding(),
        "clusterroles": rbac.Role(),
        "rolebindings": rbac.RoleBinding(),
        "roles": rbac.Role(),
    },
    "resource.k8s.io": {
        "deviceclasses": devices.DeviceClass(_ALLOCATION),
        "resourceclaims": devices.ResourceClaim(_ALLOCATION),
        "resourceclaimtemplates": devices.ResourceClaimTemplate(_ALLOCATION),
        "resourceslices": devices.ResourceSlice(_ALLOCATION),
    },
    "scheduling.k8s.io": {"priorityclasses": scheduling.PriorityClass()},
    "storage.k8s.io": {
        "csidrivers": csi.CSIDriver(),
        "csinodes": csi.CSINode(),
        "csistoragecapacities": csi.CSIStorageCapacity(),
        "storageclasses": classes.StorageClass(),
        "volumeattachments": csi.VolumeAttachment(),
        "volumeattributesclasses": classes.VolumeAttributesClass(),
    },
}


def strategy_of(resource: Resource) -> Strategy:
    """An entry for one version, such as `horizontalpodautoscalers/v1`, wins over the entry for all versions."""
    group = _STRATEGIES.get(resource.group, {})
    return group.get(f"{resource.plural}/{resource.version}") or group.get(resource.plural) or Strategy()
