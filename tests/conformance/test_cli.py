import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from conformance.scenario.selection import GOLDEN
from tests.support.commands import run

pytestmark = pytest.mark.slow

BREAK_NETWORK_RULE = """
from schedcore.inventory.networks import Network
Network.answers_to = lambda network, wanted: wanted == network.id
"""
LACK_FROZEN_CLOCK = """
from conformance.targets.fake import FakeTarget
FakeTarget.features = frozenset({"multi-cluster"})
"""
MARKUP = """
    cluster: {nodes: [a]}
    steps:
      - filter:
          pod: {apiVersion: v1, kind: Pod, metadata: {name: web}}
          nodes: ["[red]<b>&\\e[2J"]
        expect: {passed: [a]}
"""


def cases(path):
    return {case.get("name"): case for case in ElementTree.parse(path).iter("testcase")}


def test_all_golden_scenarios_pass_on_the_fake_over_sockets(tmp_path):
    """The README's first command, which CI runs too, plays them without."""
    (tmp_path / "conftest.py").write_text("raise SystemExit('the project of a user must not be loaded')")
    environment = os.environ | {"PYTEST_ADDOPTS": "--no-such-option", "CONFORMANCE_KIND_IMAGE": "for/another-run"}
    options = "--sockets", "-n", 2, "--junit", "out/junit.xml"
    result = run("conformance", "run", *options, cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    names = {f"{path.parent.name}/{path.stem}" for path in GOLDEN.glob("*/*.yaml")}
    assert f"core: passed; hardened: passed\n{len(names)} passed on fake" in result.stdout
    assert {name for name, case in cases(tmp_path / "out/junit.xml").items() if len(case) == 0} == names


def test_a_broken_predicate_is_shown_with_its_line_and_each_nodes_reason(tmp_path):
    selectors = "network-ip/by-name", "network-ip/by-id"
    result = run("conformance", "run", *selectors, "--junit", tmp_path / "junit.xml", prelude=BREAK_NETWORK_RULE)
    path = GOLDEN / "network-ip/by-name.yaml"
    line = 1 + path.read_text().splitlines().index("      node: node-b")
    assert result.returncode == 1
    for part in (
        f"{path}:{line}: step 1 (schedule)\n  expected: pod default/web is placed on node-b\n",
        "  found:    it is pending: 0/2 nodes are available:",
        "    node-a  refused: Network vlan-10:net-10 or id not match vlan-20\n",
        "    node-b  refused: Network vlan-20:net-20 or id not match vlan-20",
    ):
        assert part in result.stdout
        assert part in cases(tmp_path / "junit.xml")["network-ip/by-name"].find("failure").text
    assert "1 passed, 1 failed on fake" in result.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stesp: []", 'mine/case.yaml:4: unknown key "stesp"'),
        ("steps:\n  - apply: [{file: gone.yaml}]", "mine/case.yaml:5: there is no file mine/gone.yaml"),
        ("steps:\n  - a\n - b", "mine/case.yaml:6: broken YAML"),
    ],
)
def test_a_faulty_scenario_exits_2(write_scenario, tmp_path, text, message):
    write_scenario(text)
    result = run("conformance", "run", "mine", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"Error: {message}")


@pytest.mark.parametrize("workers", [0, 2, "auto"])
def test_a_manifest_that_the_cluster_refuses_exits_2(write_scenario, tmp_path, workers):
    write_scenario(MARKUP.replace("nodes: [a]", "nodes: [Not_A_Name]"))
    result = run("conformance", "run", "mine", "network-ip/by-id", "-n", workers, "--junit", "junit.xml", cwd=tmp_path)
    assert result.returncode == 2
    assert 'mine/case.yaml:4: Node "Not_A_Name" is invalid' in result.stdout
    assert cases(tmp_path / "junit.xml")["mine/case"].find("error") is not None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "no scenario in ."),
        (["gone.yaml"], "gone.yaml: no such file, folder, family or scenario"),
        (["--target", "local"], "Install with: micromamba create"),
        (["--junit", f"{os.devnull}/junit.xml"], "cannot write it"),
    ],
)
def test_bad_set_up_exits_2_before_anything_runs(tmp_path, arguments, message):
    environment = os.environ | {"PATH": str(tmp_path), "KUBEBUILDER_ASSETS": ""}
    result = run("conformance", "run", *arguments, cwd=tmp_path, env=environment)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_skip_is_not_a_pass(tmp_path):
    junit = tmp_path / "junit.xml"
    result = run("conformance", "run", "replica-eviction/threshold-edge", "--junit", junit, prelude=LACK_FROZEN_CLOCK)
    assert result.returncode == 2
    assert "1 not applicable on fake" in result.stdout
    assert "needs frozen-clock" in cases(junit)["replica-eviction/threshold-edge"].find("skipped").text


def test_text_from_a_scenario_stays_text(write_scenario, tmp_path):
    result = run("conformance", "run", write_scenario(MARKUP), "--junit", tmp_path / "junit.xml")
    shown = "Not found candidate host [red]<b>&\\x1b[2J"
    assert shown in result.stdout
    assert shown in cases(tmp_path / "junit.xml")["mine/case"].find("failure").text


def test_text_that_the_terminal_cannot_show(write_scenario):
    path = write_scenario(MARKUP.replace("[red]", "é"))
    result = run("conformance", "run", path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stderr) == (1, "")
    assert "Not found candidate host \\xe9" in result.stdout


def test_list():
    assert run("conformance", "list", "network-ip/by-id").stdout == (
        "network-ip/by-id  [core]\n    A network can be asked for by its id.\n"
    )


def test_scenarios_are_pytest_items(tmp_path):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "conformance.plugin", "--scenarios=pvc-sizing", "-kexact"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "pvc-sizing/exact-fit" in result.stdout
    assert "1 passed" in result.stdout
    assert "Scenarios ran on fake, with Kubernetes v1.34.3" in result.stdout
    command.append("--scenario-timeout=nan")
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "invalid number value: 'nan'" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("workers", "said"), [("2", "-n 2 has no meaning on kind"), ("auto", "created: 1/1 worker")])
def test_the_plugin_has_one_process_on_kind(tmp_path, workers, said):
    options = "--scenarios=network-ip/by-id", "--scenario-target=kind", "-n", workers, "-k", "nothing"
    command = [sys.executable, "-m", "pytest", "-p", "conformance.plugin", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert said in result.stdout + result.stderr
