import json
import os
import signal
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from fakecluster import cli
from tests.support.commands import read_until, run, running
from tests.support.objects import config_map, deployment, pod
from tests.support.rest import Rest

pytestmark = pytest.mark.slow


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


@pytest.mark.slow
def test_serve_saves_when_its_terminal_closes(tmp_path):
    as_in_a_terminal = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    arguments = "serve", "--kubeconfig=config", "--save=saved", "--nodes=1"
    with running("fakecluster", *arguments, prelude=as_in_a_terminal, cwd=tmp_path) as process:
        read_until(process, "Ready")
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert "Node" in [each["kind"] for each in json.loads((tmp_path / "saved").read_text())["items"]]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (".", "it is a folder"),
        ("absent/saved", "there is no folder absent"),
        ("file/saved", "file is not a folder"),
        ("loop", "symbolic links"),
        ("x" * 300, "too long"),
        ("config", "the same file"),
    ],
    ids=lambda each: each[:20],
)
def test_a_path_that_cannot_be_saved_to_is_refused_at_the_start(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    Path("loop").symlink_to("loop")
    result = CliRunner().invoke(cli.main, ["run", "--kubeconfig=config", "--save", path, "--", "touch", "ran"])
    assert (result.exit_code, cause in result.stderr, Path("ran").exists()) == (2, True, False)


@pytest.mark.slow
def test_control_characters_of_a_file_are_shown_as_escapes():
    odd = "\x1b[2J\x9b\u202e\n"
    objects = config_map(uid="1") | {f"new{odd}": 1}, config_map() | {"kind": f"Config{odd}Map"}
    warned = run("fakecluster", "run", "--load=-", "true", input=json.dumps(objects[0]))
    refused = run("fakecluster", "run", "--load=-", "true", input=json.dumps(objects[1]))
    assert (warned.stderr[:18], refused.stderr[:16]) == ("Warning: <stdin>:1", "Error: <stdin>:1")
    for result in (warned, refused):
        assert r"\x1b[2J\x9b\u202e\n" in result.stderr
        assert all(line.isprintable() for line in result.stderr.split("\n"))
