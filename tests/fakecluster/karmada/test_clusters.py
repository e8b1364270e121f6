"""The Clusters of a hub: their status, their taints, failover, and leaving."""

import pytest

from fakecluster import FakeFleet, builders
from schedcore.descheduler.naming import Naming
from schedcore.model.objects import has_condition
from tests.support.fleets import AGGREGATED, CPU, build, cluster, policy, put, running
from tests.support.objects import deployment

pytestmark = pytest.mark.fake_cluster(frozen_clock=True)

EVICT = {"key": "maintenance", "effect": "NoExecute"}
GATHERED = {"replicaScheduling": AGGREGATED}


@pytest.fixture
def fleet(fake_fleet):
    build(fake_fleet, 4, east=8, west=6)
    return fake_fleet


def tasks(fleet):
    return [task["fromCluster"] for task in fleet.binding("web")["spec"].get("gracefulEvictionTasks", ())]


def test_a_cluster_has_what_karmadas_scheduler_needs(fleet):
    east = fleet.members["east"]
    east.apply([builders.pod("placed", requests={"cpu": "1500m"}), builders.pod("waiting", requests={"cpu": "9"})])
    stored = fleet.hub.get("Cluster", "east")
    assert has_condition(stored, "Ready")
    assert (stored["spec"], stored["metadata"]["generation"]) == ({"syncMode": "Push"}, 2)
    kinds = {each["groupVersion"]: each["resources"] for each in stored["status"]["apiEnablements"]}
    assert {"name": "deployments", "kind": "Deployment"} in kinds["apps/v1"]
    summary = stored["status"]["resourceSummary"]
    assert {"cpu": "8", "memory": "8Gi", "pods": "110"}.items() <= summary.pop("allocatable").items()
    assert summary == {"allocated": {"cpu": "1500m", "pods": "1"}, "allocating": {"cpu": "9", "pods": "1"}}
    east.delete("node", "node-1")
    fleet.clock.advance("2m")
    assert fleet.hub.get("Cluster", "east")["status"]["resourceSummary"].keys() == {"allocating"}


def test_each_estimator_has_a_service_for_as_long_as_its_member_stays(fleet):
    naming = Naming()
    service = fleet.hub.get("Service", naming.service("east").name, naming.namespace)
    assert naming.addresses("east", service) == [fleet.estimators["east"].address]
    fleet.remove_member("east")
    assert len(fleet.hub.list("Service", naming.namespace)) == 1


@pytest.mark.parametrize("is_reassigned", [True, False])
def test_a_leaving_cluster_waits_a_minute_for_a_scheduler_of_your_own(is_reassigned):
    with FakeFleet(frozen_clock=True, hub_scheduler=False) as fleet:
        build(fleet, 4, east=8, west=8)
        put(fleet, policy())
        assert fleet.replicas("web") == {}
        fleet.hub.patch("rb", "web-deployment", {"spec": {"clusters": [{"name": "east", "replicas": 4}]}})
        fleet.remove_member("east")
        fleet.clock.advance("59s")
        assert "deletionTimestamp" in fleet.hub.get("Cluster", "east")["metadata"]
        if is_reassigned:
            fleet.hub.patch("rb", "web-deployment", {"spec": {"clusters": [{"name": "west", "replicas": 4}]}})
        fleet.clock.advance("0s" if is_reassigned else "1s")
        assert len(fleet.hub.list("Cluster")) == 1
        assert fleet.hub.get("deploy", "web")["status"].get("readyReplicas", 0) == 4 * is_reassigned


@pytest.mark.parametrize(("tolerations", "shares"), [([], {"west": 4}), ([{"operator": "Exists"}], {"east": 4})])
def test_a_taint_keeps_new_workloads_away(fleet, tolerations, shares):
    put(fleet, cluster("east", taints=[EVICT | {"effect": "NoSchedule"}]))
    put(fleet, policy(placement=GATHERED | {"clusterTolerations": tolerations}))
    put(fleet, cluster("west", taints=[EVICT | {"effect": "NoSchedule"}]))
    assert running(fleet) == shares


@pytest.mark.parametrize("placement", [GATHERED, {}], ids=["aggregated", "duplicated"])
def test_a_no_execute_taint_evicts_when_its_toleration_runs_out(fleet, placement):
    put(fleet, policy(placement=placement | {"clusterTolerations": [EVICT | {"tolerationSeconds": 300}]}))
    put(fleet, cluster("east", taints=[EVICT]))
    fleet.clock.advance("299s")
    assert running(fleet)["east"] == 4
    fleet.clock.advance("1s")
    assert (fleet.replicas("web"), tasks(fleet)) == ({"west": 4}, [])
    fleet.clock.advance("1m")
    assert running(fleet) == {"west": 4}


@pytest.mark.parametrize(("mode", "meanwhile"), [("Gracefully", {"east": 4}), ("Directly", {})])
def test_an_evicted_copy_waits_ten_minutes_for_a_place_elsewhere(fleet, mode, meanwhile):
    put(fleet, policy(placement=GATHERED, failover={"cluster": {"purgeMode": mode}}))
    put(fleet, cluster("west", taints=[EVICT]), cluster("east", taints=[EVICT]))
    fleet.clock.advance("599s")
    assert (running(fleet), tasks(fleet)) == (meanwhile, ["east"])
    fleet.clock.advance("1m")
    assert (running(fleet), tasks(fleet)) == ({}, [])


def taint_policy():
    down, up = ([{"conditionType": "Ready", "operator": each, "statusValues": ["True"]}] for each in ("NotIn", "In"))
    spec = {"addOnConditions": down, "removeOnConditions": up, "taints": [EVICT]}
    return builders.manifest("policy.karmada.io/v1alpha1", "ClusterTaintPolicy", "down", spec=spec)


def test_a_member_that_is_down_loses_its_replicas_only_under_a_taint_policy(fleet):
    put(fleet, policy(placement=GATHERED))
    fleet.member_down("east")
    fleet.clock.advance("1h")
    assert [taint["key"] for taint in fleet.hub.get("Cluster", "east")["spec"]["taints"]] == [
        "cluster.karmada.io/not-ready"
    ]
    assert fleet.replicas("web") == {"east": 4}
    put(fleet, taint_policy())
    assert (fleet.replicas("web"), running(fleet)) == ({"west": 4}, {"east": 4, "west": 4})
    assert fleet.hub.get("deploy", "web")["status"]["readyReplicas"] == 4
    fleet.member_up("east")
    fleet.clock.advance("1m")
    assert (running(fleet), fleet.hub.get("Cluster", "east")["spec"]) == ({"west": 4}, {"syncMode": "Push"})


def test_purging_directly_starts_nothing_while_the_old_copy_may_still_run(fleet):
    put(fleet, policy(placement=GATHERED, failover={"cluster": {"purgeMode": "Directly"}}), taint_policy())
    fleet.member_down("east")
    fleet.clock.advance("5m")
    assert running(fleet) == {"east": 4}
    fleet.member_up("east")
    fleet.clock.advance("1m")
    assert running(fleet) == {"west": 4}


@pytest.mark.parametrize(("mode", "left"), [("Gracefully", 0), ("Never", 1)])
def test_an_application_that_stays_unhealthy_fails_over(fleet, mode, left):
    east = fleet.members["east"]
    rule = {"decisionConditions": {"tolerationSeconds": 60}, "purgeMode": mode}
    put(
        fleet,
        deployment(replicas=4, requests=CPU),
        policy(placement=GATHERED, propagateDeps=True, failover={"application": rule}),
    )
    east.patch("node", "node-1", {"spec": {"taints": [EVICT]}})
    fleet.clock.advance("59s")
    assert fleet.replicas("web") == {"east": 4}
    fleet.clock.advance("1h")
    assert (running(fleet), len(east.list("deploy"))) == ({"west": 4}, left)


def test_a_member_can_leave_while_it_is_being_evicted_from(fleet):
    put(fleet, policy(placement=GATHERED))
    put(fleet, cluster("west", taints=[EVICT]), cluster("east", taints=[EVICT]))
    fleet.hub.delete("Cluster", "east")
    fleet.settle(timeout=20)
    assert (tasks(fleet), fleet.binding("web")["status"]["aggregatedStatus"]) == (["east"], [])


def test_an_eviction_ends_when_there_are_no_replicas_left_to_place(fleet):
    put(fleet, policy(placement=GATHERED))
    put(fleet, cluster("west", taints=[EVICT]), cluster("east", taints=[EVICT]))
    put(fleet, deployment(replicas=0, requests=CPU))
    assert (tasks(fleet), fleet.members["east"].list("deploy")) == ([], [])
