"""An extender that is not ready acts on nothing, and says why in the places that kube-scheduler reads."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import pytest
from yarl import URL

from fakecluster import FakeCluster
from schedcore.inventory import crds
from schedcore.kube.client import Timeouts
from schedcore.kube.endpoint import Endpoint
from schedcore.kube.leader_election import LeaderElectionConfig
from schedcore.model.objects import Key
from schedcore.model.resources import HOSTS
from tests.schedcore.extender.harness import WANTS, addresses, extender, retried, until
from tests.schedcore.kube.loopback import Relay
from tests.support.objects import host, namespace, pod
from tests.support.services import MeddlingApi


async def assert_not_ready(running, cause):
    status, text = await running.call("/readyz", method="GET")
    assert (status, cause in text) == (503, True)
    assert await running.call("/healthz", method="GET") == (200, "ok")
    for error in ((await running.offer("web"))["Error"], await running.bind("web")):
        assert error.startswith("the extender is not ready: ")
        assert cause in error
    for verb in ("priorities", "preempt"):  # Their replies have no place for an error.
        status, text = await running.call(f"/k8s/{verb}", {})
        assert (status, cause in json.loads(text)["Error"]) == (400, True)


async def test_without_the_definitions():
    with FakeCluster(controllers="none") as cluster:
        cluster.apply(pod())
        async with extender(cluster, synced=False) as running:
            await assert_not_ready(running, "hosts.schedcore.dev")
            cluster.apply(crds.PATH)
            await running.catch_up()
            assert await running.call("/readyz", method="GET") == (200, "ok")


async def test_with_a_lease_that_it_cannot_get(cluster):
    cluster.apply(pod(annotations=WANTS))
    election = LeaderElectionConfig(Key("absent", "election"), retry_period=0.05)
    async with extender(cluster, synced=False, election=election) as running:
        await until(lambda: "cannot take" in running.unready())
        await assert_not_ready(running, 'the Lease absent/election: namespaces "absent" not found')
        assert (addresses(cluster), retried(cluster)) == ([], [])
        cluster.apply(namespace("absent"))
        await running.catch_up()
        assert await running.bind("web") == ""


async def test_while_the_api_server_is_lost(cluster):
    cluster.apply(pod(annotations=WANTS))
    async with extender(cluster) as running:
        with cluster.faults.outage():
            cluster.apply(host("b", networks=["net"]))
            await until(running.unready)
            await assert_not_ready(running, "no answer from")
        await running.catch_up()
        assert (await running.offer("web"))["NodeNames"] == ["a", "b"]


@pytest.mark.slow
async def test_after_its_watches_have_gone_silent(cluster):
    cluster.apply(pod(annotations=WANTS))
    endpoint = Endpoint.from_kubeconfig(Path(cluster.kubeconfig))
    async with Relay(URL(endpoint.url).port) as relay:
        relayed = replace(endpoint, url=str(URL(endpoint.url).with_port(relay.port)))
        api = MeddlingApi(relayed, timeouts=Timeouts(silence=2))
        async with extender(cluster, client=api, election=None) as running:
            await until(lambda: cluster.requests.matching("watch", "pods"))
            api.meddle = lambda *request: asyncio.Event().wait()  # A new list would make it ready again.
            relay.swallow()
            await until(lambda: "timed out" in (running.unready() or ""))
            await assert_not_ready(running, "timed out")
    assert addresses(cluster) == []


async def test_a_bind_is_given_up_if_a_watch_is_lost_while_it_reads_the_pod(cluster):
    cluster.apply(pod(annotations=WANTS))

    async def lose_the_hosts(method, path, send):
        if (method, path.rpartition("/")[2]) == ("GET", "web"):
            cluster.faults.fail(500, verb=["list", "watch"], resource=HOSTS.plural, times=None)
            cluster.faults.cut_watches(resource=HOSTS.plural)
            await until(running.unready)
        return await send()

    async with extender(cluster) as running:
        running.api.meddle = lose_the_hosts
        assert (await running.bind("web")).startswith("the extender is not ready: hosts")
    assert addresses(cluster) == []


async def test_a_preemption_that_gets_no_answer_is_explained_and_retried():
    with FakeCluster(controllers="none") as cluster:
        (web,) = cluster.apply([pod()])
        async with extender(cluster, synced=False) as running:
            await running.call("/k8s/preempt", {"Pod": web, "NodeNameToMetaVictims": {}})
            events = [(each["involvedObject"]["name"], each["message"][:26]) for each in cluster.list("events")]
            assert (events, retried(cluster)) == ([("web", "the extender is not ready:")], [])
            cluster.apply(crds.PATH)
            await until(lambda: retried(cluster) == ["web"])
