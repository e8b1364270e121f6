"""The plan against a drain on the fake, and `explain --from` against `explain` after `--load`, on random clusters."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest

from fakecluster import FakeCluster
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.inspection import sources
from schedcore.inspection.explain import explain, usual_rules
from schedcore.kube.api import ApiError, path_of
from schedcore.model.objects import key_of
from schedcore.model.resources import PODS
from schedcore.snapshot import Snapshot
from tests.parity.scheduler.dice import Dice
from tests.schedcore.inspection import clusters
from tests.support.objects import manifest

pytestmark = pytest.mark.slow
SEEDS = range(40)
BLOCKS = ("more than one", "no ready pod")
FIELDS = ("fits", "preempts", "returns", "waits_for")
REFUSALS = ("Insufficient", "spread", "affinity rules", "Volume")


def listed(cluster):
    return cluster._request(lambda api: sources.listed(api, with_owners=True))


def plan_of(objects, node):
    snapshot = Snapshot(objects)
    return plan_drain(snapshot, node, list(usual_rules(snapshot).values()), Options(), now=0)


def app_of(name):
    return name.removeprefix("default/").partition("-")[0]


def evict_at_once(cluster, names):
    """Gives those that were refused. No controller runs in between, as kubectl sends its evictions together."""

    async def evict(api):
        refused = list(names)
        for name in names:
            with suppress(ApiError):
                await api.request(
                    "POST", path_of(PODS, "default", name, "eviction"), manifest("policy/v1", "Eviction", name)
                )
                refused.remove(name)
        return refused

    return cluster._request(evict)


def drain(cluster, node, shuffler):
    """The pods that stay, the nodes of the pods that are new afterwards, and the pods that were preempted."""
    before = {pod["metadata"]["uid"]: pod for pod in cluster.list("pods") if "nodeName" in pod["spec"]}
    left = [pod["metadata"]["name"] for pod in before.values() if pod["spec"]["nodeName"] == node]
    cluster.apply(manifest("v1", "Node", node, spec={"unschedulable": True}))
    cluster.settle()
    while True:
        shuffler(left)
        refused = evict_at_once(cluster, left)
        cluster.clock.advance("1m")  # Past the grace periods, and the scheduler's back-off.
        if refused == left:
            break
        left = refused
    after = {pod["metadata"]["uid"]: pod for pod in cluster.list("pods")}
    new, gone = [after[uid] for uid in after.keys() - before], [before[uid] for uid in before.keys() - after]
    preempted = Counter(app_of(pod["metadata"]["name"]) for pod in gone if pod["spec"]["nodeName"] != node)
    return left, Counter((app_of(pod["metadata"]["name"]), pod["spec"].get("nodeName")) for pod in new), preempted


def agrees(plan, node, left, new, preempted, waiting):
    """The same workloads block, or else each has as many replicas as foretold on other nodes and back on this one."""
    if left or plan.blocked_by:
        return Counter(map(app_of, left)) == Counter(app_of(blocker.pod) for blocker in plan.blocked_by)
    moved = Counter(app_of(move.pod) for move in plan.move if move.fits and not (move.returns or move.waits_for))
    returned = Counter(app_of(move.pod) for move in plan.move if move.returns)
    # A pod that waited before the drain, or was preempted by it, may be among the new ones too.
    others = waiting + preempted
    for app in {app_of(move.pod) for move in plan.move}:
        elsewhere = sum(count for (each, home), count in new.items() if each == app and home not in (None, node))
        if not (0 <= elsewhere - moved[app] <= others[app] and 0 <= new[app, node] - returned[app] <= others[app]):
            return False
    return True


def features(plan):
    for blocker in plan.blocked_by:
        yield next((each for each in BLOCKS if each in blocker.message), "spent budget")
    for move in plan.move:
        yield from (field for field in FIELDS if getattr(move, field))
        yield from (word for word in REFUSALS if word in str(move.reasons))


def test_a_plan_foretells_the_drain():
    """The order of evictions and ties between nodes are open, so the plan must be the outcome of one of a few runs."""
    seen, wrong = Counter(), []
    for seed in SEEDS:
        ground, workloads, budgets = clusters.with_workloads(Dice(seed))
        with FakeCluster(seed=seed, frozen_clock=True) as cluster:
            cluster.kubelet.pods().slow(stop="10s")
            for part in (ground, workloads, budgets):
                cluster.apply(part)
                cluster.clock.advance("1m")
            objects = listed(cluster)
            placed = [each for each in objects if each["kind"] == "Pod" and "nodeName" in each["spec"]]
            waiting = Counter({each["metadata"]["name"]: each["spec"]["replicas"] for each in workloads})
            waiting -= Counter(app_of(each["metadata"]["name"]) for each in placed)
            for node in sorted({each["spec"]["nodeName"] for each in placed})[:2]:
                plan = plan_of(objects, node)
                seen.update({"plans", *features(plan)})
                for attempt in range(8):
                    with cluster.fork() as fork:
                        outcome = drain(fork, node, random.Random(attempt).shuffle if attempt else list.sort)
                    if agrees(plan, node, *outcome, waiting):
                        seen["at the first run"] += not attempt
                        break
                else:
                    wrong.append((seed, node, plan.blocked_by, plan.move, outcome))
                # The budgets as a person writes them give the same plan as with the controller's status.
                unreported = [each for each in objects if each["kind"] != "PodDisruptionBudget"] + budgets
                assert plan_of(unreported, node) == plan, seed
    assert not wrong, "\n".join(map(str, wrong))
    assert seen["at the first run"] > 0.9 * seen["plans"]
    assert [case for case in (*BLOCKS, "spent budget", *FIELDS, *REFUSALS) if not seen[case]] == []


def explanations(objects):
    snapshot = Snapshot(objects)
    return {str(key_of(pod)): explain(snapshot, key_of(pod), usual_rules(snapshot)) for pod in snapshot.all(PODS)}


def test_manifests_explain_as_the_cluster_that_has_loaded_them(tmp_path):
    refusals = Counter()
    for seed in SEEDS:
        objects = clusters.with_bare_pods(Dice(seed))
        (path := tmp_path / "cluster.json").write_text(
            json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        )
        with FakeCluster(controllers="all,-scheduler", frozen_clock=True) as cluster:
            cluster.load(path)
            cluster.settle()
            live = explanations(listed(cluster))
        for name, written in explanations(sources.dumped([path])).items():
            assert written == live[name], (seed, name)
            for row in written.nodes:
                refusals.update(["none"] if row.fits else (rule for rule, found in row.rules.items() if found.reasons))
    rules = "none cordon taints node-affinity host-ports resources volume-binding topology-spread pod-affinity"
    assert [rule for rule in rules.split() if refusals[rule] < 5] == []
