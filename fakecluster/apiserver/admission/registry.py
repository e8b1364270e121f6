"""The admission plugins, in the order of `pkg/kubeapiserver/options/plugins.go`."""

from fakecluster.apiserver.admission.certificates import (
    CertificateApproval,
    CertificateSigning,
    CertificateSubjectRestriction,
)
from fakecluster.apiserver.admission.claim_resize import PersistentVolumeClaimResize
from fakecluster.apiserver.admission.default_ingress_class import DefaultIngressClass
from fakecluster.apiserver.admission.default_storage_class import DefaultStorageClass
from fakecluster.apiserver.admission.default_tolerations import DefaultTolerationSeconds
from fakecluster.apiserver.admission.limit_ranger import LimitRanger
from fakecluster.apiserver.admission.namespace_lifecycle import NamespaceLifecycle
from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.admission.pod_security.plugin import PodSecurity
from fakecluster.apiserver.admission.policies.plugin import ValidatingAdmissionPolicy
from fakecluster.apiserver.admission.priority import Priority
from fakecluster.apiserver.admission.resource_quota import ResourceQuota
from fakecluster.apiserver.admission.runtime_class import RuntimeClass
from fakecluster.apiserver.admission.service_account import ServiceAccount
from fakecluster.apiserver.admission.storage_protection import StorageObjectInUseProtection
from fakecluster.apiserver.admission.taint_nodes import TaintNodesByCondition
from fakecluster.apiserver.admission.webhooks.mutating import MutatingAdmissionWebhook
from fakecluster.apiserver.admission.webhooks.validating import ValidatingAdmissionWebhook

PLUGINS: tuple[Plugin, ...] = (
    NamespaceLifecycle(),
    LimitRanger(),
    ServiceAccount(),
    TaintNodesByCondition(),
    PodSecurity(),
    Priority(),
    DefaultTolerationSeconds(),
    DefaultStorageClass(),
    StorageObjectInUseProtection(),
    PersistentVolumeClaimResize(),
    RuntimeClass(),
    CertificateApproval(),
    CertificateSigning(),
    CertificateSubjectRestriction(),
    DefaultIngressClass(),
    MutatingAdmissionWebhook(),
    ValidatingAdmissionPolicy(),
    ValidatingAdmissionWebhook(),
    ResourceQuota(),
)


def without(*names: str, has_quota_controller: bool = True) -> list[Plugin]:
    """As with `--disable-admission-plugins`."""
    kept = (plugin for plugin in PLUGINS if plugin.name not in names)
    return [ResourceQuota(has_quota_controller) if plugin.name == ResourceQuota.name else plugin for plugin in kept]
