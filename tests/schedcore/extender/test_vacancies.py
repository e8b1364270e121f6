"""No pod is evicted for the sake of one that has room on a node which the filter has just refused."""

from contextlib import asynccontextmanager

import pytest

from schedcore.extender import vacancies
from schedcore.model.resources import PODS
from tests.schedcore.extender.harness import WANTS, extender, retried, stall_watch, until
from tests.support.objects import IP, host, pod

OTHERS = [f"other-{i}" for i in range(20)]


@asynccontextmanager
async def refused(cluster, nodes=("a",), nominated="a"):
    """Every address is held, and the filter has refused `web`. Gives a way to ask for a victim on the node b."""
    cluster.apply([host(name, networks=["net"]) for name in ("b", *OTHERS)])
    homes = {"leaving": "a", "victim": "b", "third": "b"}
    for number, (name, home) in enumerate(homes.items(), 1):
        cluster.apply(pod(name, annotations={IP: f"192.0.2.{number}"}, nodeName=home))
    cluster.apply(pod(annotations=WANTS))
    web = cluster.get("pod", "web") | {"status": {"nominatedNodeName": nominated}}
    victims = {"b": {"Pods": [{"UID": cluster.get("pod", "victim")["metadata"]["uid"]}]}}
    async with extender(cluster) as running:

        async def candidates():
            reply = await running.post("preempt", {"Pod": web, "NodeNameToMetaVictims": victims})
            return list(reply["NodeNameToMetaVictims"])

        assert set((await running.offer("web", nodes))["FailedNodes"]) == set(nodes)
        running.candidates = candidates
        yield running


async def let_go(running, cluster):
    await running.api.request("DELETE", "/api/v1/namespaces/default/pods/leaving", {"gracePeriodSeconds": 0})
    assert len(cluster.list("pods")) == 3


async def test_a_victim_is_approved_while_the_refusal_holds(cluster):
    async with refused(cluster) as running:
        assert await running.candidates() == ["b"]


async def test_the_cache_catches_up_between_the_two_calls(cluster):
    async with refused(cluster) as running:
        await let_go(running, cluster)
        await running.informers.catch_up()
        assert await running.candidates() == []
        await until(lambda: retried(cluster) == ["web"])


@pytest.mark.parametrize(("nodes", "nominated"), [(["a"], "a"), (["a"], ""), ([*OTHERS, "a"], "a")])
async def test_the_cache_is_late_for_both_calls(cluster, nodes, nominated):
    async with refused(cluster, nodes, nominated) as running:
        await stall_watch(cluster, PODS)
        await let_go(running, cluster)
        assert await running.candidates() == []
        await until(lambda: retried(cluster) == ["web"])


async def test_a_change_of_the_inventory_makes_room_too(cluster):
    async with refused(cluster) as running:
        cluster.patch("network", "net", {"spec": {"endIP": "192.0.2.4"}})
        await running.informers.catch_up()
        assert await running.candidates() == []


async def test_a_refusal_puts_off_one_preemption_only(cluster):
    """The scheduler's own rules may have closed the node since, and then it does not call the filter."""
    async with refused(cluster) as running:
        await let_go(running, cluster)
        assert [await running.candidates() for _ in range(2)] == [[], ["b"]]


async def test_a_pod_that_is_being_bound_is_not_taken_for_one_that_left(cluster):
    async with refused(cluster) as running:
        leaving = cluster.get("pod", "leaving")
        await let_go(running, cluster)
        cluster.apply(pod("coming"))
        await running.informers.catch_up()
        coming = cluster.get("pod", "coming")
        coming["metadata"]["annotations"] = leaving["metadata"]["annotations"]
        running.state.assume(coming | {"spec": leaving["spec"]})
        assert await running.candidates() == ["b"]


async def test_no_victim_is_approved_if_the_api_server_cannot_tell(cluster):
    async with refused(cluster) as running:
        cluster.faults.fail(500, verb="list", resource=PODS.plural)
        assert await running.candidates() == []
        await until(lambda: retried(cluster) == ["web"])


async def test_the_api_server_is_asked_about_few_nodes(cluster):
    async with refused(cluster, OTHERS) as running:
        before = len(cluster.requests.matching("list", "pods"))
        assert await running.candidates() == ["b"]
        assert len(cluster.requests.matching("list", "pods")) - before == vacancies.MOST_NODES_LISTED
