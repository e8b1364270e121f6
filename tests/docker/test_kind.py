"""A part of each family on kind, what becomes of its clusters, and the extender deployed in one."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from conformance.scenario.selection import GOLDEN
from fakecluster import FakeCluster
from tests.support import waiting
from tests.support.commands import ROOT, run, running
from tests.support.objects import IP, NETWORK, node, pod
from tests.support.rest import eventually

pytestmark = pytest.mark.docker

KEPT = "kept"
SUBSET = (
    "extender-protocol/nodes-unaltered",
    "network-ip/by-name",
    "network-ip/victim-frees-its-address",
    "pvc-sizing/earlier-volumes-count",
    "pvc-sizing/full-host-keeps-its-pod",
    "replica-eviction/moves-to-free-addresses",
)


def tool(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clusters():
    return sorted(tool("kind", "get", "clusters").split())


def on_kind(*arguments, **options):
    return run("conformance", "run", "--target=kind", f"--kind-keep={KEPT}", *arguments, timeout=900, **options)


@pytest.fixture(scope="module")
def subset(tmp_path_factory):
    """The run's result. Its clusters are kept for the other tests."""
    folder = tmp_path_factory.mktemp("kind")
    try:
        yield on_kind(*SUBSET, "replica-eviction/failed-update", cwd=folder)
    finally:
        tool("kind", "delete", "clusters", KEPT, f"{KEPT}-2", f"{KEPT}-hub", "--kubeconfig", folder / "kubeconfig")


def kubectl_for(name, folder):
    tool("kind", "export", "kubeconfig", "--name", name, "--kubeconfig", folder / name)
    return lambda *arguments, **options: tool("kubectl", "--kubeconfig", folder / name, *arguments, **options)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_leaves_no_cluster(tmp_path, number):
    before, environment = clusters(), os.environ | {"TMPDIR": str(tmp_path)}
    with running("conformance", "run", "--target=kind", "pvc-sizing/no-claim", env=environment) as process:
        eventually(lambda: clusters() != before)
        process.send_signal(number)
        assert process.wait(timeout=120) == (130 if number == signal.SIGINT else -number)
    assert eventually(lambda: clusters() == before and not list(tmp_path.iterdir()))


def test_doctor_reads_the_version_in_the_image():
    assert run("conformance", "doctor", "--target=kind").stdout.startswith("kind: ready, with Kubernetes v1.34.3\n")


def test_a_part_of_each_family(subset):
    assert f"{len(SUBSET)} passed, 1 not applicable on kind" in subset.stdout, subset.stdout + subset.stderr
    assert subset.stdout.endswith(", with Kubernetes v1.34.3\n")
    assert "(needs faults, which kind lacks)" in subset.stdout
    assert clusters() == [KEPT, f"{KEPT}-2", f"{KEPT}-hub"]


def test_a_failure_on_a_kept_cluster_is_in_the_scenarios_terms_and_has_logs(subset, tmp_path):
    (tmp_path / "case.yaml").write_text(
        (GOLDEN / "network-ip/by-name.yaml").read_text().replace("node: node-b", "node: node-a")
    )
    extender = shlex.join([sys.executable, str(ROOT / "examples/extender/plain_extender.py"), "{kubeconfig}", "{port}"])
    result = on_kind("case.yaml", "--json=report.json", "--extender-command", extender, cwd=tmp_path)
    assert result.returncode == 1, result.stdout + result.stderr
    failure = json.loads((tmp_path / "report.json").read_text())["runs"][0]["results"][0]["failure"]
    assert failure["found"] == "it is on node-b"
    assert [(seat["node"], seat["pods"]) for seat in failure["seats"]] == [("node-a", {}), ("node-b", {"web": "ready"})]
    assert "default/web" in (tmp_path / failure["logs"] / f"main/{KEPT}-worker2/kubelet.log").read_text()


def test_the_fake_kubelet_shows_what_a_real_one_does(subset, tmp_path):
    """For pods that lack something, and again once some of it exists. Pods are bound, so that a kubelet alone acts."""
    worker, kubectl = f"{KEPT}-worker", kubectl_for(KEPT, tmp_path)

    def listed(kind):
        return json.loads(kubectl("get", kind, "--output=json"))["items"]

    def shown(list_all):
        pods, events = list_all("pods"), list_all("events")
        return {
            name: waiting.shown(each, events) for each in pods if (name := each["metadata"]["name"]) in waiting.SPECS
        }

    def same(fake):
        assert shown(listed) == shown(fake.list)
        return True

    with FakeCluster(frozen_clock=True) as fake:
        fake.apply(node(worker))
        for objects in ([*waiting.PRESENT, *waiting.pods_on(worker)], waiting.LATE):
            fake.apply(objects)
            kubectl("create", "--filename=-", input="\n".join(map(json.dumps, objects)))
            eventually(lambda: same(fake), 180)
        assert {fake.get("pod", name)["status"]["phase"] for name in waiting.CURED} == {"Running"}
        real = json.loads(kubectl("get", "node", worker, "--output=json"))
        ours, theirs = (
            {name for name, value in each["status"]["nodeInfo"].items() if value and name != "swap"}
            for each in (fake.get("node", worker), real)
        )
        assert ours == theirs
    kubectl("delete", "pods", *waiting.SPECS, "--wait=false")


def test_the_start_that_is_like_kinds(subset, tmp_path):
    kubectl = kubectl_for(KEPT, tmp_path)
    with FakeCluster(like_kind=True) as fake:
        for question in (
            ("auth", "whoami", "--output=jsonpath={.status.userInfo.username} {.status.userInfo.groups}"),
            ("get", "clusterrolebinding/kubeadm:cluster-admins", "--output=jsonpath={.roleRef} {.subjects}"),
        ):
            assert tool("kubectl", "--kubeconfig", fake.kubeconfig, *question) == kubectl(*question)


def test_a_cluster_that_is_not_ours_is_left_alone(subset, tmp_path):
    kubectl = kubectl_for(f"{KEPT}-hub", tmp_path)
    kubectl("delete", "configmap", "baseline", "--namespace=conformance-ballast")
    kubectl("create", "configmap", "precious")
    result = run("conformance", "run", "--target=kind", f"--kind-keep={KEPT}-hub", "network-ip/by-id", cwd=tmp_path)
    assert result.returncode == 2
    assert "was not made by conformance, so it is left alone" in result.stdout
    assert "precious" in kubectl("get", "configmaps")


def test_the_printed_deployment_works_and_comes_back(subset, tmp_path):
    name, image = f"{KEPT}-2", "schedcore:test"
    worker, kubectl = f"{name}-worker", kubectl_for(name, tmp_path)
    tool("docker", "build", "--build-arg", f"BASE={os.environ['FAKECLUSTER_BASE_IMAGE']}", "--tag", image, ROOT)
    assert tool("docker", "run", "--rm", "--entrypoint=find", image, "/usr/local", "-name", "fakecluster") == ""
    assert "--cluster-name" in tool(
        "docker", "run", "--rm", "--entrypoint=/bin/karmada-scheduler-estimator", image, "--help"
    )
    tool("kind", "load", "docker-image", image, "--name", name, "--nodes", worker)
    tool("docker", "image", "rm", image)
    kubectl("delete", "pods", "--all", "--namespace=conformance-ballast")
    kubectl("apply", "--filename=-", input=run("schedcore", "manifests", "--image", image).stdout)
    kubectl("apply", "--filename=-", input=(ROOT / "examples/inventory.yaml").read_text().replace("node-1", worker))
    pause = json.loads(kubectl("get", "node", worker, "--output=json"))["status"]["images"]
    (pause,) = [each for image in pause for each in image["names"] if "/pause:" in each]

    def address_given_to(name):
        kubectl("rollout", "status", "deployment/schedcore", "--namespace=schedcore", "--timeout=180s")
        containers = [{"name": "app", "image": pause}]
        wish = pod(name, annotations={NETWORK: "vlan-10"}, schedulerName="schedcore", containers=containers)
        kubectl("create", "--filename=-", input=json.dumps(wish))
        kubectl("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=180s")
        return json.loads(kubectl("get", "pod", name, "--output=json"))["metadata"]["annotations"][IP]

    def replicas():
        return set(kubectl("get", "pods", "--namespace=schedcore", "--output=name").split())

    assert address_given_to("before") == "192.0.2.11"
    first = replicas()
    kubectl("delete", "pods", "--all", "--namespace=schedcore")
    assert address_given_to("after") == "192.0.2.12"
    assert (len(first), len(replicas()), first & replicas()) == (2, 2, set())
