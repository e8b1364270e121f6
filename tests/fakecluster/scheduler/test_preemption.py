"""Preemption beside kube-scheduler's. Each node has two CPUs."""

import itertools

import pytest

from fakecluster.kubelet.annotations import PREFIX
from tests.support.extender import BY_NAMES, BY_NODES, IGNORABLE
from tests.support.objects import manifest, pod
from tests.support.rest import eventually
from tests.support.scheduling import (
    create,
    events_of,
    expect_message,
    extended,
    node_of,
    priority_class,
    with_two_nodes,
)

NO_CPU = "0/2 nodes are available: 2 Insufficient cpu."
SLOW_TO_GO = {"annotations": {f"{PREFIX}stop-after": "never"}}


@pytest.fixture
def cluster(kube):
    kube.create(*(priority_class(f"level-{level}", level) for level in (1, 2, 5, 9)))
    return with_two_nodes(kube)


def settle_in(kube, name, node, cpu, level, **metadata):
    """It goes through the scheduler, which therefore knows of it."""
    obj = pod(name, {"cpu": cpu}, metadata=metadata, nodeSelector={"zone": node}, priorityClassName=f"level-{level}")
    obj["spec"]["terminationGracePeriodSeconds"] = 3600
    obj = create(kube, obj)
    eventually(lambda: kube.get(obj)["status"]["phase"] == "Running")
    return obj


def urgent(name="urgent", level=5):
    return pod(name, {"cpu": 2}, priorityClassName=f"level-{level}")


def nominee(kube, obj):
    return kube.get(obj)["status"].get("nominatedNodeName")


def test_a_victim_is_told_and_its_node_is_kept_for_the_preemptor(cluster):
    victim = settle_in(cluster, "victim", "a", 1, level=1, **SLOW_TO_GO)
    settle_in(cluster, "equal", "b", 2, level=5)
    obj = create(cluster, urgent())
    assert eventually(lambda: nominee(cluster, obj)) == "a"
    assert NO_CPU in eventually(lambda: [event["message"] for event in events_of(cluster, obj, "FailedScheduling")])
    (event,) = eventually(lambda: events_of(cluster, victim, "Preempted"))
    assert (event["type"], event["message"]) == ("Normal", f"Preempted by pod {obj['metadata']['uid']} on node a")
    (told,) = (each for each in cluster.get(victim)["status"]["conditions"] if each["type"] == "DisruptionTarget")
    assert (told["status"], told["reason"], told["message"]) == (
        "True",
        "PreemptionByScheduler",
        "default-scheduler: preempting to accommodate a higher priority pod",
    )

    small = cluster.create(pod("small", {"cpu": 1}))
    eventually(lambda: NO_CPU in str(cluster.get(small)["status"]))
    cluster.delete(victim, gracePeriodSeconds=0)
    assert node_of(cluster, obj) == "a"
    assert "nodeName" not in cluster.get(small)["spec"]


def test_a_preemptor_waits_for_its_victims_and_takes_no_more(cluster):
    victims = [settle_in(cluster, name, "a", 1, level=1, **SLOW_TO_GO) for name in ("quick", "slow")]
    spared = settle_in(cluster, "spared", "b", 2, level=2)
    obj = create(cluster, urgent())
    eventually(lambda: nominee(cluster, obj) and all(events_of(cluster, each, "Preempted") for each in victims))
    cluster.delete(victims[0], gracePeriodSeconds=0)
    why = "no new claims to deallocate, preemption: not eligible due to a terminating pod on the nominated node."
    expect_message(cluster, obj, f"{NO_CPU} {why}")
    assert (nominee(cluster, obj), "deletionTimestamp" in cluster.get(spared)["metadata"]) == ("a", False)


def test_a_nominee_loses_its_node_to_a_more_urgent_pod(cluster):
    settle_in(cluster, "victim", "a", 2, level=1, **SLOW_TO_GO)
    settle_in(cluster, "untouchable", "b", 2, level=9)
    first = create(cluster, urgent("first"))
    eventually(lambda: nominee(cluster, first) == "a")
    second = create(cluster, urgent("second", level=9))
    eventually(lambda: (nominee(cluster, first), nominee(cluster, second)) == (None, "a"))


@pytest.mark.parametrize(
    ("on_a", "on_b"),
    [
        pytest.param([2], [1, 1], id="the lowest top priority"),
        pytest.param([2, 1], [2], id="the fewest victims"),
        pytest.param([2, 2], [2, 1], id="the lowest sum of priorities"),
    ],
)
def test_the_node_that_loses_least_is_chosen(cluster, on_a, on_b):
    for node, levels in (("a", on_a), ("b", on_b)):
        for index, level in enumerate(levels):
            settle_in(cluster, f"{node}-{index}", node, 1, level)
    assert node_of(cluster, create(cluster, urgent())) == "b"
    eventually(lambda: len(cluster.list(pod())) == len(on_a) + 1)


def test_a_budget_outweighs_priority(cluster, extender):
    guarded = settle_in(cluster, "guarded", "a", 2, level=1, labels={"app": "db"})
    settle_in(cluster, "unguarded", "b", 2, level=2)
    spec = {"selector": {"matchLabels": {"app": "db"}}, "minAvailable": 1}
    cluster.create(manifest("policy/v1", "PodDisruptionBudget", "db", spec=spec))
    extender.replies["preempt"] = {}
    attempts = itertools.count()

    def violations():
        """A real scheduler learns of the budget a moment later. What it proposes to the extender shows when."""
        probe = create(cluster, extended(BY_NAMES, f"probe-{next(attempts)}", {"cpu": 2}, priorityClassName="level-5"))
        why = "no new claims to deallocate, preemption: no candidate node for preemption"
        expect_message(cluster, probe, f"{NO_CPU} {why}")
        cluster.delete(probe)
        proposed = extender.requests["preempt"]["NodeNameToMetaVictims"]
        return {node: victims["NumPDBViolations"] for node, victims in proposed.items()}

    eventually(lambda: violations() == {"a": 1, "b": 0})
    assert node_of(cluster, create(cluster, urgent())) == "b"
    assert cluster.exists(guarded)
    assert node_of(cluster, create(cluster, urgent("with-no-other-choice"))) == "a"


@pytest.fixture
def lower_pods(cluster):
    return {node: settle_in(cluster, f"on-{node}", node, 2, level) for node, level in (("a", 1), ("b", 2))}


def by_uid(**uids):
    return {"NodeNameToMetaVictims": {node: {"Pods": [{"UID": uid} for uid in each]} for node, each in uids.items()}}


def test_an_extender_narrows_the_candidates(cluster, extender, lower_pods):
    extender.replies["preempt"] = by_uid(b=[lower_pods["b"]["metadata"]["uid"]])
    extender.replies["filter"] = lambda request: {"Nodes": request["Nodes"]}
    assert (
        node_of(cluster, create(cluster, extended(BY_NODES, requests={"cpu": 2}, priorityClassName="level-5"))) == "b"
    )
    request = extender.requests["preempt"]
    assert (list(request), request["NodeNameToMetaVictims"]) == (
        ["Pod", "NodeNameToVictims", "NodeNameToMetaVictims"],
        None,
    )
    assert [victim["metadata"]["name"] for victim in request["NodeNameToVictims"]["a"]["Pods"]] == ["on-a"]


def test_an_extender_fails_to_preempt(cluster, extender, lower_pods):
    stranger = "claims to preempt pod (UID: &{7}) on node: a, but the pod is not found on that node"
    for index, (reply, cause) in enumerate(
        [
            (500, f"failed preempt with extender at URL {extender.url}/preempt, code 500"),
            (by_uid(a=[]), 'expected at least one victim pod on node "a"'),
            (by_uid(a=["7"]), f"extender: {extender.url} {stranger}"),
            (by_uid(z=["7"]), 'nodeinfo not found for node name "z"'),
        ]
    ):
        extender.replies["preempt"] = reply
        obj = create(cluster, extended(BY_NAMES, f"web-{index}", {"cpu": 2}, priorityClassName="level-5"))
        expect_message(cluster, obj, f"{NO_CPU} preemption: {cause}")
        cluster.delete(obj)
    assert all(map(cluster.exists, lower_pods.values()))


def test_an_ignorable_extender_does_not_stop_preemption(cluster, extender, lower_pods):
    obj = create(cluster, extended(IGNORABLE, requests={"cpu": 2}, priorityClassName="level-5"))
    assert (node_of(cluster, obj), "preempt" in extender.requests) == ("a", True)


def test_no_pod_is_deleted_for_what_only_an_extender_refuses(cluster, extender):
    settle_in(cluster, "bystander", "a", 1, level=1)
    extender.replies["filter"] = {"FailedNodes": {"a": "no gpu", "b": "no gpu"}}
    obj = create(cluster, extended(BY_NODES, priorityClassName="level-5"))
    why = 'preemption: expected at least one victim pod on node "a"'
    expect_message(cluster, obj, f"0/2 nodes are available: 2 no gpu. {why}")
