import pytest

from tests.support.objects import node, pod
from tests.support.rest import eventually
from tests.support.workloads import (
    REVISION,
    events,
    gone,
    images,
    name,
    reaches,
    release,
    tell,
    told,
    workload,
)

AGENT = workload("DaemonSet", "agent")
UNREADY = told(ready_after="never")


@pytest.fixture
def three(kube):
    kube.add_nodes(*(node(each, labels={"pool": "blue"}) for each in "abc"))
    return kube


def runs_on(kube, nodes):
    return eventually(lambda: "".join(sorted(each["spec"]["nodeName"] for each in kube.list(pod()))) == nodes)


def has_images(kube, *wanted):
    return eventually(lambda: tuple(sorted(images(kube).values())) == wanted)


def test_what_a_daemon_pod_is_given(cluster):
    cluster.patch(node("a"), {"spec": {"unschedulable": True}})
    cluster.create(workload("DaemonSet", "agent", pod_spec={"hostNetwork": True}))
    assert reaches(cluster, AGENT, desiredNumberScheduled=1, numberReady=1, numberAvailable=1, updatedNumberScheduled=1)
    (daemon,), (revision,) = cluster.list(pod()), cluster.list(REVISION)
    labels = {"app": "agent", "controller-revision-hash": name(revision).removeprefix("agent-")}
    assert (revision["metadata"]["labels"], daemon["metadata"]["labels"]) == (
        labels,
        labels | {"pod-template-generation": "1"},
    )
    (required,) = daemon["spec"]["affinity"]["nodeAffinity"].values()
    assert required["nodeSelectorTerms"] == [
        {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    ]
    evicting = ["not-ready", "unreachable"]
    assert daemon["spec"]["tolerations"] == [
        {
            "key": f"node.kubernetes.io/{key}",
            "operator": "Exists",
            "effect": "NoExecute" if key in evicting else "NoSchedule",
        }
        for key in (
            *evicting,
            "disk-pressure",
            "memory-pressure",
            "pid-pressure",
            "unschedulable",
            "network-unavailable",
        )
    ]


def test_daemons_follow_the_labels_and_taints_of_nodes(three):
    three.create(workload("DaemonSet", "agent", pod_spec={"nodeSelector": {"pool": "blue"}}))
    assert runs_on(three, "abc")
    three.patch(node("a"), {"metadata": {"labels": {"pool": "green"}}})
    three.patch(node("b"), {"spec": {"taints": [{"key": "busy", "effect": "NoSchedule"}]}})
    three.add_nodes(node("d", labels={"pool": "blue"}))
    assert runs_on(three, "bcd")
    assert reaches(three, AGENT, desiredNumberScheduled=2, currentNumberScheduled=2, numberMisscheduled=1)
    three.patch(node("b"), {"spec": {"taints": [{"key": "busy", "effect": "NoExecute"}]}})
    assert runs_on(three, "cd")


def test_a_failed_daemon_is_replaced(cluster):
    cluster.create(AGENT)
    assert reaches(cluster, AGENT, numberReady=1)
    (first,) = cluster.list(pod())
    tell(cluster, first, exit_code=1, restart="never")
    assert events(cluster, AGENT, "FailedDaemonPod") == [
        f"Found failed daemon pod default/{name(first)} on node a, will try to kill it"
    ]
    assert gone(cluster, first)
    assert runs_on(cluster, "a")


@pytest.mark.parametrize(
    ("limits", "stuck"),
    [
        ({}, ("new", "pause", "pause")),
        ({"maxUnavailable": "34%"}, ("new", "new", "pause")),
        ({"maxUnavailable": 0, "maxSurge": 1}, ("new", "pause", "pause", "pause")),
    ],
)
def test_a_rolling_update_keeps_within_its_limits(three, limits, stuck):
    three.create(workload("DaemonSet", "agent", updateStrategy={"rollingUpdate": limits}))
    assert reaches(three, AGENT, numberAvailable=3)
    release(three, AGENT, "new", UNREADY)
    assert has_images(three, *stuck)
    if "maxSurge" not in limits:  # Of a node's two pods the older counts, and within one second their names decide.
        assert reaches(three, AGENT, numberAvailable=stuck.count("pause"))
    release(three, AGENT, "mended")
    assert has_images(three, "mended", "mended", "mended")
    assert reaches(three, AGENT, numberAvailable=3, updatedNumberScheduled=3)
    assert sorted(each["revision"] for each in three.list(REVISION)) == [1, 2, 3]


def test_on_delete_updates_only_what_is_deleted(three):
    three.create(workload("DaemonSet", "agent", updateStrategy={"type": "OnDelete"}))
    assert reaches(three, AGENT, numberAvailable=3)
    release(three, AGENT, "new")
    assert reaches(three, AGENT, updatedNumberScheduled=0)
    three.delete(three.list(pod())[0])
    assert has_images(three, "new", "pause", "pause")


def test_each_node_waits_for_min_ready_seconds(frozen):
    frozen.apply(workload("DaemonSet", "agent", minReadySeconds=10))
    frozen.clock.advance(10)
    frozen.apply(workload("DaemonSet", "agent", {"release": "2"}))
    for updated in (1, 2):
        frozen.clock.advance(9)
        status = frozen.get("daemonset", "agent")["status"]
        assert (status["updatedNumberScheduled"], status["numberReady"], status["numberAvailable"]) == (updated, 2, 1)
