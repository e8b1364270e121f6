from kubernetes.client import ApiextensionsV1Api, CoreV1Api

from schedcore.inventory import crds
from tests.support.objects import config_map, deployment, host, idle_pod, node, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    HOLD,
    REPLICA_SET,
    gone,
    let_go,
    name,
    owned_by,
    owners,
    reaches,
)

NOBODY = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "nobody", "uid": "7b1f0c52-0000-4000-8000-000000000000"},
}


def after_a_collection(kube):
    """Proof that the collector has dealt with what came before."""
    return gone(kube, kube.create(config_map("bait", **owned_by(NOBODY))))


def test_deleting_a_deployment_deletes_what_it_made(cluster):
    cluster.create(deployment())
    assert reaches(cluster, deployment(), readyReplicas=3)
    cluster.delete(deployment())
    assert eventually(lambda: not cluster.list(pod()) and not cluster.list(REPLICA_SET))


def test_a_chain_through_custom_and_cluster_scoped_kinds(kube):
    root = kube.create(node("a"))
    custom = kube.create(host() | {"metadata": {"name": "a", **owned_by(root)}})
    leaf = kube.create(config_map(**owned_by(custom)))
    assert after_a_collection(kube)
    assert kube.exists(leaf)
    kube.delete(root)
    assert gone(kube, custom, leaf)


def test_an_object_lives_while_one_owner_does(kube):
    first, second = kube.create(config_map("first")), kube.create(config_map("second"))
    shared = kube.create(config_map("shared", **owned_by(first, second, NOBODY)))
    kube.delete(first)
    assert eventually(lambda: owners(kube.get(shared)) == [("ConfigMap", "second")])
    kube.delete(second)
    assert gone(kube, shared)


def test_an_owner_is_known_by_its_uid_and_looked_for_in_the_same_namespace(kube):
    kube.create(config_map("nobody"))
    elsewhere = kube.create(config_map("elsewhere", namespace="kube-public"))
    assert gone(
        kube, kube.create(config_map("a", **owned_by(NOBODY))), kube.create(config_map("b", **owned_by(elsewhere)))
    )


def test_a_reference_that_cannot_be_followed_deletes_nothing(kube):
    unknown_kind = kube.create(config_map(**owned_by(NOBODY | {"apiVersion": "example.com/v1", "kind": "Widget"})))
    out_of_scope = kube.create(node("a") | {"metadata": {"name": "a", **owned_by(NOBODY)}})
    assert after_a_collection(kube)
    assert kube.exists(unknown_kind)
    assert kube.exists(out_of_scope)


def test_orphaning(kube):
    parent = kube.create(config_map("parent"))
    child = kube.create(config_map("child", **owned_by(parent)))
    assert after_a_collection(kube)
    kube.delete(parent, propagationPolicy="Orphan")
    assert gone(kube, parent)
    assert owners(kube.get(child)) == []


def test_the_foreground_waits_for_all_that_blocks_it(kube):
    parent = kube.create(config_map("parent"))
    child = kube.create(config_map("child", **owned_by(parent, blockOwnerDeletion=True)))
    grandchild = kube.create(config_map("grandchild", **owned_by(child, blockOwnerDeletion=True), **HOLD))
    bystander = kube.create(config_map("bystander", **owned_by(parent), **HOLD))
    assert after_a_collection(kube)
    kube.delete(parent, propagationPolicy="Foreground")
    eventually(lambda: all(kube.get(each)["metadata"]["deletionTimestamp"] for each in (grandchild, bystander)))
    assert [kube.get(each)["metadata"]["finalizers"] for each in (parent, child)] == [["foregroundDeletion"]] * 2
    let_go(kube, grandchild)
    assert gone(kube, parent, child)
    assert kube.exists(bystander)


def test_a_cycle_does_not_hold_up_the_foreground(kube):
    first = kube.create(config_map("first"))
    second = kube.create(config_map("second", **owned_by(first, blockOwnerDeletion=True)))
    kube.patch(first, {"metadata": owned_by(second, blockOwnerDeletion=True)})
    assert after_a_collection(kube)
    kube.delete(first, propagationPolicy="Foreground")
    assert gone(kube, first, second)


def test_a_pod_that_is_deleted_before_it_is_placed_fails(frozen):
    frozen.apply(idle_pod(metadata=HOLD))
    CoreV1Api(frozen.api_client()).delete_namespaced_pod("web", "default")
    assert frozen.get("pod", "web")["status"]["phase"] == "Pending"
    frozen.clock.advance(20)
    assert frozen.get("pod", "web")["status"]["phase"] == "Failed"


def test_deleting_a_definition_collects_what_its_objects_owned(frozen):
    frozen.apply(crds.PATH)
    frozen.apply(config_map(**owned_by(*frozen.apply(host()))))
    ApiextensionsV1Api(frozen.api_client()).delete_custom_resource_definition("hosts.schedcore.dev")
    assert "settings" not in map(name, frozen.list("configmaps"))
