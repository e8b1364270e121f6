"""The estimator never answers from objects that may be out of date."""

import asyncio

import pytest
import urllib3

from fakecluster import FakeCluster
from schedcore.estimator.client import Estimators
from schedcore.estimator.service import EstimatorService
from schedcore.estimator.sources import follow
from schedcore.estimator.unschedulable import Unavailable
from schedcore.estimator.wire import Demand, Question, Workload
from tests.support.commands import read_until, running
from tests.support.objects import deployment
from tests.support.rest import eventually
from tests.support.services import connect

QUESTION = Question("east", Workload("apps/v1", "Deployment", "default", "web"), 300)


@pytest.fixture
def member():
    """Three of eight pods are stuck. The cluster's time stands long before the estimator's."""
    with FakeCluster(frozen_clock=True) as member:
        member.add_nodes(1, cpu=5)
        member.apply(deployment(replicas=8, requests={"cpu": 1}))
        member.settle()
        yield member


@pytest.mark.slow
def test_without_its_api_server_it_fails_its_calls_and_readyz(member):
    flags = "--cluster-name=east", "--server-port=0", "--health-probe-bind-address=:0", "--metrics-bind-address=0"
    with running("schedcore", "estimator", "--kubeconfig", member.kubeconfig, *flags) as process:
        url = "http://" + read_until(process, r"health on ([\d.:]+)")[1] + "/readyz"
        address = read_until(process, r"listening on ([\d.:]+)")[1]
        with Estimators({"east": address}, timeout=60) as estimators, urllib3.PoolManager() as http:
            assert asyncio.run(estimators.ask(QUESTION)) == 3
            outage = member.faults.outage()
            eventually(lambda: http.request("GET", url).status == 503)
            for call in (estimators.ask(QUESTION), estimators.available(Demand("east", {}))):
                with pytest.raises(Unavailable, match=r"not ready: .*no answer from"):
                    asyncio.run(call)
            outage.remove()
            eventually(lambda: http.request("GET", url).status == 200)
            assert asyncio.run(estimators.ask(QUESTION)) == 3


async def test_it_gives_no_room_from_what_it_knew_before_an_outage(member):
    async with connect(member) as api, follow(api) as informers:
        await informers.synced()
        service = EstimatorService(api, informers, "east")
        assert service.available_replicas(Demand("east", {})) > 0
        member.faults.outage()
        await asyncio.to_thread(eventually, informers.unready)
        with pytest.raises(Unavailable, match="not ready"):
            service.available_replicas(Demand("east", {}))


async def test_a_watch_that_has_just_gone_silent_gives_no_wrong_count(member):
    async def silent(*arguments, **query):
        await asyncio.Event().wait()
        yield

    async with connect(member) as api:
        api.watch = silent
        async with follow(api) as informers:
            await informers.synced()
            service = EstimatorService(api, informers, "east")
            assert await service.unschedulable_replicas(QUESTION) == 3
            member.apply(deployment(replicas=6, requests={"cpu": 1}))
            await member.asettle()
            assert await service.unschedulable_replicas(QUESTION) == 1
            member.faults.outage()
            with pytest.raises(Unavailable, match="cannot confirm the stuck pods"):
                await service.unschedulable_replicas(QUESTION)
