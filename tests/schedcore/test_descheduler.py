import asyncio
import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakecluster import FakeCluster
from fakecluster.karmada import hub
from schedcore.descheduler.service import Service
from schedcore.descheduler.shares import Share, shares_of
from schedcore.descheduler.sweep import Descheduler
from schedcore.estimator.unschedulable import Unavailable
from schedcore.kube.api import Api, ApiError
from schedcore.model.resources import RESOURCE_BINDINGS
from tests.support.objects import binding
from tests.support.services import connect


@pytest.mark.parametrize(
    ("assigned", "ready", "stuck", "after"),
    [(8, 5, 3, 5), (8, 6, 4, 6), (8, None, 8, 0), (8, 1, 9, 8), (8, 8, 2, 8), (8, 9, 2, 8), (8, 5, -1, 8)],
)
def test_arithmetic(assigned, ready, stuck, after):
    assert Share("east", assigned, ready).after_removing(stuck) == after


@given(st.integers(0, 20), st.none() | st.integers(0, 25), st.integers(-1, 25))
def test_a_count_never_rises_or_falls_below_what_is_ready(assigned, ready, stuck):
    assert min(ready or 0, assigned) <= Share("east", assigned, ready).after_removing(stuck) <= assigned


@pytest.mark.parametrize("status", [{}, None, "text", {"readyReplicas": "5"}, {"readyReplicas": True}])
def test_an_unreadable_report_is_unknown(status):
    assert shares_of(binding(reports={"east": status}, east=8)) == [Share("east", 8, None)]


@pytest.fixture
def cluster():
    with FakeCluster(controllers="none") as cluster:
        cluster.apply([hub.CRDS_PATH, binding(east=8)])
        yield cluster


async def three_stuck(question):
    return 3


async def sweep(cluster, meddle=None):
    async with connect(cluster) as api:
        api.meddle = meddle
        return await Descheduler(api, three_stuck, threshold=300).sweep()


def count(cluster):
    return cluster.get("rb", "web")["spec"]["clusters"][0]["replicas"]


def events(cluster):
    return sorted((each["type"], each["involvedObject"]["kind"], each["message"]) for each in cluster.list("events"))


@pytest.mark.parametrize(
    ("meanwhile", "after"),
    [(binding(east=7), 4), (binding(east=8, scheduling={"replicaSchedulingType": "Duplicated"}), 8)],
    ids=["rescheduled", "no longer eligible"],
)
async def test_a_conflict_starts_again_from_the_fresh_binding(cluster, meanwhile, after):
    async def meddle(method, path, send):
        if method == "PUT":
            cluster.apply(meanwhile)
        return await send()

    assert await sweep(cluster, meddle)
    assert count(cluster) == after


async def test_a_failed_update_warns_on_the_binding_and_the_workload(cluster):
    async def meddle(method, path, send):
        if method == "PUT":
            raise ApiError(403, "Forbidden", "not today")
        return await send()

    assert not await sweep(cluster, meddle)
    assert count(cluster) == 8
    assert events(cluster) == [("Warning", "Deployment", "not today"), ("Warning", "ResourceBinding", "not today")]
    assert {each["reason"] for each in cluster.list("events")} == {"DescheduleBindingFailed"}


@pytest.mark.parametrize(
    "broken",
    [binding("bad", east="many"), binding("bad", scheduling="Divided", east=8), binding("bad") | {"spec": "text"}],
)
async def test_a_malformed_binding_affects_only_itself(cluster, broken):
    (stored,) = cluster.apply(broken)
    assert await sweep(cluster)
    assert (count(cluster), cluster.get("rb", "bad")) == (5, stored)


async def test_unknown_fields_survive(cluster):
    later = binding(east=8)
    later["spec"] |= {"future": {"kept": True}, "clusters": [{"name": "east", "replicas": 8, "future": 1}]}
    cluster.apply(later)
    await sweep(cluster)
    assert cluster.get("rb", "web")["spec"] == later["spec"] | {
        "clusters": [{"name": "east", "replicas": 5, "future": 1}]
    }


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        (binding("bad", scheduling="Divided", east=8), "binding default/bad is passed over: the annotation"),
        (binding("bad", reports={"east": "text"}, east=8), "binding default/bad, cluster east: the number of ready"),
    ],
)
async def test_the_log_names_a_malformed_binding(cluster, caplog, broken, words):
    caplog.set_level(logging.INFO)
    cluster.apply(broken)
    async with connect(cluster) as api:
        await api.update(RESOURCE_BINDINGS, cluster.get("rb", "bad") | {"status": broken["status"]}, "status")
    assert await sweep(cluster)
    assert (words in caplog.text, count(cluster)) == (True, 5)


@given(
    members=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=3),
    reports=st.booleans(),
    moves=st.lists(st.tuples(st.sampled_from(["sweep", "scale", "report"]), st.integers(0, 2)), max_size=8),
)
def test_however_members_lag_no_stuck_pod_is_taken_twice(members, reports, moves):
    """Each member has room for some pods, and is given some. It scales down, and reports, when it pleases."""
    room, given = ({f"m{i}": member[side] for i, member in enumerate(members)} for side in (0, 1))
    present, stored = dict(given), binding(**given)

    def report(name):
        others = [each for each in stored["status"]["aggregatedStatus"] if each["clusterName"] != name]
        own = {"clusterName": name, "status": {"updatedReplicas": present[name]}}  # No ready count sets a floor.
        stored["status"] = {"aggregatedStatus": [*others, own] if reports else []}

    async def stuck(question):
        return max(present[question.cluster] - room[question.cluster], 0)

    class Hub(Api):
        async def send(self, method, path, query, body, media_type):
            if method == "PUT":
                stored.update(json.loads(body))
            return body

    async def run_moves():
        counts = dict(given)
        for name in given:
            report(name)
        for move, i in (*moves, ("sweep", 0)):
            name = f"m{i % len(members)}"
            if move == "sweep":
                await Descheduler(Hub(), stuck, threshold=0).deschedule(stored)
                before, counts = counts, {share.cluster: share.assigned for share in shares_of(stored)}
                assert all(min(room[each], given[each]) == counts[each] <= before[each] for each in given)
            elif move == "scale":
                present[name] = counts[name]
            else:
                report(name)

    asyncio.run(run_moves())


@pytest.mark.parametrize("runs_as_service", [False, True])
async def test_a_dead_estimator_is_waited_for_once_in_each_sweep(cluster, runs_as_service):
    cluster.apply([binding(f"web-{number}", east=8, dead=8) for number in range(200)])
    asked, twice = [], asyncio.Event()

    async def ask(question):
        asked.append(question.cluster)
        if asked.count("east") == 2 * 201:
            twice.set()
            await asyncio.sleep(3600 * runs_as_service)
        if question.cluster == "dead":
            await asyncio.sleep(0)
            raise Unavailable("DEADLINE_EXCEEDED")
        return 0

    async with connect(cluster) as api:
        descheduler = Descheduler(api, ask, threshold=300)
        if runs_as_service:
            service = asyncio.create_task(Service(api, descheduler, interval=0, election=None).run())
            await twice.wait()
            service.cancel()
            await asyncio.wait([service])
        else:
            assert [await descheduler.sweep() for _ in range(2)] == [True, True]
    assert (asked.count("east"), asked.count("dead")) == (2 * 201, 2)
