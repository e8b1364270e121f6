"""The same stuck pods are never taken twice, and new ones are. Every sweep is that of a new descheduler."""

import asyncio
import json

import pytest

from fakecluster import FakeCluster
from fakecluster.karmada import hub
from schedcore.descheduler.removals import REMOVALS
from schedcore.descheduler.sweep import Descheduler
from schedcore.model.objects import annotations_of
from schedcore.model.resources import RESOURCE_BINDINGS
from tests.support.objects import binding
from tests.support.services import connect


class East:
    """A member that was given ten replicas, of which three have long been stuck."""

    def __init__(self, cluster):
        self.hub, self.now, self.stuck_since = cluster, 1000, [0, 0, 0]

    async def ask(self, question):
        return sum(since < self.now - question.threshold for since in self.stuck_since)

    async def report(self, **status):
        async with connect(self.hub) as api:
            reports = binding(reports={"east": status})["status"]
            await api.update(RESOURCE_BINDINGS, self.hub.get("rb", "web") | {"status": reports}, "status")

    async def sweep(self, meddle=None):
        """The share after a sweep, ten minutes on."""
        self.now += 600
        async with connect(self.hub) as api:
            api.meddle = meddle
            await Descheduler(api, self.ask, threshold=300, now=lambda: self.now).sweep()
        return self.hub.get("rb", "web")["spec"]["clusters"][0]["replicas"]

    @property
    def record(self):
        return json.loads(annotations_of(self.hub.get("rb", "web")).get(REMOVALS, "null"))


@pytest.fixture
def east():
    with FakeCluster(controllers="none") as cluster:
        cluster.apply([hub.CRDS_PATH, binding(east=10)])
        yield East(cluster)


@pytest.mark.parametrize("status", [{}, {"replicas": 10}, {"updatedReplicas": 10}, {"updatedReplicas": 6}])
async def test_a_member_that_lags_loses_no_more(east, status):
    await east.report(readyReplicas=2, **status)
    assert [await east.sweep(), await east.sweep()] == [7, 7]
    east.stuck_since.pop()  # One finds room.
    assert await east.sweep() == 7


async def test_the_record_is_made_in_the_same_write_and_goes_with_the_pods(east):
    assert await east.sweep() == 7
    assert east.record == {"east": {"time": "1970-01-01T00:26:40Z", "previousReplicas": 10}}
    assert len(east.hub.requests.matching("update")) == 1
    east.stuck_since = []
    assert (await east.sweep(), east.record, len(east.hub.list("events"))) == (7, None, 2)


@pytest.mark.parametrize("reports", [False, True])
@pytest.mark.parametrize("count", [1, 3, 4])
@pytest.mark.slow
async def test_new_stuck_pods_are_taken_though_no_sweep_saw_the_old_ones_go(east, reports, count):
    await east.report(**{"updatedReplicas": 10} if reports else {})
    assert await east.sweep() == 7
    await east.report(**{"updatedReplicas": 7} if reports else {})
    east.stuck_since = [east.now + 1] * count
    assert [await east.sweep(), await east.sweep()] == [7 - count] * 2


async def test_new_stuck_pods_are_taken_beside_the_old(east):
    assert await east.sweep() == 7
    east.stuck_since += [east.now + 1] * 2
    assert [await east.sweep(), await east.sweep()] == [5, 5]


@pytest.mark.parametrize("figure", ["replicas", "updatedReplicas"])
async def test_old_stuck_pods_that_a_scale_down_has_spared_are_taken(east, figure):
    await east.report(**{figure: 10})
    east.stuck_since += [east.now + 599] * 3
    assert await east.sweep() == 7
    await east.report(**{figure: 7})
    east.stuck_since = [0, 0, 0]
    assert await east.sweep() == 4


async def test_an_estimator_that_is_behind_its_member_takes_nothing(east):
    await east.report(readyReplicas=2, updatedReplicas=10)
    assert await east.sweep() == 7
    await east.report(readyReplicas=2, updatedReplicas=7)
    assert [await east.sweep(), await east.sweep()] == [7, 7]


async def test_replicas_that_were_given_back_are_taken_again(east):
    assert await east.sweep() == 7
    east.hub.apply(binding(east=9))
    assert [await east.sweep(), await east.sweep()] == [7, 7]


async def test_of_two_deschedulers_at_once_one_takes_them(east):
    both, writes = asyncio.Barrier(2), []

    async def meddle(method, path, send):
        if method == "PUT":
            writes.append(path)
            await both.wait()
        return await send()

    assert (await asyncio.gather(east.sweep(meddle), east.sweep(meddle)), len(writes)) == ([7, 7], 2)


async def test_a_write_whose_reply_is_lost_is_not_repeated(east):
    east.hub.faults.lose_reply(verb="update")
    assert [await east.sweep(), await east.sweep()] == [7, 7]


async def test_an_estimator_that_cannot_tell_does_not_end_the_record(east):
    async def cannot_tell(question):
        return -1

    assert await east.sweep() == 7
    east.ask = cannot_tell
    await east.sweep()
    del east.ask
    assert await east.sweep() == 7


async def test_a_malformed_record_stops_its_binding_and_is_named(east, caplog):
    east.hub.apply(binding(east=10) | {"metadata": {"name": "web", "annotations": {REMOVALS: "[]"}}})
    assert await east.sweep() == 10
    assert f"the annotation {REMOVALS} is malformed" in caplog.text
