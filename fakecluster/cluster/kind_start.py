"""What `kind create cluster` starts with, for test suites that were written against it."""

from fakecluster import builders
from fakecluster.apiserver.auth.users import AUTHENTICATED, UserInfo
from fakecluster.schema import tables
from schedcore.model.objects import Obj
from schedcore.model.resources import CLUSTER_ROLE_BINDINGS

_NODE, _ADMINS = "kind-control-plane", "kubeadm:cluster-admins"
USER = UserInfo("kubernetes-admin", (_ADMINS, AUTHENTICATED))


def manifests() -> list[Obj]:
    """The node has no `podCIDR`, because kind's is a private range in which the user may have machines."""
    labels = {
        "beta.kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "node-role.kubernetes.io/control-plane": "",
    }
    is_default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    rbac = {"apiGroup": CLUSTER_ROLE_BINDINGS.group}
    return [
        builders.node(_NODE, labels=labels) | {"spec": {"providerID": f"kind://docker/kind/{_NODE}"}},
        builders.storage_class("standard", provisioner="rancher.io/local-path", metadata=is_default),
        builders.manifest(
            CLUSTER_ROLE_BINDINGS.api_version,
            CLUSTER_ROLE_BINDINGS.kind,
            _ADMINS,
            roleRef=rbac | {"kind": "ClusterRole", "name": "cluster-admin"},
            subjects=[rbac | {"kind": "Group", "name": _ADMINS}],
        ),
        *map(_static_pod, ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")),
    ]


def _static_pod(component: str) -> Obj:
    """Many suites take it for granted that `kube-system` has running pods. As mirror pods, a drain leaves them."""
    tag = "3.6.5-0" if component == "etcd" else tables.version()["gitVersion"]
    return builders.pod(
        f"{component}-{_NODE}",
        annotations={"kubernetes.io/config.mirror": component},
        metadata={"namespace": "kube-system", "labels": {"component": component, "tier": "control-plane"}},
        containers=[{"name": component, "image": f"registry.k8s.io/{component}:{tag}"}],
        nodeName=_NODE,
        hostNetwork=True,
        priorityClassName="system-node-critical",
        tolerations=[{"operator": "Exists", "effect": "NoExecute"}],
    )
