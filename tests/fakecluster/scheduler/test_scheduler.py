"""The simulated scheduler beside kube-scheduler: the same placements and messages."""

import itertools
import threading

import pytest

from tests.support.extender import BY_NODES, PACKER
from tests.support.objects import claim, node, pod, storage_class, volume
from tests.support.rest import eventually
from tests.support.scheduling import (
    NO_HELP,
    NO_VICTIMS,
    create,
    events_of,
    expect_message,
    extended,
    node_of,
    priority_class,
    refusal,
    with_two_nodes,
)


@pytest.fixture
def cluster(kube):
    return with_two_nodes(kube)


def test_no_nodes(kube):
    expect_message(kube, kube.create(pod()), "no nodes available to schedule pods")
    kube.create(node("a"))
    assert node_of(kube, pod()) == "a"


def test_a_pod_waits_for_room(cluster):
    big = [cluster.create(pod(name, {"cpu": "1500m"})) for name in ("first", "second")]
    assert {node_of(cluster, each) for each in big} == {"a", "b"}
    waiting = cluster.create(pod("third", {"cpu": 1}))
    expect_message(cluster, waiting, refusal("2 Insufficient cpu. ", f"2 {NO_VICTIMS}"))
    freed = node_of(cluster, big[0])
    cluster.delete(big[0])
    assert node_of(cluster, waiting) == freed


def test_a_pod_larger_than_any_node(cluster):
    obj = cluster.create(pod(requests={"cpu": 3, "memory": "9Gi", "ephemeral-storage": "1"}))
    reasons = "2 Insufficient cpu, 2 Insufficient ephemeral-storage, 2 Insufficient memory. "
    expect_message(cluster, obj, refusal(reasons, f"2 {NO_HELP}"))


def test_a_pod_that_may_not_preempt(cluster):
    cluster.create(priority_class("polite", 1, preemptionPolicy="Never"))
    obj = create(cluster, pod(requests={"cpu": 3}, priorityClassName="polite"))
    tail = "no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never."
    expect_message(cluster, obj, f"0/2 nodes are available: 2 Insufficient cpu. {tail}")


def test_pod_slots(cluster):
    cluster.create(*(pod(f"filler-{i}", nodeName="a") for i in range(3)))
    obj = cluster.create(pod(nodeSelector={"zone": "a"}))
    reasons = "1 Too many pods, 1 node(s) didn't match Pod's node affinity/selector. "
    expect_message(cluster, obj, refusal(reasons, f"1 {NO_VICTIMS}, 1 {NO_HELP}"))


def test_cordons_and_taints(cluster):
    cluster.patch(node("a"), {"spec": {"unschedulable": True}})
    cluster.patch(node("b"), {"spec": {"taints": [{"key": "team", "value": "db", "effect": "NoSchedule"}]}})
    obj = cluster.create(pod(requests={"cpu": 3}))
    reasons = "1 node(s) had untolerated taint(s), 1 node(s) were unschedulable. "
    expect_message(cluster, obj, refusal(reasons, f"2 {NO_HELP}"))
    assert node_of(cluster, cluster.create(pod("db", tolerations=[{"key": "team", "value": "db"}]))) == "b"


def test_node_affinity(cluster):
    term = {"matchExpressions": [{"key": "zone", "operator": "NotIn", "values": ["a"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    assert node_of(cluster, cluster.create(pod(affinity=affinity))) == "b"


def test_a_gate_holds_a_pod(cluster):
    obj = cluster.create(pod(schedulingGates=[{"name": "example.com/wait"}]))
    assert node_of(cluster, cluster.create(pod("later")))
    expect_message(cluster, obj, "Scheduling is blocked due to non-empty scheduling gates", "SchedulingGated")
    cluster.patch(obj, {"spec": {"schedulingGates": None}})
    assert node_of(cluster, obj)


def test_claims_that_cannot_be_bound(cluster):
    obj = cluster.create(pod(claims=["data"]))
    expect_message(cluster, obj, '0/2 nodes are available: persistentvolumeclaim "data" not found. not found')
    cluster.create(claim(storage_class=None))
    expect_message(cluster, obj, "0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found")


def test_a_pod_follows_its_volume(cluster):
    obj = cluster.create(storage_class(provisioner="kubernetes.io/no-provisioner"), claim(), pod(claims=["data"]))
    expect_message(
        cluster, obj, refusal("2 node(s) didn't find available persistent volumes to bind. ", f"2 {NO_HELP}")
    )
    cluster.create(volume(on="b"))

    def placed():
        # kube-scheduler can retry before its own volume cache has the change, and then waits for another.
        cluster.patch(volume(), {"metadata": {"annotations": {"touched": str(next(touches))}}})
        return cluster.get(obj)["spec"]["nodeName"]

    touches = itertools.count()
    assert eventually(placed) == "b"
    assert cluster.get(claim())["spec"]["volumeName"] == "disk"
    stray = cluster.create(pod("stray", claims=["data"], nodeSelector={"zone": "a"}))
    eventually(lambda: "1 node(s) didn't match PersistentVolume's node affinity" in str(cluster.get(stray)["status"]))


def test_pods_are_tried_by_priority_and_then_by_arrival(cluster, extender):
    cluster.create(priority_class("low", -1), priority_class("high", 1))
    rounds = itertools.count()

    def order_of_attempts():
        tried, all_sent, prefix = [], threading.Event(), f"round{next(rounds)}-"

        def hold_the_first(request):
            tried.append(request["Pod"]["metadata"]["name"].removeprefix(prefix))
            all_sent.wait(4)
            return {"Nodes": request["Nodes"]}

        extender.replies["filter"] = hold_the_first
        sent = [cluster.create(extended(BY_NODES, f"{prefix}first"))]
        eventually(lambda: tried)
        for name, priority in (("low", "low"), ("plain", None), ("later", None), ("high", "high")):
            sent.append(create(cluster, extended(BY_NODES, prefix + name, priorityClassName=priority)))
        all_sent.set()
        eventually(lambda: len(tried) >= len(sent))
        for each in sent:
            cluster.delete(each, gracePeriodSeconds=0)
        return tried[: len(sent)]

    # A real scheduler may not have heard of the last pod when it is let go. Order of arrival would never pass.
    eventually(lambda: order_of_attempts() == ["first", "high", "plain", "later", "low"])


def test_a_profile_is_chosen_by_name(cluster):
    full = node_of(cluster, cluster.create(pod("placed", {"cpu": 1, "memory": "4Gi"})))
    stray = cluster.create(pod("stray", schedulerName="nobody"))
    assert node_of(cluster, cluster.create(pod("spread"))) != full
    packed = cluster.create(pod("packed", schedulerName=PACKER))
    assert node_of(cluster, packed) == full
    (event,) = eventually(lambda: events_of(cluster, packed, "Scheduled"))
    assert (event["message"], event["reportingComponent"]) == (
        f"Successfully assigned default/packed to {full}",
        PACKER,
    )
    assert "conditions" not in cluster.get(stray)["status"]


def test_a_refusal_is_an_event_too(cluster):
    obj = cluster.create(pod(requests={"cpu": 3}))
    event = eventually(lambda: events_of(cluster, obj, "FailedScheduling"))[0]
    assert (event["type"], event["message"]) == ("Warning", refusal("2 Insufficient cpu. ", f"2 {NO_HELP}"))
    assert eventually(lambda: cluster.get(obj)["status"]["conditions"])[0]["observedGeneration"] == 1


def test_a_pod_waits_for_a_pod_that_its_affinity_selects(cluster):
    term = {"labelSelector": {"matchLabels": {"app": "db"}}, "topologyKey": "zone"}
    obj = cluster.create(pod(affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}))
    expect_message(cluster, obj, refusal("2 node(s) didn't match pod affinity rules. ", f"2 {NO_HELP}"))
    cluster.create(pod("db", metadata={"labels": {"app": "db"}}, nodeSelector={"zone": "b"}))
    assert node_of(cluster, obj) == "b"


def test_a_pod_waits_for_the_emptiest_zone_to_fill(cluster):
    def member(name, **spec):
        return pod(name, metadata={"labels": {"app": "web"}}, **spec)

    rule = {"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "nodeAffinityPolicy": "Ignore"}
    rule["labelSelector"] = {"matchLabels": {"app": "web"}}
    node_of(cluster, cluster.create(member("first", nodeSelector={"zone": "a"})))
    obj = cluster.create(member("second", nodeSelector={"zone": "a"}, topologySpreadConstraints=[rule]))
    eventually(lambda: "1 node(s) didn't match pod topology spread constraints." in str(cluster.get(obj)["status"]))
    cluster.create(member("third", nodeSelector={"zone": "b"}))
    assert node_of(cluster, obj) == "a"


def test_a_constraint_that_is_not_modelled_is_named(fake):
    fake.add_nodes(node("a"))
    obj = fake.create(pod(resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]))
    expect_message(fake, obj, "fakecluster does not model resource claims", "SchedulerError")
