"""The checks on their own, with cases from the documented rules. None is an answer that the rules leave open."""

from dataclasses import replace

import pytest

from conformance.invariants.addresses import ADDRESS, NETWORK
from conformance.invariants.fit import extender_answer
from conformance.invariants.objects import HOSTNAME, View
from conformance.invariants.placements import Placements
from conformance.invariants.sweeps import PLACEMENT, Sweep, sweep_violations
from fakecluster import builders


def stored(manifest):
    return manifest | {"metadata": manifest["metadata"] | {"uid": manifest["metadata"]["name"]}}


def pod(name, network="", address="", sizes=(), **spec):
    wish = {key: value for key, value in ((NETWORK, network), (ADDRESS, address)) if value}
    templates = [{"volumeClaimTemplate": {"spec": builders.claim(size=size)["spec"]}} for size in sizes]
    volumes = [{"name": f"v{number}", "ephemeral": each} for number, each in enumerate(templates)]
    return stored(builders.pod(name, None, wish, volumes=volumes, **spec))


def network(name, first, last, **spec):
    return builders.network(name, startIP=f"192.0.2.{first}", endIP=f"192.0.2.{last}", **spec)


def volume(size):
    here = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["a"]}]}
    spec = {"capacity": {"storage": size}, "storageClassName": "csi-yunion", "claimRef": {"name": "gone"}}
    return {"metadata": {"name": size}, "spec": spec | {"nodeAffinity": {"required": {"nodeSelectorTerms": [here]}}}}


def wired(*pods, a=("wide",), b=("narrow",)):
    hosts = [builders.host("a", networks=a), builders.host("b", networks=b)]
    return View(hosts=hosts, networks=[network("wide", 1, 2), network("narrow", 2, 2)], pods=list(pods))


def pooled(*sizes, volumes=()):
    storages = [{"name": f"p{number}", "capacity": size} for number, size in enumerate(sizes)]
    return View(hosts=[builders.host("a", storages=storages)], volumes=list(map(volume, volumes)))


HOLDER = pod("holder", "narrow", "192.0.2.2", nodeName="b")
CASES = {
    "a free address": (pod("p", "wide"), wired(), True, True),
    "another host's network": (pod("p", "narrow"), wired(), False, False),
    "the same range apart": (pod("p", "wide", "192.0.2.2"), wired(HOLDER), True, True),
    "an overlap on a third host": (pod("p", "", "192.0.2.2"), wired(HOLDER, b=("narrow", "wide")), False, None),
    "half a wish from each network": (pod("p", "narrow", "192.0.2.1"), wired(a=("wide", "narrow")), False, None),
    "an awaited last address": (pod("p", "narrow"), wired(pod("w", "narrow", "192.0.2.2"), a=["narrow"]), False, None),
    "an unnamed holder": (pod("p", "narrow"), wired(pod("h", "narrow", nodeName="b"), a=["narrow"]), False, None),
    "an unnamed holder of an overlap": (
        pod("p", "narrow"),
        wired(pod("h", "wide", nodeName="a"), a=("wide", "narrow")),
        None,
        None,
    ),
    "an exact fit": (pod("p", sizes=["60Gi"]), pooled("60Gi"), False, None),
    "one claim in each pool": (pod("p", sizes=["50Gi", "50Gi"]), pooled("60Gi", "60Gi"), True, None),
    "a claim over two pools": (pod("p", sizes=["100Gi"]), pooled("60Gi", "60Gi"), False, None),
    "volumes that may be rearranged": (
        pod("p", sizes=["5Gi"]),
        pooled("6Gi", "6Gi", volumes=["2Gi", "4Gi"]),
        True,
        None,
    ),
    "volumes that fit in no way": (pod("p", sizes=["1Gi"]), pooled("6Gi", "6Gi", volumes=["7Gi"]), None, None),
}


@pytest.mark.parametrize(("asker", "view", "hardened", "core"), CASES.values(), ids=CASES)
def test_whether_a_pod_fits(asker, view, hardened, core):
    assert [extender_answer(asker, "a", view, is_core).fits for is_core in (False, True)] == [hardened, core]


@pytest.mark.parametrize(
    ("binds", "at_once", "broken"),
    [(True, True, {"unique-addresses"}), (False, True, set()), (False, False, {"unique-addresses"})],
)
def test_an_extender_that_only_filters_is_not_blamed_for_a_burst(binds, at_once, broken):
    twins = [pod(name, "wide", "192.0.2.1", nodeName="a") for name in ("first", "second")]
    placements = Placements(binds, is_core=False)
    placements.end(wired() if at_once else wired(twins[0]))
    assert {each.invariant for each in placements.lasting_violations(wired(*twins))} == broken


def test_a_pod_may_have_been_placed_just_before_its_host_was_rewired():
    placed, placements = pod("p", "wide", "192.0.2.1", nodeName="a"), Placements(binds=True, is_core=False)
    placements.end(wired())
    placements.begin([builders.host("a")], is_disturbed=False)
    assert not list(placements.lasting_violations(wired(placed, a=())))
    placements.end(wired(a=()))
    assert [each.invariant for each in placements.lasting_violations(wired(placed, a=()))] == ["wishes-met"]


@pytest.mark.parametrize(("second", "broken"), [("5Gi", ["no-stranded-pod"]), ("3Gi", [])])
def test_a_pod_is_stranded_if_its_other_volume_cannot_follow_the_first(second, broken):
    first = stored(builders.claim("first", "6Gi", volumeName="6Gi"))
    claims = [first, stored(builders.claim("second", second))]
    waiting = stored(builders.pod("p", claims=["first", "second"], schedulerName="default-scheduler"))
    now = replace(pooled("10Gi", volumes=["6Gi"]), claims=claims, pods=[waiting])
    assert [each.invariant for each in Placements(binds=True, is_core=False).lasting_violations(now)] == broken


def binding(replicas, preference="Aggregated", **labels):
    placement = (
        f'{{"replicaScheduling": {{"replicaSchedulingType": "Divided", "replicaDivisionPreference": "{preference}"}}}}'
    )
    spec = {"resource": {"kind": "Deployment", "name": "web"}, "clusters": [{"name": "east", "replicas": replicas}]}
    return {"metadata": {"name": "web", "annotations": {PLACEMENT: placement}, "labels": labels}, "spec": spec}


def member():
    """Two pods run, and one has been stuck since 1970."""
    stuck = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    status = {"conditions": [stuck | {"lastTransitionTime": "1970-01-01T00:00:00Z"}]}
    of_set = {"ownerReferences": [{"uid": "set"}]}
    pods = [builders.pod(name, metadata=of_set, nodeName="n") for name in "ab"]
    replica_set = {
        "metadata": {"uid": "set", "ownerReferences": [{"uid": "web"}]},
        "spec": builders.deployment()["spec"],
    }
    return View(
        nodes=[builders.node("n")],
        pods=[*pods, builders.pod("c", metadata=of_set) | {"status": status}],
        deployments=[stored(builders.deployment())],
        replica_sets=[replica_set],
    )


SWEEPS = {
    "the stuck replica is taken": (binding(3), binding(2), False, []),
    "a running one too": (binding(3), binding(1), False, ["running-replicas-stay"]),
    "it is taken twice": (binding(2), binding(1), False, ["running-replicas-stay"]),
    "none is taken": (binding(3), binding(3), False, ["stuck-replicas-go"]),
    "it has outlasted a sweep": (binding(3), binding(2), True, []),
    "a second sweep takes more": (binding(2), binding(1), True, ["running-replicas-stay", "sweeps-rest"]),
    "a second sweep gives it back": (binding(2), binding(3), True, ["sweeps-rest"]),
    "static weights": (binding(3, "Weighted"), binding(2, "Weighted"), False, ["only-counts-change"]),
    "a label is lost": (binding(3, team="a"), binding(2), False, ["only-counts-change"]),
}


@pytest.mark.parametrize(("before", "after", "is_repeat", "broken"), SWEEPS.values(), ids=SWEEPS)
def test_a_sweep(before, after, is_repeat, broken):
    sweep = Sweep([before], [after], {"east": member()}, (1000, 1001), (), is_repeat)
    assert [each.invariant for each in sweep_violations(sweep)] == broken
