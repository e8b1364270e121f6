import asyncio
from contextlib import AsyncExitStack, suppress

import pytest

from schedcore.kube.api import ApiError
from schedcore.kube.leader_election import Elector, LeaderElectionConfig
from schedcore.model.objects import Key
from schedcore.model.resources import PODS
from tests.schedcore.extender.harness import WANTS, addresses, extender, retried, until
from tests.support.objects import IP, claim, host, node, pod
from tests.support.services import connect

LEASE = Key("default", "election")
PATIENT = LeaderElectionConfig(LEASE, duration=3600, renew_deadline=1800, retry_period=0.5)
HASTY = LeaderElectionConfig(LEASE, duration=1, renew_deadline=0.8, retry_period=0.05)
FOLLOWER = "this replica of the extender is not the leader"


def lease(cluster):
    return cluster.get("lease", LEASE.name)["spec"]


async def bind_as_leader(running, name):
    while (error := await running.bind(name)).startswith(FOLLOWER):
        await asyncio.sleep(0.01)
    return error


async def cut_off(method, path, send):
    if "/leases" in path:
        raise ApiError(0, "", "no route")
    return await send()


async def test_a_leader_that_stops_hands_over_at_once(cluster):
    async with connect(cluster) as api:
        second = Elector(api, LeaderElectionConfig(LEASE, 3600, 1800, retry_period=30))
        async with Elector(api, LeaderElectionConfig(LEASE, 3600, 1800, retry_period=30)) as first:
            await first.elected()
            assert lease(cluster)["holderIdentity"] == first.identity
        async with second:
            await second.elected()
            assert (lease(cluster)["holderIdentity"], lease(cluster)["leaseTransitions"]) == (second.identity, 1)
            assert not first.is_leader


@pytest.mark.slow
async def test_a_leader_that_cannot_renew_gives_up_before_another_takes_over(cluster):
    async with connect(cluster) as api, connect(cluster) as other, Elector(api, HASTY) as first:
        await first.elected()
        api.meddle = cut_off
        async with Elector(other, HASTY) as second:
            await second.elected()
            assert not first.is_leader


async def test_a_late_renewal_starts_no_new_term(cluster):
    """Each term costs a write to every waiting pod, which would make a slow API server slower still."""
    async with connect(cluster) as api, Elector(api, HASTY) as elector:
        await elector.elected()
        term, api.meddle = elector.term, cut_off
        await until(lambda: not elector.is_leader)
        api.meddle = None
        await elector.elected()
        assert elector.term == term


async def test_a_follower_is_ready_and_filters_but_does_not_bind(cluster):
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    async with extender(cluster, election=PATIENT) as leader:
        assert await bind_as_leader(leader, "first") == ""
        async with extender(cluster, election=PATIENT) as follower:
            assert await follower.call("/readyz", method="GET") == (200, "ok")
            assert (await follower.post("predicates", {"Pod": pod(), "NodeNames": ["a"]}))["NodeNames"] == ["a"]
            assert (
                await follower.bind("second")
                == f"{FOLLOWER}: {lease(cluster)['holderIdentity']} holds the Lease {LEASE}"
            )
    assert addresses(cluster) == ["192.0.2.1"]


async def test_the_lease_moves_to_the_replica_that_the_scheduler_calls(cluster):
    cluster.apply(pod(annotations=WANTS))
    async with connect(cluster) as api, Elector(api, HASTY) as idle:
        await idle.elected()
        async with extender(cluster, election=HASTY) as busy:
            assert await bind_as_leader(busy, "web") == ""


@pytest.mark.slow
async def test_a_bind_of_a_former_leader_cannot_land(cluster):
    """It is stopped at the worst moment: after its last look at the Lease, and before its write."""
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    stopped, resumed = asyncio.Event(), asyncio.Event()

    async def stop_before_the_write(method, path, send):
        if path.endswith("/binding"):
            stopped.set()
            await resumed.wait()
        return await (cut_off(method, path, send) if stopped.is_set() else send())

    async def former_bind(former):
        while not stopped.is_set():
            error = await former.bind("first")
        return error

    async with extender(cluster, election=HASTY) as former:
        former.api.meddle = stop_before_the_write
        late = asyncio.create_task(former_bind(former))
        await stopped.wait()
        async with extender(cluster, election=HASTY) as present:
            assert await bind_as_leader(present, "second") == ""
            resumed.set()
            assert "cannot take or renew the Lease" in await late
    assert addresses(cluster) == ["192.0.2.1"]


async def test_by_default_only_one_of_two_extenders_binds(cluster):
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    async with extender(cluster) as first, extender(cluster) as second:
        assert await first.bind("first") == ""
        assert (await second.bind("second")).startswith(FOLLOWER)


async def test_after_a_clean_stop_the_next_process_binds_as_soon_as_it_is_ready(cluster):
    for name in ("first", "second"):
        cluster.apply(pod(name, annotations=WANTS))
        async with extender(cluster, election=PATIENT) as running:
            assert await running.bind(name) == ""


async def test_without_a_lease_the_bind_of_a_killed_process_cannot_land_either(cluster):
    first, _ = cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    async with extender(cluster, election=None) as successor:
        assert await successor.bind("second") == ""
        with suppress(ApiError):
            await successor.api.bind(first, "a", {IP: "192.0.2.1"}, if_unchanged=True)
    assert addresses(cluster) == ["192.0.2.1"]
    assert cluster.list("leases", "kube-system") == []


async def test_a_follower_sends_no_pod_to_have_volumes_made(cluster):
    cluster.apply([host("a", storage="10Gi"), claim(), pod(claims=["data"])])
    async with extender(cluster) as leader, extender(cluster) as follower:
        assert (await follower.offer("web"))["Error"].startswith(FOLLOWER)
        assert (await leader.offer("web"))["NodeNames"] == ["a"]


async def test_a_new_leader_retries_the_pods_that_its_predecessor_refused(cluster):
    message = "0/1 nodes are available: 1 Network net no free IPs."
    refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    cluster.apply(node("a"))
    async with AsyncExitStack() as leading, connect(cluster) as api:
        await (await leading.enter_async_context(Elector(api, PATIENT))).elected()
        async with extender(cluster, election=PATIENT) as successor:
            web = await api.create(PODS, pod(annotations=WANTS))
            await api.update(PODS, web | {"status": web["status"] | {"conditions": [refused]}}, "status")
            await successor.informers.catch_up()
            assert retried(cluster) == []
            await leading.aclose()
            await until(lambda: retried(cluster) == ["web"])
