"""The users of the programs that run inside a cluster, as admission sees them on a cluster that kubeadm made."""

from fakecluster.apiserver.auth.users import AUTHENTICATED, MASTERS, UserInfo, account_user
from schedcore.model.objects import Key, Obj, dig, name_of

_KUBELET = UserInfo("system:node:", ("system:nodes", AUTHENTICATED))
_PROGRAMS = {
    "kube-apiserver": UserInfo("system:apiserver", (MASTERS, AUTHENTICATED)),
    "kube-controller-manager": UserInfo("system:kube-controller-manager", (AUTHENTICATED,)),
    "kube-scheduler": UserInfo("system:kube-scheduler", (AUTHENTICATED,)),
    "kubelet": _KUBELET,
    "karmada-controller-manager": UserInfo("system:karmada:karmada-controller-manager", (MASTERS, AUTHENTICATED)),
    "karmada-scheduler": UserInfo("system:karmada:karmada-scheduler", (MASTERS, AUTHENTICATED)),
}
_ACCOUNTS = {
    "certificate-controller": ["CertificateSigner"],
    "clusterrole-aggregation-controller": ["ClusterRoleAggregationController"],
    "cronjob-controller": ["CronJobController"],
    "daemon-set-controller": ["DaemonSetController"],
    "deployment-controller": ["DeploymentController"],
    "disruption-controller": ["DisruptionController"],
    "endpoint-controller": ["EndpointsController"],
    "endpointslice-controller": ["EndpointSliceController"],
    "endpointslicemirroring-controller": ["EndpointSliceMirroringController"],
    "ephemeral-volume-controller": ["EphemeralVolumeController"],
    "expand-controller": ["ExpandController"],
    "generic-garbage-collector": ["GarbageCollector"],
    "job-controller": ["JobController", "OrphanPodController"],
    "namespace-controller": ["NamespaceController"],
    "node-controller": ["NodeMonitor", "PodReadiness", "SchedulingTaints", "EvictionTaints", "TaintEvictionController"],
    "persistent-volume-binder": ["ClaimBinder", "VolumePhases"],
    "pod-garbage-collector": ["PodGCController"],
    "pv-protection-controller": ["VolumeProtection"],
    "pvc-protection-controller": ["ClaimProtection"],
    "replicaset-controller": ["ReplicaSetController"],
    "replication-controller": ["ReplicationManager"],
    "resourcequota-controller": ["ResourceQuotaController"],
    "root-ca-cert-publisher": ["RootCAPublisher"],
    "service-account-controller": ["ServiceAccountController"],
    "statefulset-controller": ["StatefulSetController"],
    "ttl-after-finished-controller": ["TTLAfterFinishedController"],
    "validatingadmissionpolicy-status-controller": ["PolicyStatusController"],
}
"""With `--use-service-account-credentials`, each controller has an account in kube-system. These are their classes."""
_CONTROLLERS = {
    f"kube-controller-manager/{controller}": account_user(Key("kube-system", account))
    for account, controllers in _ACCOUNTS.items()
    for controller in controllers
}

COMPONENT_USERS = frozenset([*_PROGRAMS.values(), *_CONTROLLERS.values()])


def user_of(agent: str) -> UserInfo | None:
    """`agent` is a program, or a program and the class of one of its controllers: `kubelet/PodRunner`."""
    return _CONTROLLERS.get(agent) or _PROGRAMS.get(agent.partition("/")[0])


def acting_on(user: UserInfo, obj: Obj) -> UserInfo:
    """One simulated kubelet serves all nodes. It acts as the node that a pod, an event, a Lease or a Node is of."""
    if user is not _KUBELET:
        return user
    node = dig(obj, "spec", "nodeName") or dig(obj, "source", "host") or name_of(obj)
    return user._replace(username=f"{user.username}{node}")
