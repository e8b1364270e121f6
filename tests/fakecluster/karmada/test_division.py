"""How the hub divides replicas. The figures of the tables are those that karmada-scheduler 1.19 gave."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fakecluster import builders
from fakecluster.karmada.division import Shortfall, scale_up, split
from tests.support.fleets import AGGREGATED, CPU, DYNAMIC, build, cluster, condition, only, policy, put, running
from tests.support.objects import deployment


def test_the_split_of_karmada_1_16():
    assert split(3, {"a": 6, "b": 4, "c": 3}) == {"a": 1, "b": 1, "c": 1}


@pytest.mark.parametrize(("uid", "winner"), [("a", "east"), ("b", "west")])
def test_the_uid_breaks_a_tie(uid, winner):
    """FNV-1a gives e40c292c for a, and e70c2de5 for b."""
    assert split(1, {"east": 1, "west": 1}, uid) == {winner: 1}


@given(st.integers(0, 60), st.dictionaries(st.sampled_from("abcde"), st.integers(1, 30), min_size=1))
def test_a_split_equals_dealing_one_replica_at_a_time(count, weights):
    dealt = Counter()
    for _ in range(count):
        dealt[min(weights, key=lambda name: (-Fraction(weights[name], 2 * dealt[name] + 1), dealt[name], name))] += 1
    assert split(count, weights) == dealt


def test_aggregation_prefers_the_clusters_in_use():
    assert scale_up({"small": 1}, 2, {"small": 2, "large": 9}, True, "") == {"small": 3}
    with pytest.raises(Shortfall, match="replicas 11 are not enough"):
        scale_up({}, 12, {"small": 2, "large": 9}, True, "")


@pytest.mark.parametrize(
    ("first", "before", "total", "after"),
    [
        ({"a": 9, "b": 4}, 13, 7, {"a": 7}),
        ({"a": 10, "b": 5, "c": 5}, 20, 3, {"a": 3}),
        ({"a": 10, "b": 5, "c": 5}, 20, 13, {"a": 9, "b": 4}),
        ("duplicated", 10, 10, {"a": 10}),
    ],
)
def test_an_aggregated_scale_down_keeps_the_fewest_members(fake_fleet, first, before, total, after):
    build(fake_fleet, before, a=16, b=16, c=16, d=16)
    fake_fleet.propagate("web", first)
    fake_fleet.propagate("web", "aggregated")
    put(fake_fleet, deployment(replicas=total, requests=CPU))
    assert fake_fleet.replicas("web") == running(fake_fleet) == after


def needing(name="app", limits=None, restart=None, **requests):
    resources = {"requests": requests, "limits": limits or {}}
    return builders.container(name, resources=resources) | ({"restartPolicy": restart} if restart else {})


@pytest.mark.parametrize(
    ("spec", "request_"),
    [
        ({"containers": [needing(limits={"cpu": "2", "memory": "1Gi"})]}, {"cpu": "2", "memory": "1Gi"}),
        ({"containers": [needing(limits={"cpu": "2"}, cpu="500m"), needing("b", {"cpu": "1"})]}, {"cpu": "1500m"}),
        ({"containers": [needing(limits={"cpu": "2"}, cpu="0", memory="1Mi")]}, {"memory": "1Mi"}),
        ({"containers": [needing(cpu="1")], "initContainers": [needing("init", {"cpu": "3"})]}, {"cpu": "3"}),
        ({"containers": [needing(cpu="1")], "initContainers": [needing("s", restart="Always", cpu="2")]}, {"cpu": "2"}),
        ({"containers": [needing(cpu="1")], "overhead": {"cpu": "250m"}}, {"cpu": "1250m"}),
    ],
)
def test_a_bindings_requirements(fake_fleet, spec, request_):
    web = deployment()
    web["spec"]["template"]["spec"] |= spec
    put(fake_fleet, web, policy())
    assert fake_fleet.binding("web")["spec"]["replicaRequirements"] == {
        "resourceRequest": request_,
        "namespace": "default",
    }


def test_a_member_whose_quota_is_spent_gets_replicas_once_it_is_raised(fake_fleet):
    build(fake_fleet, 4, east=8)
    east = fake_fleet.members["east"]
    east.apply(builders.manifest("v1", "ResourceQuota", "cpu", spec={"hard": {"requests.cpu": "3"}}))
    put(fake_fleet, policy(placement={"replicaScheduling": DYNAMIC}))
    assert "available replicas 3 are not enough" in condition(fake_fleet)[1]
    east.apply(builders.manifest("v1", "ResourceQuota", "cpu", spec={"hard": {"requests.cpu": "4"}}))
    fake_fleet.settle()
    assert running(fake_fleet) == {"east": 4}


def test_pods_that_wait_in_a_member_use_up_its_room(fake_fleet):
    build(fake_fleet, 4, east=8, west=8)
    fake_fleet.members["east"].apply(builders.deployment("large", 1, {"cpu": "9"}))
    put(fake_fleet, policy(placement={"replicaScheduling": DYNAMIC}))
    assert fake_fleet.replicas("web") == {"west": 4}


def test_a_placement_that_cannot_be_met_leaves_the_replicas_where_they_are(fake_fleet):
    build(fake_fleet, 4, east=8, west=1)
    put(fake_fleet, policy(placement={"replicaScheduling": AGGREGATED}))
    put(fake_fleet, policy(placement={"replicaScheduling": AGGREGATED, **only("west")}))
    assert (running(fake_fleet), condition(fake_fleet)[0]) == ({"east": 4}, "False")
    put(fake_fleet, policy(placement=only("north")))
    assert (running(fake_fleet), condition(fake_fleet)[1]) == (
        {},
        "0/2 clusters are available: 2 cluster(s) did not match the placement cluster affinity constraint.",
    )


@pytest.mark.parametrize(("scheduling", "shares"), [({}, {"a": 3, "b": 3}), (DYNAMIC, {"a": 2, "b": 4})])
def test_a_new_member_gets_divided_replicas_only_when_rescheduling_is_asked_for(fake_fleet, scheduling, shares):
    build(fake_fleet, 6, a=8)
    put(fake_fleet, policy(placement={"replicaScheduling": scheduling}))
    fake_fleet.add_member("b").add_nodes(1, cpu=16)
    fake_fleet.settle()
    assert fake_fleet.replicas("web") == {"a": 6}
    fake_fleet.hub.patch("rb", "web-deployment", {"spec": {"rescheduleTriggeredAt": "2999-01-01T00:00:00Z"}})
    fake_fleet.settle()
    assert running(fake_fleet) == shares


def by(field, least, most):
    return {"spreadByField": field, "minGroups": least, "maxGroups": most}


def in_field(key, operator, *values):
    return {"fieldSelector": {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}}


PRIMARY, BACKUP = ({"affinityName": name, "clusterNames": [each]} for name, each in (("primary", "a"), ("backup", "b")))
PLACEMENTS = {
    "labels": ({"clusterAffinity": {"labelSelector": {"matchLabels": {"tier": "gold"}}}}, {"b": 6}),
    "exclude": ({"clusterAffinity": {"exclude": ["a", "b"]}}, {"c": 6}),
    "region": ({"clusterAffinity": in_field("region", "NotIn", "north")}, {"a": 6}),
    "zone": ({"clusterAffinity": in_field("zone", "In", "z2")}, {"c": 6}),
    "the next affinity": ({"clusterAffinities": [PRIMARY, BACKUP], "replicaScheduling": DYNAMIC}, {"b": 6}),
    "the largest two": ({"spreadConstraints": [by("cluster", 2, 2)]}, {"b": 6, "c": 6}),
    "two regions": ({"spreadConstraints": [by("cluster", 2, 2), by("region", 2, 2)]}, {"a": 6, "c": 6}),
    "too few": ({"spreadConstraints": [by("cluster", 4, 4)]}, {}),
}


@pytest.mark.parametrize(("placement", "shares"), PLACEMENTS.values(), ids=PLACEMENTS)
def test_placements(fake_fleet, placement, shares):
    build(fake_fleet, 6, a=4, b=8, c=12)
    a, b = cluster("a", region="south"), cluster("b", {"tier": "gold"}, region="north")
    put(fake_fleet, a, b, cluster("c", region="north", zones=["z1", "z2"]), policy(placement=placement))
    assert fake_fleet.replicas("web") == shares


@pytest.mark.fake_cluster(frozen_clock=True)
def test_replicas_that_wait_for_room_are_divided_once_a_new_node_is_ready(fake_fleet):
    build(fake_fleet, 2, east=1, west=1)
    west = fake_fleet.members["west"]
    west.apply(builders.pod("waiting", requests=CPU, nodeSelector={"no": "where"}))
    put(fake_fleet, policy(placement={"replicaScheduling": DYNAMIC}))
    west.add_nodes(1, cpu=8)
    assert fake_fleet.replicas("web") == {"west": 2}


@pytest.mark.fake_cluster(hub_scheduler=False)
def test_the_hubs_scheduler_can_be_left_out(fake_fleet):
    build(fake_fleet, 1, east=1)
    put(fake_fleet, policy())
    assert fake_fleet.replicas("web") == {}


def test_a_duplicated_scale_down_is_not_taken_for_a_deschedulers(fake_fleet):
    build(fake_fleet, 3, east=8, west=8)
    fake_fleet.propagate("web", "duplicated")
    put(fake_fleet, deployment(replicas=2, requests=CPU))
    fake_fleet.propagate("web", "dynamic")
    put(fake_fleet, deployment(replicas=6, requests=CPU))
    assert fake_fleet.replicas("web") == {"east": 3, "west": 3}
