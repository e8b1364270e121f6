import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.commands import read_until, run, running
from tests.support.objects import deployment, pod
from tests.support.rest import Rest


@pytest.fixture
def served(tmp_path):
    (tmp_path / "web.json").write_text(json.dumps(deployment()))
    with running(
        "fakecluster", "serve", "--kubeconfig=config", "--nodes=2", "--load=web.json", cwd=tmp_path
    ) as process:
        read_until(process, "Ready")
        yield tmp_path / "config"
        process.terminate()
        assert process.wait(60) == 0


def test_the_kubeconfig_appears_once_the_cluster_has_settled(served):
    with Rest(served) as rest:
        assert [each["status"]["phase"] for each in rest.list(pod())] == ["Running"] * 3


def test_a_bad_manifest_writes_no_kubeconfig(tmp_path):
    (tmp_path / "bad.yaml").write_text("kind: Pod")
    result = run("fakecluster", "serve", "--kubeconfig=config", "--load=bad.yaml", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (2, "Error: bad.yaml:1: the object has no apiVersion\n")
    assert not (tmp_path / "config").exists()


def test_only_a_kubeconfig_of_our_own_is_replaced(fake_cluster, tmp_path):
    path, ours = tmp_path / "config", Path(fake_cluster.kubeconfig).read_text()
    path.write_text(theirs := ours.replace("fakecluster", "production"))
    result = run("fakecluster", "serve", "--kubeconfig", path)
    assert (result.returncode, "is for another cluster" in result.stderr, path.read_text()) == (2, True, theirs)
    path.write_text(ours)
    with running("fakecluster", "serve", "--kubeconfig", path, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        read_until(process, "Ready")
    assert path.read_text() != ours


COUNT_NODES = """
from kubernetes import client, config
config.load_kube_config()
raise SystemExit(len(client.CoreV1Api().list_node().items))
"""


def test_run_gives_a_command_a_cluster_and_returns_its_code(tmp_path):
    count = "--", sys.executable, "-c", COUNT_NODES
    assert run("fakecluster", "run", "--nodes", "3", "--save", tmp_path / "saved", *count).returncode == 3
    assert run("fakecluster", "run", "--load", tmp_path / "saved", *count).returncode == 3


def test_run_passes_a_signal_on():
    with running("fakecluster", "run", sys.executable, "-uc", "print('up'); import signal; signal.pause()") as process:
        read_until(process, "up")
        process.terminate()
        assert process.wait(60) == 128 + 15


def test_run_names_a_command_that_is_missing():
    result = run("fakecluster", "run", "--", "no such; command")
    assert (result.returncode, "cannot run no such; command" in result.stderr) == (2, True)
