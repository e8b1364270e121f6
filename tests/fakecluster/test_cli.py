import json
import os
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
