"""The simulated scheduler beside kube-scheduler: the same calls to extenders, and the same use of their replies."""

import pytest

from tests.support.extender import BY_NAMES, BY_NODES, IGNORABLE, IMPATIENT, UNCOUNTED
from tests.support.objects import pod
from tests.support.rest import eventually, url
from tests.support.scheduling import (
    NO_HELP,
    NO_VICTIMS,
    expect_message,
    extended,
    node_of,
    refusal,
    with_two_nodes,
)


@pytest.fixture
def cluster(kube):
    return with_two_nodes(kube)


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


@pytest.mark.parametrize(("twice", "once"), ["ab", "ba"])
def test_the_scores_of_a_node_that_is_listed_twice_add_up(cluster, extender, twice, once):
    extender.replies = {
        "filter": lambda request: {"Nodes": request["Nodes"]},
        "prioritize": [{"Host": twice, "Score": 6}, {"Host": once, "Score": 9}, {"Host": twice, "Score": 6}],
    }
    assert node_of(cluster, cluster.create(extended(BY_NODES))) == twice


@pytest.mark.slow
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


def test_a_resource_that_is_left_to_an_extender(cluster, extender):
    extender.replies["filter"] = lambda request: {"Nodes": request["Nodes"]}
    assert node_of(cluster, cluster.create(extended(UNCOUNTED)))
