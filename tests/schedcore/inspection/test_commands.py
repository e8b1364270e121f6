"""`schedcore explain` and `schedcore drain`, and the rules from Python."""

import json
import os
import subprocess

import pytest

import schedcore
from schedcore.errors import InputError
from schedcore.inventory import crds
from schedcore.predicates import registry
from tests.support.binaries import require_real
from tests.support.commands import ROOT, run
from tests.support.objects import NETWORK, deployment, host, network, node, pod
from tests.support.rest import eventually

DUMP = ROOT / "examples/dump.yaml"


def answer(*arguments, code=0, **options):
    result = run("schedcore", *arguments, "-o", "json", **options)
    assert result.returncode == code, result.stderr
    return json.loads(result.stdout)


def refusals(explanation):
    return {
        row["name"]: {rule: finding["reasons"] for rule, finding in row["rules"].items() if finding["reasons"]}
        for row in explanation["nodes"]
    }


def test_explain_goes_on_after_the_first_refusal():
    assert refusals(answer("explain", "default/db-0", "--from", DUMP)) == {
        "node-1": {},
        "node-2": {"resources": ["Insufficient cpu"], "network": ["Network is empty"]},
    }


def test_drain_says_why_a_pod_fits_nowhere_else():
    plan = answer("drain", "node-1", "--from", DUMP)
    assert plan["move"] == [{"pod": "default/db-0", "fits": False, "to": "", "reasons": {"Insufficient cpu": 1}}]
    assert plan["utilization"]["byResource"] == {"cpu": 2 / 4, "memory": 1 / 8}


def test_the_detailed_form_looks_the_owner_up():
    (blocker,) = answer("drain", "node-1", "--detailed", "--from", DUMP, code=1)["blockedBy"]
    assert (blocker["pod"], blocker["reason"]) == ("default/db-0", "ControllerNotFound")


@pytest.mark.parametrize("form", ["yaml", "json"])
@pytest.mark.slow
def test_a_dump_by_kubectl_reads_like_the_live_cluster(kube, tmp_path, form):
    kubectl = require_real()["kubectl"]
    kube.add_nodes(node("a", cpu=4))
    kube.create(deployment(replicas=2, requests={"cpu": "1"}))
    eventually(lambda: [each["status"]["phase"] for each in kube.list(pod())] == ["Running"] * 2)
    kube.add_nodes(node("b", cpu=1))
    listing = [kubectl, "--kubeconfig", kube.kubeconfig, "--cache-dir", tmp_path, "get", "nodes,pods,rs", "-Ao", form]
    (tmp_path / "dump").write_bytes(subprocess.check_output(listing))
    live = answer("drain", "a", "--detailed", "--kubeconfig", kube.kubeconfig)
    assert [move["to"] for move in live["move"]] == ["b", ""]
    assert answer("drain", "a", "--detailed", "--from", tmp_path / "dump") == live


def test_a_live_cluster_is_only_read(fake_cluster):
    fake_cluster.apply([crds.PATH, node("a"), host("a"), network(), pod(annotations={NETWORK: "net"})])
    fake_cluster.settle()
    explanation = answer("explain", "web", "--kubeconfig", fake_cluster.kubeconfig)
    assert refusals(explanation) == {"a": {"network": ["Network is empty"]}}
    assert {request.verb for request in fake_cluster.requests} == {"list"}


def test_a_failed_list_does_not_pass_for_a_missing_owner(fake_cluster):
    fake_cluster.apply(node("a"))
    fake_cluster.faults.fail(403, verb="list", resource="replicasets", times=None)
    result = run("schedcore", "drain", "a", "--detailed", "--kubeconfig", fake_cluster.kubeconfig)
    assert (result.returncode, "cannot list replicasets" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "change", "message"),
    [
        (["explain", "db"], ("", ""), "db-0"),
        (["drain", "node-3"], ("", ""), "node-3"),
        (["drain", "node-1"], ('cpu: "2"', "cpu: two"), "dump.yaml:34: Pod.spec.containers[0].resources.requests.cpu"),
        (["drain", "node-1"], ("nodeName: node-1", "nodeName: [a]"), "dump.yaml:33: Pod.spec.nodeName: expected text"),
        (["explain", "db-0"], ("items:", "items: ]"), "dump.yaml:4"),
        (["explain", "db-0", "--kubeconfig", "too"], ("", ""), "either --kubeconfig or --from"),
    ],
)
@pytest.mark.slow
def test_bad_input(tmp_path, arguments, change, message):
    (tmp_path / "dump.yaml").write_text(DUMP.read_text().replace(*change))
    result = run("schedcore", *arguments, "--from", "dump.yaml", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_users_text_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "dump").write_text(DUMP.read_text().replace("network: vlan-10", r'network: "\e[2J\nx"'))
    assert r"not match \x1b[2J\nx" in run("schedcore", "explain", "db-0", "--from", tmp_path / "dump").stdout


def with_disks(count):
    return pod(volumes=[{"name": f"v{i}", "awsElasticBlockStore": {"volumeID": f"vol-{i}"}} for i in range(count)])


@pytest.mark.parametrize(("instance", "limit"), [("m4.large", 39), ("m5.large", 25), ("t3.micro", 25)])
def test_the_limit_of_ebs_disks_depends_on_the_instance(instance, limit):
    nodes = [node("a", labels={"node.kubernetes.io/instance-type": instance})]
    verdicts = [schedcore.judge(with_disks(count), nodes, ["max-volume-count"])["a"] for count in (limit, limit + 1)]
    assert [verdict.reason for verdict in verdicts] == ["", "node(s) exceed max volume count"]


@pytest.mark.parametrize(("limit", "fits"), [("2", False), ("3", True), ("junk", True)])
def test_the_limit_from_the_environment(tmp_path, limit, fits):
    (tmp_path / "dump").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [node("a"), with_disks(3)]})
    )
    arguments = "explain", "web", "--predicates", "max-volume-count", "--from", tmp_path / "dump"
    assert answer(*arguments, env=os.environ | {"KUBE_MAX_PD_VOLS": limit})["nodes"][0]["fits"] == fits


def test_an_entry_point_that_cannot_be_loaded(tmp_path, monkeypatch):
    (tmp_path / "odd-1.dist-info").mkdir()
    (tmp_path / "odd-1.dist-info/METADATA").write_text("Name: odd\nVersion: 1\n")
    (tmp_path / "odd-1.dist-info/entry_points.txt").write_text("[schedcore.predicates]\nodd = no_such_module:prepare\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="'odd' cannot be loaded from no_such_module:prepare"):
        registry.select(["odd"])


def test_standard_input_and_a_folder(tmp_path):
    (tmp_path / "dump.yaml").write_text(DUMP.read_text())
    expected = answer("drain", "node-1", "--from", DUMP)
    assert answer("drain", "node-1", "--from", "-", input=DUMP.read_text()) == expected
    assert answer("drain", "node-1", "--from", tmp_path) == expected
