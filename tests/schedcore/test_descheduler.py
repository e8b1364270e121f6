import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakecluster import FakeCluster
from fakecluster.fleet import hub
from schedcore.descheduler.shares import Share, shares_of
from schedcore.descheduler.sweep import Descheduler
from schedcore.kube.api import ApiError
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
