"""Drain plans in the cases that no scenario can set up, and beside the eviction API's own answers."""

import re
import subprocess

import msgspec
import pytest

from fakecluster import FakeCluster
from schedcore.drain.plan import plan_drain
from schedcore.drain.rules import Options
from schedcore.inspection import text
from schedcore.inspection.explain import usual_rules
from schedcore.snapshot import Snapshot
from tests.schedcore.inspection.clusters import REQUIRED, ZONE, budget, selecting, workload
from tests.support.binaries import require_real
from tests.support.objects import (
    IP,
    NETWORK,
    claim,
    deployment,
    host,
    manifest,
    namespace,
    network,
    node,
    pod,
    storage_class,
    volume,
)
from tests.support.rest import eventually, url
from tests.support.scheduling import create

WEB = selecting("web")
GOING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
NOW = 1767225600
"""The moment in `GOING`."""


def plan(*objects, **options):
    snapshot = Snapshot(objects)
    return plan_drain(snapshot, "a", list(usual_rules(snapshot).values()), Options(**options), NOW)


def replica(name, on="a", cpu=1, kind="ReplicaSet", metadata=None, status=None, **spec):
    app = name.partition("-")[0]
    owner = {"apiVersion": "batch/v1" if kind == "Job" else "apps/v1", "kind": kind, "name": app, "controller": True}
    metadata = {"labels": {"app": app}, "ownerReferences": [owner], **(metadata or {})}
    return pod(name, {"cpu": cpu}, metadata=metadata, nodeName=on, **spec) | {"status": status or {}}


def homes(*objects, **options):
    return {move.pod.removeprefix("default/"): move.to for move in plan(*objects, **options).move}


def blocked(*objects):
    return [each.pod.removeprefix("default/") for each in plan(*objects).blocked_by]


STATES = {
    "ready": ({}, "Running"),
    "unready": ({"fakecluster.dev/ready-after": "never"}, "Running"),
    "pending": ({"fakecluster.dev/start-after": "never"}, "Pending"),
    "finished": ({"fakecluster.dev/exit-after": "0s"}, "Succeeded"),
    "terminating": ({"fakecluster.dev/stop-after": "never"}, "Running"),
}
EVICTIONS = [
    # The state of the pod on the node, its ready neighbours, the budgets, and the answer to its eviction.
    ("ready", 1, [{"minAvailable": 1}], 201),
    ("ready", 1, [{"minAvailable": 2}], 429),
    ("ready", 1, [{"maxUnavailable": 1}], 429),  # Pods with no controller have no scale.
    ("ready", 1, [{"minAvailable": "1%"}], 429),
    ("ready", 1, [{}], 429),
    ("ready", 0, [{"minAvailable": 0}] * 2, 500),
    ("unready", 1, [{"minAvailable": 1}], 201),
    ("unready", 1, [{"minAvailable": 2}], 429),
    ("unready", 0, [{"minAvailable": 0}], 429),
    ("unready", 0, [{"minAvailable": 2, "unhealthyPodEvictionPolicy": "AlwaysAllow"}], 201),
    ("unready", 0, [{"minAvailable": 0, "unhealthyPodEvictionPolicy": "AlwaysAllow"}] * 2, 500),
    *((state, 0, [{"minAvailable": 1}] * 2, 201) for state in ("pending", "finished", "terminating")),
]


@pytest.mark.slow
def test_a_pod_blocks_if_the_eviction_api_refuses_it(kube):
    kube.add_nodes(node("a"), node("b"))
    kube.create(namespace("shop"))
    for number, (state, neighbours, specs, code) in enumerate(EVICTIONS):
        app, (annotations, phase) = f"app{number}", STATES[state]
        metadata = {"namespace": "shop", "labels": {"app": app}}
        members = [pod(app, None, annotations, metadata=metadata, nodeName="a", restartPolicy="Never")]
        members += [pod(f"{app}-other", metadata=metadata, nodeName="b")] * neighbours
        budgets = [budget(f"{app}-{i}", selecting(app), **spec) for i, spec in enumerate(specs)]
        for each in members:
            create(kube, each)
        eventually(lambda: kube.get(members[0])["status"]["phase"] == phase)  # noqa: B023 (it is called at once)
        if state == "terminating":
            kube.delete(members[0])
        counted = {"observedGeneration": 1, "currentHealthy": neighbours + (state == "ready")}
        for each in budgets:  # One after the other, because a change of a pod wakes only one of its budgets.
            each["metadata"]["namespace"] = "shop"
            create(kube, each)
            eventually(lambda: counted.items() <= kube.get(each)["status"].items())  # noqa: B023
        stored = [node("a"), node("b"), *map(kube.get, members)]
        answer = kube.call("POST", url(members[0], "eviction"), manifest("policy/v1", "Eviction", app), dryRun="All")
        plans = [plan(*stored, *each, force=True).drainable for each in (map(kube.get, budgets), budgets)]
        assert (answer.code, plans) == (code, [code == 201] * 2), EVICTIONS[number]


COUNTED = {"currentHealthy": 2, "desiredHealthy": 1, "disruptionsAllowed": 1, "expectedPods": 2}


@pytest.mark.parametrize(
    ("least", "generation", "status", "blocks"),
    [
        (1, 0, {}, False),
        ("51%", 0, {}, True),
        (1, 0, dict.fromkeys(COUNTED, 0), False),  # As `kubectl create --dry-run=client` prints it.
        (1, 0, {"disruptionsAllowed": 0}, True),
        (2, 2, COUNTED | {"observedGeneration": 1}, True),
        (1, 2, COUNTED | {"observedGeneration": 1, "disruptionsAllowed": 0}, False),
        (1, 1, COUNTED | {"observedGeneration": 1, "disruptionsAllowed": 0}, True),
        (
            "1%",
            1,
            {"disruptionsAllowed": 0, "conditions": [{"type": "DisruptionAllowed", "reason": "SyncFailed"}]},
            True,
        ),
    ],
)
def test_a_status_counts_only_if_it_is_of_the_present_spec(least, generation, status, blocks):
    guard = budget("web", WEB, minAvailable=least) | {"status": status}
    guard["metadata"]["generation"] = generation
    assert bool(blocked(node("a"), node("b"), replica("web-1"), replica("web-2", on="b"), guard)) is blocks


@pytest.mark.parametrize(
    ("kind", "replicas", "blocks"), [("ReplicaSet", 2, False), ("ReplicaSet", 3, True), ("Job", 2, True)]
)
def test_a_budget_counts_from_the_scale_of_the_owner(kind, replicas, blocks):
    members = replica("web-1", kind=kind), replica("web-2", on="b", kind=kind)
    owner = workload("web", replicas, "ReplicaSet")
    assert bool(blocked(node("a"), node("b"), *members, owner, budget("web", WEB, maxUnavailable=1))) is blocks


def test_a_pod_goes_where_the_scheduler_scores_highest():
    cluster = node("a"), node("b", cpu=1), node("c", cpu=3)
    assert homes(*cluster, replica("web-1"), replica("db-1", cpu=3)) == {"web-1": "c", "db-1": ""}


def test_a_pod_follows_its_company_whichever_is_listed_first():
    near = {"podAffinity": {REQUIRED: [{"labelSelector": selecting("db"), "topologyKey": "kubernetes.io/hostname"}]}}
    assert homes(node("a"), node("b"), replica("web-1", affinity=near), replica("db-1")) == {"web-1": "b", "db-1": "b"}


def test_company_counts_while_it_terminates():
    near = {"podAffinity": {REQUIRED: [{"labelSelector": selecting("db"), "topologyKey": ZONE}]}}
    cluster = node("a", labels={ZONE: "east"}), node("b", cpu=1, labels={ZONE: "east"})
    assert homes(*cluster, replica("web-1", affinity=near), replica("db-1", cpu=2)) == {"web-1": "b", "db-1": ""}


def test_pods_that_are_not_replaced_leave_the_room_to_those_that_are():
    bare, going = pod("bare", {"cpu": 1}, nodeName="a"), replica("old-1", metadata=GOING)
    result = plan(node("a"), node("b", cpu=1), bare, going, replica("web-1"), force=True)
    assert [(move.fits, move.to, move.replaced) for move in result.move] == [
        (False, "", False),
        (True, "", True),
        (True, "b", True),
    ]


def test_a_pod_that_terminates_elsewhere_makes_room():
    assert homes(node("a"), node("b", cpu=1), replica("web-1"), replica("old-1", "b", metadata=GOING)) == {"web-1": "b"}


def test_a_pod_that_tolerates_the_cordon_comes_back():
    result = plan(node("a"), node("b", cpu="1m"), replica("web-1", tolerations=[{"operator": "Exists"}]))
    move = {"pod": "default/web-1", "fits": False, "to": "", "reasons": {"Insufficient cpu": 1}, "returns": True}
    assert msgspec.to_builtins(result.move) == [move]
    assert next(text.of_plan(result)) == "a can be drained, but 1 of its pods would come back."


@pytest.mark.real
def test_the_pods_of_daemon_sets_move_if_kubectl_evicts_them(tmp_path):
    def daemon(name, api_version):
        references = [
            {"apiVersion": api_version, "kind": "DaemonSet", "name": "agent", "uid": name, "controller": True}
        ]
        logs = [{"name": "logs", "hostPath": {"path": "/var/log"}}]
        return pod(name, metadata={"ownerReferences": references}, nodeName="a", volumes=logs)

    agent = deployment("agent") | {"kind": "DaemonSet"}
    del agent["spec"]["replicas"]
    daemons = daemon("own", "apps/v1"), daemon("other", "apps.example.com/v1")
    with FakeCluster(controllers="none") as cluster:
        cluster.apply([node("a"), agent, *daemons])
        kubectl = require_real()["kubectl"], "--kubeconfig", cluster.kubeconfig, "--cache-dir", tmp_path
        flags = "--ignore-daemonsets", "--force", "--dry-run=client"
        drained = subprocess.run([*kubectl, "drain", "a", *flags], capture_output=True, text=True, check=True)
    result = plan(node("a"), node("b"), agent, *daemons, detailed=True)
    assert [move.pod for move in result.move] == re.findall(r"evicting pod (\S+)", drained.stdout) == ["default/other"]
    assert result.daemon_set_pods == ["default/own"]


def test_a_member_waits_for_the_one_before_it():
    members = replica("db-0", cpu=2, kind="StatefulSet"), replica("db-1", kind="StatefulSet")
    _, second = plan(node("a"), node("b", cpu=1), workload("db", 2, "StatefulSet"), *members).move
    assert second.waits_for == "default/db-0"


@pytest.mark.parametrize(("revision", "home"), [("new", "b"), ("old", "")])
def test_an_outdated_member_is_replaced_from_the_template(revision, home):
    owner = workload("db", 1, "StatefulSet", cpu=3) | {"status": {"updateRevision": "new"}}
    member = replica("db-0", kind="StatefulSet", metadata={"labels": {"controller-revision-hash": revision}})
    assert homes(node("a"), node("b", cpu=2), owner, member) == {"db-0": home}


@pytest.mark.parametrize(("wish", "home"), [({NETWORK: "lan"}, "b"), ({NETWORK: "lan", IP: "192.0.2.1"}, "")])
def test_a_replacement_asks_for_the_address_only_if_its_template_does(wish, home):
    networks = network("east", id="lan", cidr="192.0.2.0/24"), network("west", id="lan", cidr="198.51.100.0/24")
    cluster = node("a"), node("b"), host("a", networks=["east"]), host("b", networks=["west"]), *networks
    member = replica("web-1", metadata={"annotations": {NETWORK: "lan", IP: "192.0.2.1"}})
    assert homes(*cluster, workload("web", 1, "ReplicaSet", annotations=wish), member) == {"web-1": home}


@pytest.mark.parametrize("provisioner", ["example.com/local", "kubernetes.io/no-provisioner"])
def test_the_storage_that_one_pod_takes_is_gone_for_the_next(provisioner):
    static = [volume(size="6Gi", on="b")] if "no-" in provisioner else [host("a"), host("b", "10Gi")]
    members = [replica(f"web-{i}", claims=[f"data-{i}"]) for i in (1, 2)]
    claims = [claim(f"data-{i}", "6Gi") for i in (1, 2)]
    cluster = node("a"), node("b"), storage_class(provisioner=provisioner), *static
    assert homes(*cluster, *claims, *members) == {"web-1": "b", "web-2": ""}


def test_a_resource_claim_is_refused_by_name():
    (move,) = plan(node("a"), node("b"), replica("web-1", resourceClaims=[{"name": "gpu"}])).move
    assert move.reasons == {"schedcore cannot judge resource claims": 1}


def test_the_cordon_holds_whichever_rules_are_chosen():
    (move,) = plan_drain(Snapshot([node("a"), node("b"), replica("web-1")]), "a", [], Options(), NOW).move
    assert (move.to, move.returns) == ("b", False)


def test_a_pod_that_has_waited_longer_takes_the_room_first():
    refused = {
        "phase": "Pending",
        "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
    }
    cluster = node("a", cpu=1), node("b", cpu=1), replica("web-1"), replica("old-1", "b", metadata=GOING)
    assert homes(*cluster, replica("db-1", on="", status=refused)) == {"web-1": ""}
