import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.commands import run, running
from tests.support.rest import eventually

PYTHON = shlex.quote(sys.executable)
PLAIN = f"{PYTHON} {shlex.quote(str(Path(__file__).parents[2] / 'examples/extender/plain_extender.py'))}"
PLAIN_EXTENDER = "--extender-command", f"{PLAIN} {{kubeconfig}} {{port}}"
SCHEDCORE = f"{PYTHON} -c 'from schedcore.cli import main; main()'"
FILTER_ONLY = "--extender-command", f"{SCHEDCORE} extender --kubeconfig {{kubeconfig}} --listen 127.0.0.1:{{port}}"


def explore(folder, *arguments):
    """The number of histories bounds the search, so that a busy machine makes the same one."""
    return run("conformance", "explore", "--time", "20m", "--timeout", 20, *arguments, cwd=folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "arguments"),
    [(10, ()), (1, FILTER_ONLY), (1, (*PLAIN_EXTENDER, "--profile", "core"))],
    ids=["schedcore", "filter only", "the original behaviour"],
)
def test_nothing_is_found_in_a_right_subject(tmp_path, count, arguments):
    result = explore(tmp_path, "--seed", 1, "--histories", count, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"Nothing found in {count} histor" in result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_finding_fails_for_its_subject_alone_and_is_the_same_with_more_processes(tmp_path):
    arguments = (
        "network-ip",
        "--seed",
        1,
        "--histories",
        20,
        *PLAIN_EXTENDER,
        "--extender-form",
        "nodes",
        "--timeout",
        2,
    )
    results = [explore(tmp_path, *arguments, "--out", f"n{count}", "-n", count) for count in (1, 2)]
    assert [each.returncode for each in results] == [1, 1], results[0].stdout + results[0].stderr
    (first,), (second,) = (tmp_path / "n1").iterdir(), (tmp_path / "n2").iterdir()
    assert (first.name, first.read_text()) == (second.name, second.read_text())
    assert f"conformance run n1/{first.name}" in results[0].stdout
    assert [run("conformance", "run", first, "--timeout", 2, *each).returncode for each in (PLAIN_EXTENDER, ())] == [
        1,
        0,
    ]


@pytest.mark.slow
def test_a_subject_that_does_not_start_is_no_finding(tmp_path):
    result = explore(tmp_path, "--extender-command", f"{PYTHON} -c 'exit(\"no such flag\")'")
    assert result.returncode == 2
    assert "fails even with an empty cluster" in result.stderr
    assert "no such flag" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_search_that_plays_no_history_is_inconclusive(tmp_path):
    result = explore(tmp_path, "--time", "0.001s")
    assert (result.returncode, result.stdout.splitlines()[-1][:13]) == (3, "Inconclusive:")


@pytest.mark.slow
def test_ctrl_c_gives_no_traceback_while_the_processes_start(tmp_path):
    with running("conformance", "explore", "-n", 2, cwd=tmp_path) as search:
        main = psutil.Process(search.pid)
        eventually(lambda: any(child.cpu_times().user > 0.1 for child in main.children()))
        for process in (*main.children(), main):
            process.send_signal(signal.SIGINT)
        output = "".join(filter(None, search.communicate()))
    assert (search.returncode, "Traceback" in output) == (130, False), output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["network"], "no such family to explore"),
        (["replica-eviction", *PLAIN_EXTENDER], "tests the descheduler, which the subject lacks"),
        (["--time", "soon"], "Invalid value for '--time'"),
        (["--time", "0"], "is not above 0s"),
        (["estimator", "--without", "stuck-count", "--without", "room-count"], "no invariant to check"),
        (["--out", __file__], "is not a folder"),
    ],
)
def test_bad_input(invoke, arguments, message):
    result = invoke("explore", *arguments)
    assert (result.exit_code, message in result.output) == (2, True), result.output
