"""How much room the estimator finds. The first table was observed beside Karmada's estimator, v1.19.0-rc.0."""

import random
from collections import Counter

import pytest

from fakecluster.builders import claim, container, host, network, storage_class
from schedcore.estimator import inventory
from schedcore.estimator.wire import Assumed, Component, Demand, SetDemand, Workload
from schedcore.inventory.settings import Settings
from schedcore.model import resources
from schedcore.predicates import network as network_rule
from schedcore.predicates import registry
from schedcore.predicates.verdict import chain
from tests.schedcore.members import estimator_of
from tests.support.objects import deployment, manifest, node, pod, state_of, volume

TWO = [node("a", cpu=4), node("b", cpu="2500m")]
ONE = TWO[:1]
WEB = Workload("", "Deployment", "default", "web")
OFFICE = {Settings.network_annotation: "office"}


def quota(hard, used=None, namespace="default", **spec):
    status = {"hard": hard, "used": used or {}}
    return manifest("v1", "ResourceQuota", "q", {"namespace": namespace}, spec={"hard": hard, **spec}, status=status)


def of_class(name):
    return {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": [name]}]}


def cpus(amount=1, **more):
    return {"resourceRequest": {"cpu": amount}, **more}


def demand(requirements, *assumed):
    """As it arrives over the wire."""
    return Demand.decode(Demand("east", requirements, assumed).encode())


def web(annotations=None, **spec):
    workload = deployment(requests={"cpu": 1})
    workload["spec"]["template"]["metadata"]["annotations"] = annotations or {}
    workload["spec"]["template"]["spec"] |= spec
    return workload


def own_volume(size, name="data", **spec):
    return {"name": name, "ephemeral": {"volumeClaimTemplate": {"spec": claim(size=size, **spec)["spec"]}}}


def room(*objects, requirements=None):
    return estimator_of(*objects).available_replicas(Demand("east", requirements or cpus(), workload=WEB))


HERE, HIGH = cpus(namespace="default"), cpus(namespace="default", priorityClassName="high")
SPENT = quota({"requests.cpu": "3"}, {"requests.cpu": "1"})
SIDECAR = container("proxy", {"cpu": 2}, restartPolicy="Always")
NOT_IN = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "disk", "operator": "NotIn"}]}]}
# The cluster, the demand, and the answers: Karmada's, Karmada's with AllAlpha, and ours.
OBSERVED = {
    "plain": (TWO, demand(cpus()), 6, 6, 6),
    "no request": (TWO, demand({}), 220, 220, 220),
    "a request of 0": (TWO, demand(cpus(0)), 220, 220, 220),
    "a negative request": (TWO, demand(cpus(-1)), 220, 220, 220),
    "a quota": ([*TWO, SPENT], demand(HERE), 6, 2, 2),
    "a quota for its class": ([*TWO, quota({"cpu": "1"}, scopeSelector=of_class("high"))], demand(HIGH), 6, 1, 1),
    "a quota for another class": ([*TWO, quota({"cpu": "1"}, scopeSelector=of_class("low"))], demand(HIGH), 6, 6, 6),
    "a quota on pods": ([*TWO, quota({"pods": "3"})], demand(HERE), 6, 6, 3),
    "a quota on limits": ([*TWO, quota({"limits.cpu": "3"})], demand(HERE), 6, 6, 3),
    "no namespace, and a quota elsewhere": ([*TWO, SPENT], demand(cpus()), 6, 2, 6),
    "assumed replicas": (TWO, demand(cpus(), Assumed("default", [Component(cpus(), 4)])), 6, 2, 2),
    "a sidecar": ([*ONE, pod(requests={"cpu": 1}, nodeName="a", initContainers=[SIDECAR])], demand(cpus()), 2, 2, 1),
    "pod-level requests": ([*ONE, pod(nodeName="a", resources={"requests": {"cpu": 3}})], demand(cpus()), 4, 4, 1),
    "a request for foo": (TWO, demand({"resourceRequest": {"foo": 1}}), 220, 220, 0),
    "a request for storage": (TWO, demand({"resourceRequest": {"storage": 1}}), 220, 220, 0),
    "a request for pods": ([node("a", pods=2)], demand({"resourceRequest": {"pods": 2}}), 2, 2, 2),
    "NotIn with no values": (TWO, demand(cpus(nodeClaim={"hardNodeAffinity": NOT_IN})), 0, 0, 0),
    # The cluster's name, and requirements whose node claim has an empty field 4.
    "empty affinity": (TWO, Demand.decode(b"\x0a\x04east\x12\x04\x0a\x02\x22\x00"), 220, 220, 220),
}


@pytest.mark.parametrize(("objects", "asked", "plain", "with_gates", "ours"), OBSERVED.values(), ids=OBSERVED)
def test_beside_karmadas_estimator(objects, asked, plain, with_gates, ours):
    assert estimator_of(*objects).available_replicas(asked) == ours <= plain


def test_sets_beside_karmadas_estimator():
    asked = SetDemand.decode(SetDemand("east", [Component(cpus(), 2)]).encode())
    assert estimator_of(*TWO).available_sets(asked) == 3


@pytest.mark.parametrize("name", ["count/deployments.apps", "count/replicasets.apps"])
def test_a_count_of_workloads_that_is_spent_stops_only_a_new_one(name):
    spent = quota({name: "1"}, {name: "1"})
    assert room(*TWO, spent) == 0
    assert room(*TWO, spent, web()) == room(*TWO, quota({name: "2"}, {name: "1"})) == 6


def limit_range(**item):
    spec = {"limits": [{"type": "Container", **item}]}
    return manifest("v1", "LimitRange", "usual", {"namespace": "default"}, spec=spec)


USUAL_CLASS = manifest("scheduling.k8s.io/v1", "PriorityClass", "usual", value=1, globalDefault=True)
ON_CLASS = "csi-yunion.storageclass.storage.k8s.io/requests.storage"


@pytest.mark.parametrize(
    ("objects", "count"),
    [
        ([quota({"requests.cpu": "3", "cpu": "2500m"})], 2),
        ([quota({"count/pods": "4"}, {"count/pods": "1"})], 3),
        ([quota({"requests.cpu": "1"}, {"requests.cpu": "2"})], 0),
        ([quota({"services": "0", "requests.example.com/gpu": "0"})], 6),
        ([quota({"pods": "1"}, namespace="other")], 6),
        ([quota({"pods": "1"}) | {"status": {}}], 1),
        ([quota({"pods": "1"}, scopes=["NotTerminating", "NotBestEffort"])], 1),
        ([quota({"pods": "1"}, scopes=["NotTerminating", "BestEffort"])], 6),
        ([quota({"pods": "1"}, scopeSelector=of_class("usual")), USUAL_CLASS], 1),
        pytest.param([quota({"requests.memory": "1Ti"})], 0, id="a pod that states no memory is refused"),
        ([quota({"requests.memory": "3Gi"}), limit_range(defaultRequest={"memory": "1Gi"})], 3),
        ([limit_range(defaultRequest={"memory": "4Gi"})], 4),
        ([quota({"limits.cpu": "6"}), web(), limit_range(default={"cpu": "3"})], 2),
        ([quota({"persistentvolumeclaims": "5"}), web(volumes=[own_volume("1Gi"), own_volume("1Gi", "logs")])], 2),
        ([quota({ON_CLASS: "5Gi"}), web(volumes=[own_volume("2Gi")])], 2),
        ([quota({ON_CLASS: "5Gi"}), web(volumes=[own_volume("2Gi", storage_class="remote")])], 6),
    ],
)
def test_what_admission_would_allow(objects, count):
    assert room(*TWO, *objects) == count


def wired(**networks):
    return [host(name, networks=each.split()) for name, each in networks.items()]


def addresses(name, first, last, **spec):
    return network(name, startIP=f"192.0.2.{first}", endIP=f"192.0.2.{last}", **spec)


SHARED = {"name": "shared", "persistentVolumeClaim": {"claimName": "data"}}
DISKS = [host("a", "11Gi"), host("b", "11Gi"), storage_class()]


@pytest.mark.parametrize(
    ("objects", "count"),
    [
        pytest.param([web(OFFICE, volumes=[own_volume("1Gi")])], 6, id="no inventory"),
        pytest.param([web(), host("a")], 6, id="a node that the inventory does not list"),
        pytest.param([web(OFFICE), *wired(a="office"), addresses("office", 1, 9)], 4, id="and a pod that needs it"),
        pytest.param([web(OFFICE, hostNetwork=True), *wired(b="office"), addresses("office", 1, 1)], 2, id="host's"),
        pytest.param(
            [web(OFFICE), *wired(a="x y", b="x"), addresses("x", 1, 2, id="office"), addresses("y", 3, 5, id="office")],
            5,
            id="two networks of one id",
        ),
        pytest.param(
            [web(OFFICE), *wired(a="x y"), addresses("x", 1, 2, id="office"), addresses("y", 1, 3, id="office")],
            3,
            id="networks that overlap",
        ),
        pytest.param(
            [web(OFFICE), *wired(a="x", b="y"), addresses("x", 1, 2, id="office"), addresses("y", 1, 2, id="office")],
            4,
            id="one range in two places",
        ),
        pytest.param([web(volumes=[own_volume("5Gi", storage_class="remote")]), *DISKS], 6, id="not local"),
        pytest.param([web(volumes=[own_volume("5Gi")]), *DISKS, volume(size="5Gi", on="a")], 4, id="unclaimed volume"),
        pytest.param([web(volumes=[SHARED, own_volume("1Gi")]), *DISKS, claim(size="8Gi")], 2, id="shared and own"),
        pytest.param([web(volumes=[SHARED]), *DISKS], 6, id="a claim that has yet to come"),
        pytest.param([web(volumes=[SHARED]), *DISKS, claim(size="5Gi")], 4, id="all follow a shared claim"),
        pytest.param([web(volumes=[SHARED]), *DISKS, claim(size="50Gi")], 0, id="which fits nowhere"),
        pytest.param([web(volumes=[SHARED]), *DISKS, claim(volumeName="disk"), volume(on="b")], 2, id="or is bound"),
    ],
)
def test_what_the_inventory_would_allow(objects, count):
    assert room(*TWO, *objects) == count


def test_the_callers_manifest_wins_over_the_members_copy():
    estimator = estimator_of(*TWO, web(), *wired(a="office"), addresses("office", 1, 1))
    assert estimator.available_replicas(Demand("east", cpus(), workload=WEB), web(OFFICE)) == 1


@pytest.mark.parametrize("seed", range(30))
def test_it_equals_what_the_extenders_rules_place_one_by_one(seed, monkeypatch):
    dice = random.Random(seed)
    objects = [
        storage_class(),
        *(addresses(f"n{n}", 10 * n + 1, 10 * n + dice.randint(1, 9), id="office") for n in (0, 1)),
    ]
    for name in "abc":
        pools = [{"name": f"p{n}", "capacity": f"{dice.randint(1, 12)}Gi"} for n in range(dice.randint(1, 2))]
        wiring = dice.choice([[], ["n0"], ["n0"], ["n1"]])
        objects += [node(name, cpu=dice.randint(1, 6)), host(name, networks=wiring, storages=pools)]
    size, state, placed = f"{dice.randint(1, 4)}Gi", state_of(*objects), 0
    for name in "abc":
        while True:
            replica = pod(f"web-{placed}", {"cpu": 1}, OFFICE, [f"data-{placed}"])
            state.observe(resources.CLAIMS, None, claim(f"data-{placed}", size))
            if not chain(registry.select(["resources", *registry.EXTENDER_DEFAULT]), replica, state)(
                state.node(name)
            ).fits:
                break
            address = network_rule.Wish(replica, state).pool_on(state.node(name)).lowest_free()
            replica["metadata"]["annotations"] = OFFICE | {Settings.ip_annotation: str(address)}
            replica["spec"]["nodeName"] = name
            marked = {"annotations": {"volume.kubernetes.io/selected-node": name}}
            state.observe(resources.CLAIMS, None, claim(f"data-{placed}", size, metadata=marked))
            state.observe(resources.PODS, None, replica)
            placed += 1
    assert room(*objects, web(OFFICE, volumes=[own_volume(size)])) == placed
    monkeypatch.setattr(inventory, "_MOST_SEARCHED", 0)
    assert room(*objects, web(OFFICE, volumes=[own_volume(size)])) <= placed


@pytest.mark.parametrize("seed", range(50))
def test_sets_equal_first_fit_one_replica_at_a_time(seed):
    dice = random.Random(seed)
    free = {name: Counter(cpu=dice.randint(1, 40), pods=dice.randint(1, 20)) for name in "abcd"}
    zones = {name: dice.choice("xy") for name in free}
    nodes = [node(name, **size, labels={"zone": zones[name]}) for name, size in free.items()]
    parts = [
        (dice.randint(0, 4), dice.randint(1, 3), dice.choice(["x", "y", "", ""])) for _ in range(dice.randint(2, 3))
    ]

    def place(cpu, zone):
        for name, left in free.items():
            if zone in ("", zones[name]) and left["cpu"] >= cpu and left["pods"]:
                left.subtract(cpu=cpu, pods=1)
                return True
        return False

    sets = 0
    while all(place(cpu, zone) for cpu, replicas, zone in parts for _ in range(replicas)):
        sets += 1
    components = [
        Component(cpus(cpu, nodeClaim={"nodeSelector": zone and {"zone": zone}}), n) for cpu, n, zone in parts
    ]
    assert estimator_of(*nodes).available_sets(SetDemand("east", components)) == sets


def test_huge_counts_cost_nothing_and_stay_in_range():
    estimator, most = estimator_of(node("a", pods=2**40)), 2**31 - 1
    assert estimator.available_replicas(demand({}, Assumed("", [Component({}, most)]))) == most
    assert estimator.available_sets(SetDemand("east", [Component({}, 1), Component({}, 1)])) == most
    assert estimator.available_sets(SetDemand("east", [])) == most
