"""Karmada's resources, beyond the two of `crds.yaml` that a descheduler needs."""

from fakecluster import builders
from schedcore.model.objects import Obj
from schedcore.model.resources import CRDS, Resource

_POLICY = "policy.karmada.io/v1alpha1"

CLUSTER_BINDINGS = Resource("work.karmada.io/v1alpha2", "clusterresourcebindings", "ClusterResourceBinding", False)
POLICIES = Resource(_POLICY, "propagationpolicies", "PropagationPolicy")
CLUSTER_POLICIES = Resource(_POLICY, "clusterpropagationpolicies", "ClusterPropagationPolicy", False)
TAINT_POLICIES = Resource(_POLICY, "clustertaintpolicies", "ClusterTaintPolicy", False)

NOT_MODELLED = (
    Resource(_POLICY, "overridepolicies", "OverridePolicy"),
    Resource(_POLICY, "clusteroverridepolicies", "ClusterOverridePolicy", False),
    Resource(_POLICY, "federatedresourcequotas", "FederatedResourceQuota"),
    Resource("apps.karmada.io/v1alpha1", "workloadrebalancers", "WorkloadRebalancer", False),
    Resource("autoscaling.karmada.io/v1alpha1", "federatedhpas", "FederatedHPA"),
    Resource("autoscaling.karmada.io/v1alpha1", "cronfederatedhpas", "CronFederatedHPA"),
    Resource(
        "config.karmada.io/v1alpha1", "resourceinterpretercustomizations", "ResourceInterpreterCustomization", False
    ),
    Resource(
        "config.karmada.io/v1alpha1",
        "resourceinterpreterwebhookconfigurations",
        "ResourceInterpreterWebhookConfiguration",
        False,
    ),
    Resource("networking.karmada.io/v1alpha1", "multiclusteringresses", "MultiClusterIngress"),
    Resource("networking.karmada.io/v1alpha1", "multiclusterservices", "MultiClusterService"),
    Resource("remedy.karmada.io/v1alpha1", "remedies", "Remedy", False),
    Resource("work.karmada.io/v1alpha1", "works", "Work"),
)
"""A hub serves these only to refuse their objects by name. Otherwise kubectl would advise installing their CRDs."""

_SHORT_NAMES = {CLUSTER_BINDINGS: ["crb"], POLICIES: ["pp"], CLUSTER_POLICIES: ["cpp"]}


def definitions() -> list[Obj]:
    return list(map(_definition, (CLUSTER_BINDINGS, POLICIES, CLUSTER_POLICIES, TAINT_POLICIES, *NOT_MODELLED)))


def _definition(resource: Resource) -> Obj:
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
    }
    spec = {
        "group": resource.group,
        "scope": "Namespaced" if resource.namespaced else "Cluster",
        "names": {"kind": resource.kind, "plural": resource.plural, "shortNames": _SHORT_NAMES.get(resource, [])},
        "versions": [version],
    }
    return builders.manifest(CRDS.api_version, CRDS.kind, resource.name, spec=spec)
