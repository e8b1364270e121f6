"""What an extender meets under both schedulers: races, and whole nodes that come back without their load."""

import threading

import pytest

from fakecluster import FakeCluster
from tests.support.extender import BY_NAMES, BY_NODES
from tests.support.objects import claim, container, node, pod, storage_class, volume
from tests.support.rest import Rest, eventually, url
from tests.support.scheduling import expect_message, extended, node_of, refusal, with_two_nodes

SELECTED_NODE = "volume.kubernetes.io/selected-node"
MIB = 2**20


def bind(rest, request):
    name = request["PodName"]
    rest.ok("POST", url(pod(name), "binding"), {"metadata": {"name": name}, "target": {"name": request["Node"]}})
    return {}


def test_the_next_pod_is_bound_while_a_bind_is_in_flight(kube, extender):
    in_flight = threading.Event()

    def slow_for_the_first(request):
        if request["PodName"] == "first":
            in_flight.set()
            extender.released.wait()
        return bind(kube, request)

    extender.replies = {"filter": {"NodeNames": ["a"]}, "bind": slow_for_the_first}
    first = with_two_nodes(kube).create(extended(BY_NAMES, "first"))
    assert in_flight.wait(60)
    assert node_of(kube, kube.create(extended(BY_NAMES, "second"))) == "a"
    assert "conditions" not in kube.get(first)["status"]  # Its call has not timed out.
    extender.released.set()
    assert node_of(kube, first) == "a"


@pytest.mark.parametrize("seed", range(3))
def test_a_bind_goes_on_while_the_next_pods_filter_waits_for_it(extender, seed):
    bound, waits = threading.Event(), []

    def wait_for_the_first(request):
        waits.append(request["Pod"]["metadata"]["name"] == "first" or bound.wait(3))
        return {"NodeNames": ["a"]}

    with FakeCluster(scheduler_config=extender.scheduler_config(), seed=seed) as cluster:
        extender.replies = {"filter": wait_for_the_first, "bind": lambda request: bound.set() or bind(rest, request)}
        host = node("a")
        host["status"]["allocatable"] |= {BY_NAMES: 9}
        cluster.apply(host)
        with Rest(cluster.kubeconfig) as rest:
            cluster.apply([extended(BY_NAMES, "first"), extended(BY_NAMES, "second")])
            cluster.settle()
    assert waits == [True, True]


def calls_in_a_burst(extender, seed):
    """Each call of the extender, with the number of claims that were marked at the time."""
    calls = []
    with FakeCluster(scheduler_config=extender.scheduler_config(), seed=seed) as cluster:

        def note(verb, name):
            claims = rest.list(claim("any"))
            calls.append((verb, name, sum(SELECTED_NODE in str(each["metadata"]) for each in claims)))

        extender.replies = {
            "filter": lambda request: note("filter", request["Pod"]["metadata"]["name"]) or {"NodeNames": ["a"]},
            "bind": lambda request: note("bind", request["PodName"]) or bind(rest, request),
        }
        host = node("a")
        host["status"]["allocatable"] |= {BY_NAMES: 9}
        cluster.apply([host, storage_class("late")])
        cluster.apply([claim(f"{name}{number}", "1Gi", "late") for name in "pqr" for number in (1, 2)])
        cluster.settle()
        with Rest(cluster.kubeconfig) as rest:
            cluster.apply([extended(BY_NAMES, name, claims=[f"{name}1", f"{name}2"]) for name in "pqr"])
            cluster.settle()
        assert [each["spec"]["nodeName"] for each in cluster.list("pods")] == ["a"] * 3
    return calls


@pytest.mark.slow
def test_a_pod_is_filtered_while_the_claims_of_the_last_are_being_marked(extender):
    runs = [calls_in_a_burst(extender, seed) for seed in range(24)]
    marked = {count for calls in runs for verb, name, count in calls if (verb, name) == ("filter", "q")}
    assert marked == {0, 1, 2}


def test_the_seed_decides_the_order_of_filters_and_binds(extender):
    def order(seed):
        return [call[:2] for call in calls_in_a_burst(extender, seed)]

    assert order(1) == order(1) != order(2)


@pytest.mark.parametrize("seed", range(3))
def test_a_volume_that_is_reserved_but_not_yet_written_goes_to_no_other_pod(extender, seed):
    with FakeCluster(scheduler_config=extender.scheduler_config(), seed=seed, frozen_clock=True) as cluster:
        cluster.apply([node("a"), storage_class("static", provisioner="kubernetes.io/no-provisioner")])
        cluster.apply([volume(f"disk-{name}", storage_class="static") for name in "pqrs"])
        cluster.apply([claim(name, "1Gi", "static") for name in "pqrs"])
        cluster.apply([pod(name, claims=[name[0]]) for name in ("p", "p2", "q", "r", "s")])
        cluster.settle()
        assert [each["spec"].get("nodeName") for each in cluster.list("pods")] == ["a"] * 5
        assert len({each["spec"]["volumeName"] for each in cluster.list("pvc")}) == 4


def big_and_small(kube, images=()):
    """An empty `big` outranks an empty `small`, on which a pod would take a larger share."""
    big, small = node("big", cpu=8, memory="8Gi"), node("small", cpu=4, memory="4Gi", labels={"fast": "yes"})
    small["status"]["images"] = [{"names": [image], "sizeBytes": 2000 * MIB} for image in images]
    for each in (big, small):
        each["status"]["allocatable"] |= {BY_NAMES: 9, BY_NODES: 9}
    kube.add_nodes(big, small)
    probe = kube.create(pod("probe", nodeSelector={"zone": "none"}))
    reasons = "2 node(s) didn't match Pod's node affinity/selector. "
    expect_message(kube, probe, refusal(reasons, "2 Preemption is not helpful for scheduling"))
    kube.delete(probe)


def passing_all(extender):
    extender.replies = {
        "filter": lambda request: {"Nodes": request["Nodes"], "NodeNames": request["NodeNames"]},
        "prioritize": [],
        "bind": {},
    }


def chosen(kube, extender, resource, **spec):
    """The node that a new pod is given. For `BY_NAMES` the extender would bind it, and does not."""
    resources = {"requests": {"cpu": "500m", "memory": "512Mi"}, "limits": {resource: 1}}
    name = resource.rpartition("/")[2]
    obj = kube.create(pod(name, containers=[container(image="web:1", resources=resources)], **spec))
    answer = node_of(kube, obj) if resource == BY_NODES else eventually(lambda: extender.requests["bind"]["Node"])
    kube.delete(obj, gracePeriodSeconds=0)
    return answer


def on_big(name, **fields):
    return pod(name, nodeSelector={"kubernetes.io/hostname": "big"}, **fields)


def test_whole_nodes_come_back_without_their_load(kube, extender):
    big_and_small(kube)
    node_of(kube, kube.create(on_big("load", requests={"cpu": 6, "memory": "6Gi"})))
    passing_all(extender)
    assert [chosen(kube, extender, each) for each in (BY_NODES, BY_NAMES)] == ["big", "small"]


def test_whole_nodes_come_back_without_their_images(kube, extender):
    big_and_small(kube, images=["web:1"])
    passing_all(extender)
    assert [chosen(kube, extender, each) for each in (BY_NODES, BY_NAMES)] == ["big", "small"]


def test_whole_nodes_come_back_without_the_pods_to_spread_from(kube, extender):
    big_and_small(kube)
    node_of(kube, kube.create(on_big("sibling", metadata={"labels": {"app": "web"}})))
    passing_all(extender)
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    spec = {"topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": {"app": "web"}}}]}
    assert [chosen(kube, extender, each, **spec) for each in (BY_NODES, BY_NAMES)] == ["big", "small"]


def test_whole_nodes_are_scored_as_they_come_back(kube, extender):
    def without_labels(request):
        for each in request["Nodes"]["items"]:
            each["metadata"].pop("labels")
        return {"Nodes": request["Nodes"]}

    big_and_small(kube)
    fast = {"weight": 100, "preference": {"matchExpressions": [{"key": "fast", "operator": "Exists"}]}}
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [fast]}}
    passing_all(extender)
    assert chosen(kube, extender, BY_NODES, affinity=affinity) == "small"
    extender.replies["filter"] = without_labels
    assert chosen(kube, extender, BY_NODES, affinity=affinity) == "big"


def test_a_whole_node_that_was_not_offered_is_taken(kube, extender):
    extender.replies["filter"] = {"Nodes": {"items": [{"metadata": {"name": "z"}}]}}
    assert node_of(kube, with_two_nodes(kube).create(extended(BY_NODES))) == "z"


def test_a_whole_node_that_cannot_be_decoded_fails_the_attempt(kube, extender):
    extender.replies["filter"] = {"Nodes": {"items": [{"metadata": {"name": "a", "labels": 5}}]}}
    obj = with_two_nodes(kube).create(extended(BY_NODES))
    assert eventually(lambda: kube.get(obj)["status"]["conditions"][0]["reason"]) == "SchedulerError"
