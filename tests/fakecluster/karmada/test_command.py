"""`fakecluster serve` and `run` with `--members`."""

import json
import subprocess
import sys

import pytest

from fakecluster.real import binaries
from tests.support.commands import read_until, run, running
from tests.support.fleets import CPU, DYNAMIC, policy
from tests.support.objects import deployment

pytestmark = pytest.mark.slow

COUNT_PODS = """
from kubernetes import client, config
for context in (None, "east", "west"):
    print(len(client.CoreV1Api(config.new_client_from_config(context=context)).list_pod_for_all_namespaces().items))
"""


@pytest.fixture
def load(tmp_path):
    for name, manifest in {
        "web": deployment(replicas=4, requests=CPU),
        "policy": policy(placement={"replicaScheduling": DYNAMIC}),
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(manifest))
    return "--members=east,west", "--nodes=1", f"--load={tmp_path}"


@pytest.mark.parametrize(("options", "counts"), [((), ["0", "2", "2"]), (("--no-hub-scheduler",), ["0", "0", "0"])])
def test_run_gives_a_context_for_each_member(load, options, counts):
    assert run("fakecluster", "run", *load, *options, "--", sys.executable, "-c", COUNT_PODS).stdout.split() == counts


@pytest.mark.real
def test_kubectl_sees_a_rollout_finish_on_the_hub(load, tmp_path):
    def kubectl(*arguments):
        command = binaries.find("kubectl"), "--kubeconfig=config", "--cache-dir=cache", *arguments
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
        return result.stdout + result.stderr

    assert run("fakecluster", "run", "--kubeconfig=config", "--members=old", "true", cwd=tmp_path).returncode == 0
    with running("fakecluster", "serve", "--kubeconfig=config", *load, cwd=tmp_path) as process:
        read_until(process, "Ready")
        kubectl("set", "image", "deployment/web", "*=web:2")
        assert "successfully rolled out" in kubectl("rollout", "status", "deployment/web", "--timeout=60s")
        assert kubectl("--context=west", "get", "deployment/web", "-o=jsonpath={..image}") == "web:2"
        assert kubectl("get", "cluster/east", "--no-headers").split()[:4] == ["east", "v1.34.3", "Push", "True"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--members=a,a"], "'a' is a member already"),
        (["--members=fakecluster"], "the hub's context"),
        (["--members=a", "--save=saved"], "a snapshot holds one cluster"),
        (["--no-hub-scheduler"], "needs --members"),
    ],
)
def test_mistakes(options, message, tmp_path):
    result = run("fakecluster", "run", *options, "true", cwd=tmp_path)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)
