import pytest
from kubernetes.client import CoreV1Api

from tests.support.objects import deployment, node, pod
from tests.support.rest import STRATEGIC, eventually
from tests.support.workloads import (
    HOLD,
    conditions,
    events,
    gone,
    name,
    reaches,
    shows,
    tell,
)

UNREACHABLE = {("unreachable", "NoSchedule"), ("unreachable", "NoExecute")}


def taints(obj):
    return {(each["key"].removeprefix("node.kubernetes.io/"), each["effect"]) for each in obj["spec"].get("taints", ())}


def report(kube, obj, **statuses):
    listed = [{"type": kind, "status": status} for kind, status in statuses.items()]
    kube.patch(obj, {"status": {"conditions": listed}}, "status", STRATEGIC)


def evicting(cluster):
    return [name(each) for each in cluster.list("nodes") if taints(each) == UNREACHABLE]


def test_conditions_and_the_cordon_give_taints(cluster):
    report(
        cluster, node("a"), MemoryPressure="True", DiskPressure="True", PIDPressure="True", NetworkUnavailable="True"
    )
    cluster.patch(node("a"), {"spec": {"unschedulable": True}})
    keys = ("memory-pressure", "disk-pressure", "pid-pressure", "network-unavailable", "unschedulable")
    eventually(lambda: taints(cluster.get(node("a"))) == {(key, "NoSchedule") for key in keys})
    report(cluster, node("a"), MemoryPressure="False", DiskPressure="False", PIDPressure="False")
    assert eventually(lambda: taints(cluster.get(node("a"))) == {(key, "NoSchedule") for key in keys[3:]})


def test_a_no_execute_taint_evicts_each_pod_when_its_toleration_ends(cluster):
    def tolerating(pod_name, **limit):
        return pod(pod_name, metadata=HOLD, tolerations=[{"key": "leave", "operator": "Exists", **limit}])

    placed = [
        pod("plain", metadata=HOLD),
        tolerating("brief", effect="NoExecute", tolerationSeconds=1),
        tolerating("lasting"),
    ]
    cluster.create(*placed)
    assert all(reaches(cluster, each, phase="Running") for each in placed)
    cluster.patch(node("a"), {"spec": {"taints": [{"key": "leave", "effect": "NoExecute"}]}})
    for each in placed[:2]:
        marked = shows(cluster, each, "DisruptionTarget", "True", "DeletionByTaintManager")
        assert marked["message"] == "Taint manager: deleting due to NoExecute taint"
        assert eventually(lambda each=each: cluster.get(each)["metadata"]["deletionTimestamp"])
    assert "Marking for deletion Pod default/plain" in events(cluster, placed[0], "TaintManagerEviction")
    assert "deletionTimestamp" not in cluster.get(placed[2])["metadata"]


def test_a_node_that_reports_trouble_is_tainted_and_its_pods_stay_ready(cluster):
    cluster.add_nodes(node("b"))
    web = cluster.create(pod(nodeName="a"))
    assert shows(cluster, web, "Ready", "True")
    revision = cluster.get(web)["metadata"]["resourceVersion"]
    report(cluster, node("a"), Ready="False")
    eventually(lambda: taints(cluster.get(node("a"))) == {("not-ready", "NoSchedule"), ("not-ready", "NoExecute")})
    report(cluster, node("a"), Ready="True")
    eventually(lambda: not taints(cluster.get(node("a"))))
    assert cluster.get(web)["metadata"]["resourceVersion"] == revision


@pytest.mark.real
def test_the_real_controller_manager_gives_up_a_node_that_is_down(real):
    """The states that the tests below expect of the fake. It takes the real 50 seconds, so one test covers them."""
    real.add_nodes(node("a"), node("b"), node("c"))
    brief = [{"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 1}]
    web, stranded = (
        real.create(pod(nodeName="a", tolerations=brief)),
        real.create(pod("stranded", nodeName="c", metadata=HOLD)),
    )
    assert all(shows(real, each, "Ready", "True") for each in (web, stranded))
    tell(real, node("a"), down="true")
    real.delete(node("c"))
    eventually(lambda: real.get(web)["metadata"]["deletionTimestamp"], seconds=120)
    assert set(conditions(real.get(node("a"))).values()) == {("Unknown", "NodeStatusUnknown")}
    assert taints(real.get(node("a"))) == UNREACHABLE
    assert (real.get(web)["status"]["phase"], conditions(real.get(web))["Ready"]) == ("Running", ("False", None))
    assert shows(real, stranded, "DisruptionTarget", "True", "DeletionByPodGC")
    assert real.get(stranded)["status"]["phase"] == "Failed"
    tell(real, node("a"), down="false")
    assert gone(real, web)
    assert shows(real, node("a"), "Ready", "True", "KubeletReady")


def test_a_lost_node_has_its_pods_replaced(frozen):
    def placed():
        return sorted(
            (each["spec"]["nodeName"], conditions(each)["Ready"][0], "deletionTimestamp" in each["metadata"])
            for each in frozen.list("pods")
        )

    frozen.apply(deployment(replicas=2, requests={"cpu": 1}))
    frozen.kubelet.node_down("node-1")
    frozen.clock.advance(49)
    assert placed() == [("node-1", "True", False), ("node-2", "True", False)]
    frozen.clock.advance(1)
    assert set(conditions(frozen.get("node", "node-1")).values()) == {("Unknown", "NodeStatusUnknown")}
    assert evicting(frozen) == ["node-1"]
    frozen.clock.advance(299)
    assert placed() == [("node-1", "False", False), ("node-2", "True", False)]
    frozen.clock.advance(1)
    assert placed() == [("node-1", "False", True), ("node-2", "True", False), ("node-2", "True", False)]
    frozen.kubelet.node_up("node-1")
    assert placed() == [("node-2", "True", False)] * 2
    assert taints(frozen.get("node", "node-1")) == set()


def test_a_node_that_returns_in_time_keeps_its_pods(frozen):
    frozen.apply(pod(nodeName="node-1"))
    for _ in range(2):
        frozen.kubelet.node_down("node-1")
        frozen.clock.advance("5m")
        frozen.kubelet.node_up("node-1")
    frozen.clock.advance("1h")
    assert conditions(frozen.get("pod", "web"))["Ready"] == ("True", None)


@pytest.mark.parametrize(("down", "first", "later"), [(2, 1, 2), (3, 0, 0), (4, 0, 0)])
def test_eviction_slows_and_then_stops_as_more_of_four_nodes_fail(frozen, down, first, later):
    frozen.add_nodes(2)
    for number in range(down):
        frozen.kubelet.node_down(f"node-{number + 1}")
    frozen.clock.advance(59)
    assert len(evicting(frozen)) == first
    frozen.clock.advance("1h")
    assert len(evicting(frozen)) == later


def test_the_pods_of_a_deleted_node_go_after_a_quarantine(frozen):
    frozen.apply(pod(nodeName="node-1"))
    frozen.settle()
    CoreV1Api(frozen.api_client()).delete_node("node-1")
    frozen.clock.advance(39)
    with frozen.fork() as fork, fork.fork() as second:
        for each in (frozen, fork, second):
            assert len(each.list("pods")) == 1
            each.clock.advance(1)
            assert each.list("pods") == []


def test_a_node_that_is_out_of_service_gives_up_its_pods_at_once(frozen):
    frozen.apply(pod(nodeName="node-1"))
    frozen.kubelet.node_down("node-1")
    frozen.clock.advance("1m")
    frozen.apply(
        node("node-1") | {"spec": {"taints": [{"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"}]}}
    )
    assert frozen.list("pods") == []
