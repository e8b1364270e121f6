"""The filter allows for the pods that it has just passed. Here the tests play the scheduler, and mark the claims."""

import asyncio

import pytest

from schedcore.extender import reservations
from schedcore.model.objects import Key
from schedcore.model.resources import CLAIMS, PODS
from schedcore.model.volumes import SELECTED_NODE
from tests.schedcore.extender.harness import WANTS, extender, retried, stall_watch, until
from tests.support.objects import claim, host, network, pod, storage_class

FOREVER = 3600


def prepare(cluster, monkeypatch, size="4Gi", wait=FOREVER, unmarked=FOREVER, **fields):
    """Hosts `a` and `b` have 10Gi. The pods `first` and `second` have two claims each."""
    monkeypatch.setattr(reservations, "_WAIT_SECONDS", wait)
    monkeypatch.setattr(reservations, "_UNMARKED_SECONDS", unmarked)
    cluster.apply([storage_class(), *(host(name, storage="10Gi", networks=["net"]) for name in "ab")])
    for name in ("first", "second"):
        claims = [f"{name}-data", f"{name}-logs"]
        cluster.apply([*(claim(each, size) for each in claims), pod(name, claims=claims, **fields)])


async def mark(running, node, *names):
    for name in names:
        await running.api.patch(CLAIMS, Key("default", name), {"metadata": {"annotations": {SELECTED_NODE: node}}})


async def passed(running, name):
    return (await running.offer(name))["NodeNames"]


async def in_background(running, name):
    """The filter call, once it waits or has ended."""
    arrived, contested = asyncio.Event(), running._reservations.contested
    running._reservations.contested = lambda *arguments: arrived.set() or contested(*arguments)
    call = asyncio.create_task(running.offer(name))
    await arrived.wait()
    return call


async def test_the_filter_waits_for_the_marks_of_a_pod_that_it_has_passed(cluster, monkeypatch):
    prepare(cluster, monkeypatch)
    async with extender(cluster) as running:
        assert await passed(running, "first") == ["a", "b"]
        second = await in_background(running, "second")
        await mark(running, "a", "first-data", "first-logs")
        reply = await second
    assert reply["NodeNames"] == ["b"]
    assert reply["FailedNodes"]["a"].startswith("Out of local storage for volume: 8192/")


async def test_nothing_waits_where_the_answer_is_certain(cluster, monkeypatch):
    prepare(cluster, monkeypatch, size="2Gi")
    cluster.apply([pod("plain"), pod("sharing", claims=["first-data", "first-logs"])])
    cluster.apply([host("c", storage="5Gi"), claim("large", "4Gi"), pod("elsewhere", claims=["large"])])
    async with extender(cluster) as running:
        for name in ("first", "second", "first", "plain", "sharing"):
            assert await passed(running, name) == ["a", "b"]
        assert (await running.offer("elsewhere", ["c"]))["NodeNames"] == ["c"]


async def test_a_pod_that_was_never_stored_reserves_nothing(cluster, monkeypatch):
    prepare(cluster, monkeypatch)
    async with extender(cluster) as running:
        trial = await running.api.create(PODS, pod("trial", claims=["first-data", "first-logs"]), dryRun="All")
        await running.post("predicates", {"Pod": trial, "NodeNames": ["a", "b"]})
        assert await passed(running, "second") == ["a", "b"]


async def test_a_pod_that_is_never_placed_blocks_no_other(cluster, monkeypatch):
    prepare(cluster, monkeypatch, unmarked=0.05)
    async with extender(cluster) as running:
        assert [await passed(running, name) for name in ("first", "second")] == [["a", "b"]] * 2


async def test_a_pod_that_is_deleted_blocks_no_other(cluster, monkeypatch):
    prepare(cluster, monkeypatch)
    async with extender(cluster) as running:
        await passed(running, "first")
        second = await in_background(running, "second")
        await running.api.delete(PODS, cluster.get("pod", "first"))
        assert (await second)["NodeNames"] == ["a", "b"]


async def test_the_first_mark_tells_where_the_other_claims_will_go(cluster, monkeypatch):
    prepare(cluster, monkeypatch, size="3Gi", wait=0)
    async with extender(cluster) as running:
        await passed(running, "first")
        await mark(running, "a", "first-data")
        await running.catch_up()
        assert await passed(running, "second") == ["b"]


async def test_a_pod_that_cannot_wait_is_refused_and_retried(cluster, monkeypatch):
    prepare(cluster, monkeypatch, wait=0)
    async with extender(cluster) as running:
        await passed(running, "first")
        reply = await running.offer("second")
        assert reply["NodeNames"] == []
        assert "reserved for pods that are being placed" in reply["FailedAndUnresolvableNodes"]["a"]
        await mark(running, "a", "first-data", "first-logs")
        await until(lambda: retried(cluster) == ["second"])


async def test_a_late_watch_is_not_taken_for_a_pod_that_was_not_placed(cluster, monkeypatch):
    prepare(cluster, monkeypatch, unmarked=0.05)
    async with extender(cluster) as running:
        await stall_watch(cluster, CLAIMS)
        await mark(running, "a", "first-data", "first-logs")
        assert await passed(running, "first") == ["a", "b"]
        await until(lambda: cluster.requests.matching("list", CLAIMS.plural)[2:])
        monkeypatch.setattr(reservations, "_WAIT_SECONDS", 0.2)
        assert "a" not in await passed(running, "second")


async def test_marks_that_come_in_order_keep_the_later_reservations_alive(cluster, monkeypatch):
    prepare(cluster, monkeypatch, size="1Gi")
    async with extender(cluster) as running:
        for name in ("first", "second"):
            await passed(running, name)
        _, second = running._reservations._by_pod.values()
        before = second.renewed
        await mark(running, "a", "first-data")
        await running.catch_up()
        assert second.renewed > before


def with_one_address_on_each_host(cluster):
    for number, name in enumerate("ab"):
        cluster.apply([network(name, id="rack", cidr=f"198.51.100.{number}/32"), host(name, networks=[name])])


@pytest.mark.parametrize("rival", ["second", "plain"])
async def test_the_last_address_is_kept_for_the_pod_whose_volumes_are_being_made(cluster, monkeypatch, rival):
    wants = dict.fromkeys(WANTS, "rack")
    prepare(cluster, monkeypatch, size="1Gi", wait=0, annotations=wants)
    with_one_address_on_each_host(cluster)
    cluster.apply(pod("plain", annotations=wants))
    async with extender(cluster) as running:
        assert await passed(running, "first") == ["a", "b"]
        await mark(running, "a", "first-data", "first-logs")
        await running.catch_up()
        assert await passed(running, rival) == ["b"]


async def test_no_volume_is_made_where_an_earlier_pod_may_take_the_last_address(cluster, monkeypatch):
    wants = dict.fromkeys(WANTS, "rack")
    prepare(cluster, monkeypatch, size="1Gi", annotations=wants)
    with_one_address_on_each_host(cluster)
    cluster.apply([pod("plain", annotations=wants), pod("another", annotations=wants)])
    async with extender(cluster) as running:
        assert [await passed(running, name) for name in ("plain", "another")] == [["a", "b"]] * 2
        first = await in_background(running, "first")
        assert await running.bind("plain", on="a") == ""
        await running.api.delete(PODS, cluster.get("pod", "another"))
        assert (await first)["NodeNames"] == ["b"]


async def test_pods_without_volumes_leave_an_address_for_the_pod_whose_volumes_are_being_made(cluster, monkeypatch):
    wants = dict.fromkeys(WANTS, "rack")
    prepare(cluster, monkeypatch, size="1Gi", wait=0, annotations=wants)
    cluster.apply([network("rack", cidr="198.51.100.0/31"), *(host(name, networks=["rack"]) for name in "ab")])
    cluster.apply([pod("plain", annotations=wants), pod("another", annotations=wants)])
    async with extender(cluster) as running:
        assert [await passed(running, name) for name in ("plain", "first", "another")] == [["a", "b"], ["a", "b"], []]
