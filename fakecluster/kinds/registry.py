"""The built-in resources that are more than plain storage."""

from fakecluster.kinds.core import accounts, config, devices, events, lease, namespace, node, quota
from fakecluster.kinds.core.control import api_services, flow, policies, rbac, signing, webhooks
from fakecluster.kinds.core.network import endpoints, ingress, policy, ranges
from fakecluster.kinds.core.services import service
from fakecluster.kinds.core.storage import claim, classes, csi, volume
from fakecluster.kinds.custom.definition import Definition
from fakecluster.kinds.kind import Kind
from fakecluster.kinds.pods.admission.limit_range import LimitRange
from fakecluster.kinds.pods.admission.priority import PriorityClass
from fakecluster.kinds.pods.admission.runtime_classes import RuntimeClass
from fakecluster.kinds.pods.pod import Pod
from fakecluster.kinds.pods.templates import PodTemplate
from fakecluster.kinds.workloads.autoscalers.autoscaler import Autoscaler, AutoscalerV1
from fakecluster.kinds.workloads.budgets import PodDisruptionBudget
from fakecluster.kinds.workloads.daemon_sets import DaemonSet
from fakecluster.kinds.workloads.deployments import Deployment
from fakecluster.kinds.workloads.jobs.cron_job import CronJob
from fakecluster.kinds.workloads.jobs.job import Job
from fakecluster.kinds.workloads.replica_sets import ReplicaSet, ReplicationController
from fakecluster.kinds.workloads.revisions import ControllerRevision
from fakecluster.kinds.workloads.stateful_sets import StatefulSet
from schedcore.model.resources import Resource

_ALLOCATION = "dynamic resource allocation"

_KINDS: dict[str, Kind] = {
    "configmaps": config.ConfigMap(),
    "endpoints": endpoints.Endpoints(),
    "events": events.CoreEvent(),
    "namespaces": namespace.Namespace(),
    "nodes": node.Node(),
    "persistentvolumeclaims": claim.Claim(),
    "persistentvolumes": volume.Volume(),
    "resourcequotas": quota.ResourceQuota("quota enforcement"),
    "secrets": config.Secret(),
    "serviceaccounts": accounts.ServiceAccount(),
    "services": service.Service(),
    "mutatingwebhookconfigurations.admissionregistration.k8s.io": webhooks.MutatingWebhooks("admission webhooks"),
    "validatingadmissionpolicies.admissionregistration.k8s.io": policies.Policy("admission policies"),
    "validatingadmissionpolicybindings.admissionregistration.k8s.io": policies.PolicyBinding("admission policies"),
    "validatingwebhookconfigurations.admissionregistration.k8s.io": webhooks.ValidatingWebhooks("admission webhooks"),
    "apiservices.apiregistration.k8s.io": api_services.APIService("API aggregation"),
    "certificatesigningrequests.certificates.k8s.io": signing.SigningRequest("certificate signing"),
    "leases.coordination.k8s.io": lease.Lease(),
    "endpointslices.discovery.k8s.io": endpoints.EndpointSlice(),
    "events.events.k8s.io": events.Event(),
    "flowschemas.flowcontrol.apiserver.k8s.io": flow.FlowSchema("flow control"),
    "prioritylevelconfigurations.flowcontrol.apiserver.k8s.io": flow.PriorityLevel("flow control"),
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


def kind_of(resource: Resource) -> Kind:
    """An entry for one version, such as `horizontalpodautoscalers.autoscaling/v1`, wins over that for all."""
    return _KINDS.get(f"{resource.name}/{resource.version}") or _KINDS.get(resource.name) or Kind()
