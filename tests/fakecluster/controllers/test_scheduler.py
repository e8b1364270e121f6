"""The simulated scheduler beside kube-scheduler: the same placements, messages and calls to extenders."""

import itertools

import pytest

from tests.support.extender import BY_NAMES, BY_NODES, IGNORABLE, IMPATIENT
from tests.support.objects import claim, container, manifest, node, pod, storage_class, volume
from tests.support.rest import eventually, url

NO_VICTIMS, NO_HELP = "No preemption victims found for incoming pod", "Preemption is not helpful for scheduling"


def refusal(reasons, preemption):
    none = "0/2 nodes are available"
    return f"{none}: {reasons}no new claims to deallocate, preemption: {none}: {preemption}."


@pytest.fixture
def cluster(kube):
    nodes = [node(name, cpu=2, pods=3, labels={"zone": name}) for name in "ab"]
    for each in nodes:
        each["status"]["allocatable"] |= dict.fromkeys((BY_NAMES, BY_NODES, IGNORABLE, IMPATIENT), 9)
    kube.add_nodes(*nodes)
    # A real scheduler learns of nodes a moment later. Its verdict on a probe shows when it has.
    probe = kube.create(pod("probe", nodeSelector={"zone": "none"}))
    expect_message(kube, probe, refusal("2 node(s) didn't match Pod's node affinity/selector. ", f"2 {NO_HELP}"))
    kube.delete(probe)
    return kube


def extended(resource):
    return pod(containers=[container(resources={"limits": {resource: 1}})])


def expect_message(kube, obj, message, reason="Unschedulable"):
    def check():
        (condition,) = kube.get(obj)["status"]["conditions"]
        assert (condition["reason"], condition["message"]) == (reason, message)
        return True

    eventually(check, seconds=20)


def node_of(kube, obj):
    return eventually(lambda: kube.get(obj)["spec"]["nodeName"])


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
    cluster.create(manifest("scheduling.k8s.io/v1", "PriorityClass", "polite", value=1, preemptionPolicy="Never"))
    obj = pod(requests={"cpu": 3}, priorityClassName="polite")
    eventually(lambda: cluster.post(obj).code == 201)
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


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"FailedNodes": {"a": "no gpu", "b": "no gpu"}}, refusal("2 no gpu. ", f"2 {NO_VICTIMS}")),
        (
            {"failedNodes": {"a": "no gpu"}, "FailedAndUnresolvableNodes": {"b": "wrong rack"}},
            refusal("1 no gpu, 1 wrong rack. ", f"1 {NO_VICTIMS}, 1 {NO_HELP}"),
        ),
        ({}, refusal("", f"2 {NO_HELP}")),
        ({"NodeNames": ["a", "b"]}, refusal("", f"2 {NO_HELP}")),
    ],
    ids=["refused", "both maps", "no reasons", "names where nodes were sent"],
)
def test_an_extender_refuses(cluster, extender, reply, message):
    extender.replies["filter"] = reply
    expect_message(cluster, cluster.create(extended(BY_NODES)), message)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"Error": "boom"}, "boom"),
        (500, "failed filter with extender at URL {url}/filter, code 500"),
        ({"NodeNames": ["z"]}, 'extender "{url}" claims a filtered node "z" which is not found in the input node list'),
    ],
)
def test_an_extender_fails(cluster, extender, reply, message):
    extender.replies["filter"] = reply
    expect_message(cluster, cluster.create(extended(BY_NAMES)), message.format(url=extender.url), "SchedulerError")


def test_an_extender_hangs(cluster, extender):
    extender.replies["filter"] = lambda request: {"released": extender.released.wait()}
    obj = cluster.create(extended(IMPATIENT))
    eventually(lambda: "context deadline exceeded" in str(cluster.get(obj)["status"]))


def test_an_ignorable_extender_is_passed_over(cluster, extender):
    extender.replies["filter"] = 500
    assert node_of(cluster, cluster.create(extended(IGNORABLE)))
    assert "filter" in extender.requests


@pytest.mark.parametrize("best", "ab")
def test_an_extender_scores_whole_nodes(cluster, extender, best):
    extender.replies = {
        "filter": lambda request: {"Nodes": request["Nodes"]},
        "prioritize": [{"Host": best, "Score": 9}],
    }
    assert node_of(cluster, cluster.create(extended(BY_NODES))) == best
    request = extender.requests["filter"]
    assert (list(request), request["NodeNames"]) == (["Pod", "Nodes", "NodeNames"], None)
    assert [sorted(item) for item in (request["Pod"], *request["Nodes"]["items"])] == [
        ["metadata", "spec", "status"]
    ] * 3


def test_an_extender_binds(cluster, extender):
    def bind(request):
        cluster.ok("POST", url(pod(), "binding"), {"metadata": {"name": "web"}, "target": {"name": request["Node"]}})
        return {}

    extender.replies = {"filter": {"NodeNames": ["b"]}, "bind": {"Error": "not yet"}}
    obj = cluster.create(extended(BY_NAMES))
    expect_message(cluster, obj, "not yet", "SchedulerError")
    extender.replies["bind"] = bind
    assert node_of(cluster, obj) == "b"
    assert (extender.requests["filter"]["Nodes"], sorted(extender.requests["filter"]["NodeNames"])) == (
        None,
        ["a", "b"],
    )
    uid = obj["metadata"]["uid"]
    assert extender.requests["bind"] == {"PodName": "web", "PodNamespace": "default", "PodUID": uid, "Node": "b"}


def test_a_constraint_that_is_not_modelled_is_named(fake):
    fake.add_nodes(node("a"))
    obj = fake.create(pod(resourceClaims=[{"name": "gpu", "resourceClaimName": "gpu"}]))
    expect_message(fake, obj, "fakecluster does not model resource claims", "SchedulerError")
