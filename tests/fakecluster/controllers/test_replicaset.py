from tests.support.objects import deployment, node, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    events,
    gone,
    name,
    owners,
    pods,
    reaches,
    told,
    workload,
)

WEB = workload("ReplicaSet")


def member(pod_name, annotations=None, **spec):
    return pod(pod_name, annotations=annotations, metadata={"labels": {"app": "web"}}, **spec)


def test_a_deleted_pod_is_replaced(cluster):
    cluster.create(WEB)
    assert reaches(cluster, WEB, replicas=1, readyReplicas=1, availableReplicas=1, fullyLabeledReplicas=1)
    (first,) = cluster.list(pod())
    assert events(cluster, WEB, "SuccessfulCreate") == [f"Created pod: {name(first)}"]
    cluster.delete(first)
    assert gone(cluster, first)
    assert eventually(lambda: [each["status"]["phase"] for each in cluster.list(pod())] == ["Running"])


def test_an_orphan_is_adopted_and_a_stray_released(cluster):
    stray = cluster.create(member("stray"))
    assert reaches(cluster, stray, phase="Running")
    cluster.create(WEB)
    assert reaches(cluster, WEB, replicas=1)
    assert (list(pods(cluster)), owners(cluster.get(stray))) == (["stray"], [("ReplicaSet", "web")])
    cluster.patch(stray, {"metadata": {"labels": {"app": "debug"}}})
    assert eventually(lambda: len(pods(cluster)) == 2 and not owners(cluster.get(stray)))


def test_the_order_of_scaling_down(cluster):
    cost = "controller.kubernetes.io/pod-deletion-cost"
    members = [
        member("unplaced", {cost: "9"}, nodeSelector={"no": "node"}),
        member("pending", told(start_after="never") | {cost: "8"}),
        member("unready", told(ready_after="never") | {cost: "7"}),
        member("cheap", {cost: "-1"}),
        member("plain"),
        member("dear", {cost: "1"}),
    ]
    cluster.create(*members)
    for each in members[1:]:
        eventually(lambda each=each: "startTime" in cluster.get(each)["status"])
    cluster.create(workload("ReplicaSet", replicas=6))
    assert reaches(cluster, WEB, replicas=6, readyReplicas=3)
    for left in range(5, 0, -1):
        cluster.patch(WEB, {"spec": {"replicas": left}})
        eventually(lambda left=left: len(pods(cluster)) == left)
        assert pods(cluster).keys() == set(map(name, members[-left:]))


def test_a_deployment_gives_up_pods_on_its_most_crowded_node_first(cluster):
    cluster.create(deployment(replicas=3))
    assert reaches(cluster, deployment(), readyReplicas=3)
    cluster.patch(node("a"), {"spec": {"unschedulable": True}})
    eventually(lambda: cluster.get(node("a"))["spec"]["taints"])
    cluster.add_nodes(node("b"))
    cluster.patch(deployment(), {"spec": {"replicas": 4}})
    assert reaches(cluster, deployment(), readyReplicas=4)
    cluster.patch(deployment(), {"spec": {"replicas": 2}})
    assert eventually(lambda: sorted(each["spec"]["nodeName"] for each in cluster.list(pod())) == ["a", "b"])


def test_the_newest_pods_go_first(frozen):
    frozen.apply(WEB)
    frozen.clock.advance("1h")
    (oldest,) = frozen.list("pods")
    frozen.apply(workload("ReplicaSet", replicas=8))
    frozen.clock.advance("1m")
    frozen.apply(workload("ReplicaSet", replicas=1))
    assert frozen.list("pods") == [oldest]
