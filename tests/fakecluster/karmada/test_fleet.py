from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kubernetes.client import AppsV1Api

from fakecluster import FakeFleet
from schedcore.estimator.client import Estimators
from schedcore.estimator.unschedulable import Unavailable
from schedcore.estimator.wire import Demand
from tests.support.fleets import CPU, build, cluster, condition, running
from tests.support.objects import deployment


@pytest.mark.parametrize(
    ("strategy", "clusters", "shares"),
    [
        ("dynamic", (), {"east": 4, "west": 2}),
        ("dynamic", ["west"], {"west": 6}),
        ("dynamic", "west", {"west": 6}),
        ("aggregated", (), {"east": 6}),
        ("duplicated", (), {"east": 6, "west": 6}),
        ({"east": 1, "west": 2}, (), {"east": 2, "west": 4}),
    ],
)
def test_strategies(fake_fleet, strategy, clusters, shares):
    build(fake_fleet, 6, east=12, west=6)
    fake_fleet.propagate("web", strategy, clusters=clusters)
    fake_fleet.settle()
    assert fake_fleet.replicas("web") == running(fake_fleet) == shares


def test_the_binding_follows_its_deployment(fake_fleet):
    build(fake_fleet, 6, east=12, west=6)
    fake_fleet.propagate("web")
    fake_fleet.settle()
    fake_fleet.hub.apply(deployment(replicas=3, requests=CPU))
    fake_fleet.settle()
    assert running(fake_fleet) == {"east": 2, "west": 1}
    AppsV1Api(fake_fleet.hub.api_client()).delete_namespaced_deployment("web", "default")
    fake_fleet.settle()
    assert (running(fake_fleet), fake_fleet.hub.list("rb")) == ({}, [])


def test_a_member_may_have_a_name_too_long_for_its_estimators_service(fake_fleet):
    longest, longer = "a" * 35, "b" * 36
    build(fake_fleet, 2, **{longest: 1, longer: 1})
    fake_fleet.propagate("web")
    fake_fleet.settle()
    assert running(fake_fleet) == {longest: 1, longer: 1}
    assert len(fake_fleet.hub.list("services", namespace="karmada-system")) == 1
    fake_fleet.remove_member(longer)


def test_members_leave_and_join(fake_fleet):
    build(fake_fleet, 6, east=4, west=4)
    fake_fleet.propagate("web")
    fake_fleet.settle()
    fake_fleet.remove_member("west")
    assert fake_fleet.replicas("web") == {"east": 3}
    assert condition(fake_fleet) == (
        "False",
        "failed to scale up: Clusters available replicas 1 are not enough to schedule.",
    )
    fake_fleet.add_member("west").add_nodes(1, cpu=100)
    fake_fleet.settle()
    assert (running(fake_fleet), condition(fake_fleet)[0]) == ({"east": 3, "west": 3}, "True")


def one_to_a_node(replicas):
    web = deployment(replicas=replicas, requests=CPU)
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    return web


def stuck_in_east(fleet):
    """East has room by every estimate, but runs one replica only, as they share a host port."""
    fleet.add_member("east").add_nodes(1, cpu=64)
    fleet.hub.apply(one_to_a_node(3))
    fleet.propagate("web")
    fleet.clock.advance("6m")


def test_replicas_do_not_bounce_back_for_an_hour(fake_fleet):
    stuck_in_east(fake_fleet)
    fake_fleet.deschedule()
    fake_fleet.clock.advance("59m")
    assert fake_fleet.replicas("web") == {"east": 1}
    fake_fleet.clock.advance("1m")
    assert fake_fleet.replicas("web") == {"east": 3}


def test_an_estimator_that_is_down_leaves_its_member_alone(fake_fleet):
    stuck_in_east(fake_fleet)
    fake_fleet.add_member("west").add_nodes(2)
    fake_fleet.estimators["east"].is_down = True
    fake_fleet.deschedule()
    assert fake_fleet.replicas("web") == {"east": 3}
    fake_fleet.estimators["east"].is_down = False
    fake_fleet.deschedule()
    assert running(fake_fleet) == {"east": 1, "west": 2}


async def test_an_estimator_serves_grpc(fake_fleet):
    build(fake_fleet, 0, east=5)
    await fake_fleet.asettle()
    estimator, demand = fake_fleet.estimators["east"], Demand("east", {"resourceRequest": {"cpu": "2"}})
    with Estimators({"east": estimator.address}, timeout=30) as client:
        assert await client.available(demand) == 2
        estimator.is_down = True
        with pytest.raises(Unavailable):
            await client.available(demand)


def test_a_placement_that_is_not_modelled_is_reported(fake_fleet):
    build(fake_fleet, 1, east=4)
    fake_fleet.propagate("web")
    fake_fleet.settle()
    binding = fake_fleet.binding("web")
    binding["spec"]["placement"]["workloadAffinity"] = {}
    fake_fleet.hub.apply(binding)
    fake_fleet.settle()
    assert "unknown field `workloadAffinity`" in condition(fake_fleet)[1]


def test_mistakes(fake_fleet):
    build(fake_fleet, 1, east=4)
    with pytest.raises(ValueError, match="a member already"):
        fake_fleet.add_member("east")
    fake_fleet.hub.apply(cluster("west"))
    with pytest.raises(ValueError, match="a Cluster 'west' already"):
        fake_fleet.add_member("west")
    with pytest.raises(LookupError, match="no member 'west'"):
        fake_fleet.remove_member("west")
    with pytest.raises(ValueError, match="no strategy 'even'"):
        fake_fleet.propagate("web", "even")
    with pytest.raises(LookupError, match="Deployment default/db not found"):
        fake_fleet.propagate("db")


@settings(max_examples=25)
@given(
    nodes=st.lists(st.integers(0, 3), min_size=1, max_size=4),
    replicas=st.integers(1, 10),
    strategy=st.sampled_from(["dynamic", "aggregated"]),
    down=st.lists(st.sets(st.integers(0, 3)), max_size=2),
)
@pytest.mark.slow
def test_sweeps_reach_a_fixed_point_with_no_stuck_pod(nodes, replicas, strategy, down):
    """A member runs one replica on each node, which no estimate knows."""
    with FakeFleet(frozen_clock=True) as fleet:
        for i, count in enumerate(nodes):
            fleet.add_member(f"m{i}").add_nodes(count, cpu=16)
        fleet.hub.apply(one_to_a_node(replicas))
        fleet.propagate("web", strategy)
        for outage in (*down, *[()] * len(nodes)):
            for i in range(len(nodes)):
                fleet.estimators[f"m{i}"].is_down = i in outage
            fleet.clock.advance("301s")
            ready = Counter(running(fleet))
            fleet.deschedule()
            assert Counter(fleet.replicas("web")) >= ready
            assert sum(fleet.replicas("web").values()) <= replicas
        fleet.clock.advance("301s")
        settled = fleet.binding("web")
        fleet.deschedule()
        assert fleet.binding("web") == settled
        assert fleet.replicas("web") == running(fleet)
        assert (condition(fleet)[0] == "True") == (sum(running(fleet).values()) == replicas)


def test_a_fleet_closes_while_its_members_are_busy():
    with FakeFleet() as fleet:
        build(fleet, 300, east=1000)
        fleet.propagate("web", "duplicated")
        fleet.members["east"].wait_for("deploy", "web")
    with pytest.raises(RuntimeError, match="closed"):
        fleet.replicas("web")
