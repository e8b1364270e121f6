from kubernetes.client import CoreV1Api

from tests.support.objects import config_map, container, manifest, namespace, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    HOLD,
    condition,
    conditions,
    gone,
    job,
    let_go,
    name,
    shows,
    told,
    workload,
)


def test_a_namespace_keeps_a_default_account(kube):
    account = manifest("v1", "ServiceAccount", "default", {"namespace": "shop"})
    kube.create(namespace("shop"))
    first = eventually(lambda: kube.get(account))
    kube.delete(account)
    assert eventually(lambda: kube.get(account))["metadata"]["uid"] != first["metadata"]["uid"]


def test_a_namespace_is_emptied_pods_first_and_says_what_is_left(cluster):
    shop, held = namespace("shop"), {"namespace": "shop", **HOLD}
    inside = [
        pod(metadata=held, nodeName="a"),
        config_map(**held),
        manifest("v1", "Secret", "key", {"namespace": "shop"}),
    ]
    cluster.create(shop)
    eventually(lambda: cluster.exists(manifest("v1", "ServiceAccount", "default", {"namespace": "shop"})))
    cluster.create(*inside)
    assert cluster.delete(shop)["status"]["phase"] == "Terminating"

    def is_left(what):
        message = condition(cluster.get(shop), "NamespaceContentRemaining")["message"]
        return message == f"Some resources are remaining: {what}. has 1 resource instances"

    assert shows(cluster, shop, "NamespaceContentRemaining", "False", "ContentRemoved")
    assert cluster.exists(inside[2])
    let_go(cluster, inside[0])
    eventually(lambda: is_left("configmaps"))
    assert conditions(cluster.get(shop)) == {
        "NamespaceDeletionDiscoveryFailure": ("False", "ResourcesDiscovered"),
        "NamespaceDeletionGroupVersionParsingFailure": ("False", "ParsedGroupVersions"),
        "NamespaceDeletionContentFailure": ("False", "ContentDeleted"),
        "NamespaceContentRemaining": ("True", "SomeResourcesRemain"),
        "NamespaceFinalizersRemaining": ("True", "SomeFinalizersRemain"),
    }
    assert condition(cluster.get(shop), "NamespaceFinalizersRemaining")["message"].endswith(
        ": example.com/hold in 1 resource instances"
    )
    let_go(cluster, inside[1])
    assert gone(cluster, shop, *inside)


def test_a_namespace_full_of_workloads_goes_with_no_time_passing(frozen):
    kinds = [workload(kind) for kind in ("Deployment", "StatefulSet", "DaemonSet")] + [job(told(exit_after="never"))]
    frozen.apply(
        [
            namespace("shop"),
            *(each | {"metadata": {"name": each["kind"].lower(), "namespace": "shop"}} for each in kinds),
        ]
    )
    assert len(frozen.list("pods", "shop")) == 5
    CoreV1Api(frozen.api_client()).delete_namespace("shop")
    assert "shop" not in map(name, frozen.list("namespaces"))


def test_a_pod_gets_its_account_and_a_token(kube):
    plain = manifest("v1", "Pod", "web", spec={"containers": [container()]})
    spec = kube.create(plain)["spec"]
    (mount,), (volume,) = spec["containers"][0]["volumeMounts"], spec["volumes"]
    assert (spec["serviceAccountName"], mount["name"]) == ("default", volume["name"])
    assert volume["projected"]["sources"][0] == {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}
    assert kube.post(pod("other", serviceAccountName="absent")).body["message"] == (
        'pods "other" is forbidden: error looking up service account default/absent: serviceaccount "absent" not found'
    )
