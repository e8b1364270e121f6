"""The strategy of each built-in resource that is more than plain storage."""

from fakecluster.apiserver.kinds import apiregistration, certificates, coordination, flowcontrol, rbac
from fakecluster.apiserver.kinds import resource as devices
from fakecluster.apiserver.kinds.admissionregistration import policies, webhooks
from fakecluster.apiserver.kinds.apiextensions.definition import Definition
from fakecluster.apiserver.kinds.apps.daemon_sets import DaemonSet
from fakecluster.apiserver.kinds.apps.deployments import Deployment
from fakecluster.apiserver.kinds.apps.replica_sets import ReplicaSet, ReplicationController
from fakecluster.apiserver.kinds.apps.revisions import ControllerRevision
from fakecluster.apiserver.kinds.apps.stateful_sets import StatefulSet
from fakecluster.apiserver.kinds.autoscaling.autoscaler import Autoscaler, AutoscalerV1
from fakecluster.apiserver.kinds.batch.cron_job import CronJob
from fakecluster.apiserver.kinds.batch.job import Job
from fakecluster.apiserver.kinds.core import (
    config,
    endpoints,
    events,
    namespace,
    node,
    persistent_volume,
    persistent_volume_claim,
    resource_quota,
    service_account,
)
from fakecluster.apiserver.kinds.core.limit_range import LimitRange
from fakecluster.apiserver.kinds.core.services import service
from fakecluster.apiserver.kinds.networking import ingress, policy, ranges
from fakecluster.apiserver.kinds.node import RuntimeClass
from fakecluster.apiserver.kinds.pods.pod import Pod
from fakecluster.apiserver.kinds.pods.templates import PodTemplate
from fakecluster.apiserver.kinds.policy import PodDisruptionBudget
from fakecluster.apiserver.kinds.scheduling import PriorityClass
from fakecluster.apiserver.kinds.storage import classes, csi
from fakecluster.apiserver.kinds.strategy import Strategy
from schedcore.model.resources import Resource

_ALLOCATION = "dynamic resource allocation"

_STRATEGIES: dict[str, Strategy] = {
    "configmaps": config.ConfigMap(),
    "endpoints": endpoints.Endpoints(),
    "events": events.CoreEvent(),
    "namespaces": namespace.Namespace(),
    "nodes": node.Node(),
    "persistentvolumeclaims": persistent_volume_claim.Claim(),
    "persistentvolumes": persistent_volume.Volume(),
    "resourcequotas": resource_quota.ResourceQuota("quota enforcement"),
    "secrets": config.Secret(),
    "serviceaccounts": service_account.ServiceAccount(),
    "services": service.Service(),
    "mutatingwebhookconfigurations.admissionregistration.k8s.io": webhooks.MutatingWebhooks("admission webhooks"),
    "validatingadmissionpolicies.admissionregistration.k8s.io": policies.Policy("admission policies"),
    "validatingadmissionpolicybindings.admissionregistration.k8s.io": policies.PolicyBinding("admission policies"),
    "validatingwebhookconfigurations.admissionregistration.k8s.io": webhooks.ValidatingWebhooks("admission webhooks"),
    "apiservices.apiregistration.k8s.io": apiregistration.APIService("API aggregation"),
    "certificatesigningrequests.certificates.k8s.io": certificates.SigningRequest("certificate signing"),
    "leases.coordination.k8s.io": coordination.Lease(),
    "endpointslices.discovery.k8s.io": endpoints.EndpointSlice(),
    "events.events.k8s.io": events.Event(),
    "flowschemas.flowcontrol.apiserver.k8s.io": flowcontrol.FlowSchema("flow control"),
    "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io": flowcontrol.PriorityLevel("flow control"),
    "ingressclasses.networking.k8s.io": ingress.IngressClass(),
    "ingresses.networking.k8s.io": ingress.Ingress(),
    "ipaddresses.networking.k8s.io": ranges.IPAddress(),
    "networkpolicies.networking.k8s.io": policy.NetworkPolicy(),
    "servicecidrs.networking.k8s.io": ranges.ServiceCIDR(),
    "clusterrolebindings.rbac.authorization.k8s.io": rbac.Binding("RBAC"),
    "clusterroles.rbac.authorization.k8s.io": rbac.Role("RBAC"),
    "rolebindings.rbac.authorization.k8s.io": rbac.Binding("RBAC"),
    "roles.rbac.authorization.k8s.io": rbac.Role("RBAC"),
    "deviceclasses.resource.k8s.io": devices.DeviceClass(_ALLOCATION),
    "resourceclaims.resource.k8s.io": devices.ResourceClaim(_ALLOCATION),
    "resourceclaimtemplates.resource.k8s.io": devices.ResourceClaimTemplate(_ALLOCATION),
    "resourceslices.resource.k8s.io": devices.ResourceSlice(_ALLOCATION),
    "csidrivers.storage.k8s.io": csi.CSIDriver(),
    "csinodes.storage.k8s.io": csi.CSINode(),
    "csistoragecapacities.storage.k8s.io": csi.CSIStorageCapacity(),
    "storageclasses.storage.k8s.io": classes.StorageClass(),
    "volumeattachments.storage.k8s.io": csi.VolumeAttachment(),
    "volumeattributesclasses.storage.k8s.io": classes.VolumeAttributesClass(),
    "limitranges": LimitRange(),
    "pods": Pod(),
    "podtemplates": PodTemplate(),
    "priorityclasses.scheduling.k8s.io": PriorityClass(),
    "runtimeclasses.node.k8s.io": RuntimeClass(),
    "controllerrevisions.apps": ControllerRevision(),
    "cronjobs.batch": CronJob(),
    "daemonsets.apps": DaemonSet(),
    "deployments.apps": Deployment(),
    "horizontalpodautoscalers.autoscaling": Autoscaler(),
    "horizontalpodautoscalers.autoscaling/v1": AutoscalerV1(),
    "jobs.batch": Job(),
    "poddisruptionbudgets.policy": PodDisruptionBudget(),
    "replicasets.apps": ReplicaSet(),
    "replicationcontrollers": ReplicationController(),
    "statefulsets.apps": StatefulSet(),
    "customresourcedefinitions.apiextensions.k8s.io": Definition(),
}


def strategy_of(resource: Resource) -> Strategy:
    """An entry for one version, such as `horizontalpodautoscalers.autoscaling/v1`, wins over that for all."""
    return _STRATEGIES.get(f"{resource.name}/{resource.version}") or _STRATEGIES.get(resource.name) or Strategy()
