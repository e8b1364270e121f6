"""Which policy an object falls to, and what a hub refuses."""

import pytest

from fakecluster import builders
from fakecluster.karmada.resources import NOT_MODELLED
from schedcore.errors import InputError
from tests.support.fleets import CPU, WEB, build, cluster, only, policy, put, running
from tests.support.objects import deployment

ANY = {"apiVersion": "apps/v1", "kind": "Deployment"}
LABELLED = ANY | {"labelSelector": {}}
WIDE = "ClusterPropagationPolicy"


@pytest.fixture
def fleet(fake_fleet):
    build(fake_fleet, 1, east=4, west=4)
    return fake_fleet


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"name": "a", "priority": 1}, {"name": "b", "selectors": [ANY], "priority": 2}),
        ({"name": "a", "selectors": [LABELLED]}, {"name": "b"}),
        ({"name": "a", "selectors": [ANY]}, {"name": "b", "selectors": [LABELLED]}),
        ({"name": "b"}, {"name": "a"}),
        ({"name": "a", "kind": WIDE, "priority": 9}, {"name": "b", "selectors": [ANY]}),
        ({"name": "a", "selectors": [WEB | {"namespace": "other"}], "kind": WIDE}, {"name": "b", "kind": WIDE}),
    ],
)
def test_which_policy_wins(fleet, loser, winner):
    put(fleet, policy(**loser, placement=only("east")), policy(**winner, placement=only("west")))
    assert running(fleet) == {"west": 1}


def test_a_policy_keeps_what_it_has_claimed_unless_another_preempts_it(fleet):
    put(fleet, policy("first", placement=only("east")))
    put(fleet, policy("second", placement=only("west"), priority=1))
    assert running(fleet) == {"east": 1}
    put(fleet, policy("second", priority=1, preemption="Always"))
    assert running(fleet) == {"west": 1}
    assert fleet.hub.get("deploy", "web")["metadata"]["annotations"]["propagationpolicy.karmada.io/name"] == "second"


def test_without_its_policy_a_workload_stays_as_it_is_until_another_claims_it(fleet):
    put(fleet, policy(placement=only("east")))
    fleet.hub.delete("pp", "web")
    fleet.settle()
    put(fleet, deployment(replicas=2, requests=CPU))
    assert running(fleet) == {"east": 1}
    put(fleet, policy("next", placement=only("west")))
    assert running(fleet) == {"west": 2}


def test_a_policy_takes_objects_that_come_later_or_are_made_again(fleet):
    put(fleet, policy(selectors=[ANY | {"labelSelector": {"matchLabels": {"go": "yes"}}}], placement=only("east")))
    assert running(fleet) == {}
    chosen = deployment(replicas=2)
    chosen["metadata"]["labels"] = {"go": "yes"}
    fleet.hub.delete("deploy", "web")
    put(fleet, chosen)
    assert running(fleet) == {"east": 2}
    fleet.hub.delete("deploy", "web")
    put(fleet, chosen)
    assert fleet.binding("web")["spec"]["resource"]["uid"] == fleet.hub.get("deploy", "web")["metadata"]["uid"]


def test_propagate_and_a_policy_leave_each_other_alone(fleet):
    fleet.propagate("web", clusters=["east"])
    put(fleet, policy(selectors=[ANY], placement=only("west")))
    assert running(fleet) == {"east": 1}
    put(fleet, builders.deployment("db"))
    with pytest.raises(ValueError, match="a policy has claimed the Deployment default/db"):
        fleet.propagate("db")


def test_a_binding_that_never_had_a_policy_follows_its_owner(fleet):
    fleet.propagate("web", clusters=["east"])
    fleet.hub.patch("rb", "web-deployment", {"metadata": {"labels": None}})
    put(fleet, deployment(replicas=2, requests=CPU))
    assert running(fleet) == {"east": 2}


TERM = {"affinityName": "a"}
REFUSED = {
    "`activationPreference` - at `spec`": policy(activationPreference="Lazy"),
    "`dependentOverrides`": policy(dependentOverrides=["a"]),
    "`schedulePriority`": policy(kind=WIDE, schedulePriority={}),
    "`statePreservation` - at `spec.failover.cluster`": policy(failover={"cluster": {"statePreservation": {}}}),
    "`workloadAffinity` - at `spec.placement`": policy(placement={"workloadAffinity": {}}),
    "`overflowAffinities`": policy(placement={"clusterAffinities": [TERM | {"overflowAffinities": []}]}),
    "`spreadByLabel`": policy(placement={"spreadConstraints": [{"spreadByLabel": "a"}]}),
    "'zone' - at `spec.placement.spreadConstraints": policy(
        placement={"spreadConstraints": [{"spreadByField": "zone"}]}
    ),
    "cluster spread constraint must": policy(placement={"spreadConstraints": [{"spreadByField": "region"}]}),
    "cannot co-exist": policy(placement={"clusterAffinities": [TERM], "clusterAffinity": {}}),
    "unique name": policy(placement={"clusterAffinities": [TERM, TERM]}),
    "propagateDeps must be true": policy(failover={"application": {"decisionConditions": {}}}),
    "cannot be empty if preemption": policy(selectors=[ANY], preemption="Always"),
    "length >= 1 - at `spec.resourceSelectors`": policy(selectors=[]),
    "must be the namespace of the policy": policy(selectors=[WEB | {"namespace": "other"}]),
    "is Pod": policy(selectors=[{"apiVersion": "v1", "kind": "Pod"}]),
    "not a valid selector operator": policy(
        selectors=[ANY | {"labelSelector": {"matchExpressions": [{"key": "a", "operator": "Is"}]}}]
    ),
    "`spec.taints[0].effect`": cluster("east", taints=[{"key": "a", "effect": "Never"}]),
    "`taints`": builders.manifest("policy.karmada.io/v1alpha1", "ClusterTaintPolicy", "a", spec={}),
    **{f"does not model Karmada's {r.kind}": builders.manifest(r.api_version, r.kind, "a") for r in NOT_MODELLED},
}


@pytest.mark.parametrize(("text", "manifest"), REFUSED.items(), ids=REFUSED)
def test_what_the_hub_would_not_follow_is_refused_by_name(fake_fleet, text, manifest):
    with pytest.raises(InputError) as refusal:
        fake_fleet.hub.apply(manifest)
    assert text in str(refusal.value)
    assert fake_fleet.hub.list(manifest["kind"]) == []
