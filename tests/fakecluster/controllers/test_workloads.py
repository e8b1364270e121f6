"""Deployments, ReplicaSets, the kubelet and namespaces reach the same states on the fake and on the real binaries."""

import pytest

from tests.support.objects import config_map, deployment, manifest, namespace, node, pod
from tests.support.rest import STRATEGIC, eventually

REPLICA_SET = manifest("apps/v1", "ReplicaSet", "")
COUNTS = ("replicas", "updatedReplicas", "readyReplicas", "unavailableReplicas")


@pytest.fixture
def cluster(kube):
    kube.add_nodes(node("a", cpu=4))
    return kube


def reaches(kube, *counts):
    def check():
        obj = kube.get(deployment())
        assert obj["status"]["observedGeneration"] == obj["metadata"]["generation"]
        assert tuple(obj["status"].get(field, 0) for field in COUNTS) == counts
        return len(kube.list(pod())) == counts[0]

    return eventually(check)


def release(kube, image):
    containers = [{"name": "app", "image": image}]
    kube.patch(deployment(), {"spec": {"template": {"spec": {"containers": containers}}}}, form=STRATEGIC)


def sizes_by_revision(kube):
    return {
        each["metadata"]["annotations"]["deployment.kubernetes.io/revision"]: each["spec"]["replicas"]
        for each in kube.list(REPLICA_SET)
    }


def test_scaling_down_removes_unplaced_pods_first(cluster):
    cluster.create(deployment(replicas=6, requests={"cpu": 1}))
    assert reaches(cluster, 6, 6, 4, 2)
    running = {each["metadata"]["name"] for each in cluster.list(pod(), fieldSelector="status.phase=Running")}
    cluster.patch(deployment(), {"spec": {"replicas": 4}})
    assert reaches(cluster, 4, 4, 4, 0)
    assert {each["metadata"]["name"] for each in cluster.list(pod())} == running


def test_a_deleted_pod_is_replaced(cluster):
    cluster.create(deployment(replicas=1))
    assert reaches(cluster, 1, 1, 1, 0)
    (first,) = cluster.list(pod())
    cluster.delete(first)
    eventually(lambda: not cluster.exists(first))
    assert reaches(cluster, 1, 1, 1, 0)


@pytest.mark.parametrize("strategy", ["RollingUpdate", "Recreate"])
def test_a_rollout_and_a_rollback(cluster, strategy):
    cluster.create(deployment(strategy={"type": strategy}))
    assert reaches(cluster, 3, 3, 3, 0)
    release(cluster, "pause:2")
    eventually(lambda: sizes_by_revision(cluster) == {"1": 0, "2": 3})
    assert reaches(cluster, 3, 3, 3, 0)
    assert {each["spec"]["containers"][0]["image"] for each in cluster.list(pod())} == {"pause:2"}
    release(cluster, "pause")
    assert eventually(lambda: sizes_by_revision(cluster) == {"2": 0, "3": 3})


def test_a_stuck_rollout_keeps_within_its_limits(cluster):
    cluster.create(deployment(replicas=4, strategy={"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 1}}))
    assert reaches(cluster, 4, 4, 4, 0)
    cluster.patch(deployment(), {"spec": {"template": {"spec": {"nodeSelector": {"no": "node"}}}}})
    assert reaches(cluster, 5, 2, 3, 2)


def test_deleting_a_deployment_deletes_what_it_made(cluster):
    cluster.create(deployment())
    assert reaches(cluster, 3, 3, 3, 0)
    cluster.delete(deployment())
    assert eventually(lambda: not cluster.list(pod()) and not cluster.list(REPLICA_SET))


def test_a_running_pod_has_an_address_and_ready_containers(cluster):
    obj = cluster.create(pod(annotations={"cni.yunion.io/ip": "192.0.2.7"}))
    eventually(lambda: cluster.get(obj)["status"]["phase"] == "Running")
    status = cluster.get(obj)["status"]
    assert (status["podIP"], status["containerStatuses"][0]["ready"]) == ("192.0.2.7", True)


def test_deleting_a_namespace_empties_it(cluster):
    inside = [config_map(namespace="shop"), pod(metadata={"namespace": "shop"}, nodeName="a")]
    cluster.create(namespace("shop"), *inside)
    assert cluster.delete(namespace("shop"))["status"]["phase"] == "Terminating"
    eventually(lambda: not cluster.exists(namespace("shop")))
    assert not any(map(cluster.exists, inside))
