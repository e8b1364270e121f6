"""Other people's extenders and deschedulers."""

import json
import re
import shlex
import socket
import sys
from pathlib import Path

import psutil
import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.runner.session import Session
from conformance.scenario.needs import ROLES, needs
from conformance.scenario.selection import select
from conformance.settings import Dialect, ExtenderSettings, Settings
from conformance.subjects.foreign import Foreign
from conformance.subjects.programs import filled
from conformance.targets.fake import FakeTarget
from conformance.targets.target import Cluster
from tests.support.commands import ROOT, command, read_until, run, running
from tests.support.objects import manifest
from tests.support.rest import eventually
from tests.support.services import connect

pytestmark = pytest.mark.slow
UNRULY = sys.executable, str(Path(__file__).with_name("unruly.py"))
PLAIN = shlex.join([sys.executable, str(ROOT / "examples/extender/plain_extender.py"), "{kubeconfig}", "{port}"])
OURS = command("schedcore", "extender", "--kubeconfig={kubeconfig}", "--listen=127.0.0.1:{port}")
VERBS = "--prioritize-verb=k8s/priorities", "--preempt-verb=k8s/preempt", "--bind-verb=k8s/bind"
DESCHEDULER = (
    *("descheduler", "--kubeconfig={kubeconfig}", "--descheduling-interval=50ms"),
    *("--health-probe-bind-address=0", "--metrics-bind-address=0"),
)


def failure_of(name, settings, timeout=0.2):
    session = Session(FakeTarget(Settings(sockets=True)), Foreign(settings), timeout)
    try:
        session.run(select([name])[0])
    except ScenarioFailure as error:
        return error.failure
    finally:
        session.close()
    return None


def unruly(way, seconds=30):
    verbs = {"filter": "k8s/predicates", "prioritize": "k8s/priorities"}
    extender = ExtenderSettings(Dialect(verbs, seconds=seconds), (*UNRULY, way, "{port}"))
    return Settings(extender=extender, start_timeout=2 if way == "never-listens" else 60)


def report(tmp_path, *arguments, code=0):
    result = run("conformance", "run", *arguments, "--json", tmp_path / "report.json", cwd=tmp_path)
    assert result.returncode == code, result.stdout + result.stderr
    return json.loads((tmp_path / "report.json").read_text())


def statuses(report):
    return {result["name"]: result["status"] for result in report["runs"][0]["results"]}


def test_the_original_behaviour_passes_core(tmp_path):
    found = report(tmp_path, "--extender-command", PLAIN, "--profile=core", "--timeout=30")
    (verdict,) = found["verdicts"]
    assert (verdict["target"], verdict["subject"]) == ("fake", PLAIN)
    assert (verdict["core"], verdict["hardened"]) == ("passed", "untested")
    assert set(statuses(found)) == {each.name for each in select([], "core") if needs(each) & ROLES == {"extender"}}


def test_the_original_behaviour_fails_hardened(tmp_path):
    failing = ["network-ip/address-in-use", "network-ip/names-only", "pvc-sizing/same-claim-twice"]
    found = report(tmp_path, "--extender-command", PLAIN, *failing, "network-ip/ipv6", "--timeout=0.3", code=1)
    assert found["verdicts"][0]["hardened"] == "failed"
    assert statuses(found) == dict.fromkeys(failing, "failed") | {"network-ip/ipv6": "skipped"}
    assert found["runs"][0]["results"][-1]["message"] == "needs bind, which the subject lacks"


@pytest.mark.parametrize("form", ["both", "names"])
def test_our_own_command_with_every_verb(tmp_path, form):
    names = "network-ip/victim-frees-its-address", "pvc-sizing/score-by-free-storage"
    arguments = "--extender-command", shlex.join(OURS), *VERBS, "--extender-form", form, "--timeout=30"
    assert statuses(report(tmp_path, *names, *arguments)) == dict.fromkeys(names, "passed")


def test_a_fixed_port_must_be_free(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        line = shlex.join([*UNRULY, "accepts-all", str(port)])
        names = "extender-protocol/whole-nodes", "extender-protocol/node-names"
        arguments = *names, "--extender-command", line, "--extender-port", port
        result = run("conformance", "run", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"the extender's port {port} is in use" in result.stderr
    assert statuses(report(tmp_path, *arguments)) == dict.fromkeys(names, "passed")


def test_an_extender_at_a_url_keeps_its_cluster(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    names = "network-ip/address-in-use", "network-ip/by-name", "pvc-sizing/earlier-volumes-count", "pvc-sizing/fits"
    arguments = *names, "-n", 2, "--extender-url", f"http://{address}/k8s", "--start-timeout=120", "--timeout=30"
    kubeconfig = tmp_path / "conformance.kubeconfig"
    with running("conformance", "run", *arguments, cwd=tmp_path) as runner:
        eventually(kubeconfig.exists)
        with running("schedcore", "extender", "--kubeconfig", kubeconfig, "--listen", address):
            read_until(runner, "4 passed on fake")
            assert runner.wait() == 0
    assert not kubeconfig.exists()


@pytest.mark.parametrize("way", ["accepts-all", "refuses-all"])
def test_the_protocol_holds_whatever_the_policy(way):
    for name in ("node-names", "nodes-unaltered", "concurrent-calls", "undecodable-request", "scores-in-range"):
        assert failure_of(f"extender-protocol/{name}", unruly(way)) is None


@pytest.mark.parametrize(
    ("way", "name", "expected", "found"),
    [
        ("accepts-all", "network-ip/network-full", "is refused and stays pending", "it is on node-a"),
        ("accepts-all", "pvc-sizing/too-large", "is refused and stays pending", "provisioning failed"),
        ("refuses-all", "network-ip/network-full", "passes the probe", "refused"),
        ("wrong-key", "extender-protocol/undecodable-request", "a message under the key Error", "none"),
        ("answers-names", "extender-protocol/whole-nodes", "whole nodes under Nodes", "only NodeNames"),
        ("adds-a-node", "extender-protocol/only-offered-nodes", "only nodes that it was offered", "stranger"),
        ("mixes-calls", "extender-protocol/concurrent-calls", "only nodes that it was offered", "it passes"),
        ("refuses-a-stranger", "extender-protocol/whole-nodes", "refuses only nodes that it was offered", "stranger"),
        ("repeats", "extender-protocol/whole-nodes", "passes a node at most once", "node-a"),
        ("repeats", "extender-protocol/node-names", "passes a node at most once", "node-a"),
        ("repeats", "extender-protocol/scores-in-range", "scores a node at most once", "node-a"),
        ("scores-a-stranger", "extender-protocol/scores-in-range", "scores only nodes that it was offered", "stranger"),
        ("too-high", "extender-protocol/scores-in-range", "scores from 0 to 10", "11"),
        ("negative", "extender-protocol/scores-in-range", "scores from 0 to 10", "-1"),
        ("breaks", "extender-protocol/whole-nodes", "answers filter with status 200", "status 500"),
        ("breaks", "network-ip/by-name", "passes the probe", "status 500"),
        ("wrong-types", "extender-protocol/whole-nodes", "a well-formed filter reply", "cannot decode Nodes"),
        ("garbage", "extender-protocol/whole-nodes", "a well-formed filter reply", "<html>"),
        ("garbage", "network-ip/by-name", "passes the probe", "<html>"),
        ("floods", "network-ip/by-name", "passes the probe", "over 128 MiB"),
        ("hangs", "network-ip/by-name", "passes the probe", "did not answer within 0.2 s"),
        ("hangs", "extender-protocol/whole-nodes", "answers filter", "did not answer within 0.2 s"),
        ("exits", "network-ip/by-name", "the extender keeps running", "it exited with code 3"),
        ("crashes", "network-ip/by-name", "the extender keeps running", "it exited with code 7"),
        ("never-listens", "network-ip/by-name", "the extender listens", "nothing does after 2 s"),
    ],
)
def test_a_faulty_extender_fails_with_its_output(way, name, expected, found):
    timeout = 30 if way == "crashes" else 1 if way == "accepts-all" else 0.2
    failure = failure_of(name, unruly(way, 0.2 if way == "hangs" else 30), timeout)
    assert expected in failure.expected
    assert found in failure.found
    pid = re.search(rf"the output of the extender:\n    I am (\d+), and {way}", str(failure))[1]
    assert not psutil.pid_exists(int(pid))


def test_our_own_descheduler_command(tmp_path):
    names = [f"replica-eviction/{name}" for name in ("conflict", "estimator-dead", "own-threshold", "reassigned")]
    line = shlex.join(command("schedcore", *DESCHEDULER, "--unschedulable-threshold={threshold}"))
    found = report(tmp_path, *names, "network-ip/by-id", "--descheduler-command", line, "--timeout=30")
    assert statuses(found) == dict.fromkeys(names, "passed") | {"network-ip/by-id": "skipped"}
    assert found["verdicts"][0]["core"] == "incomplete"


@pytest.mark.parametrize(
    ("name", "program", "expected", "output"),
    [
        ("stuck-replicas", command("schedcore", *DESCHEDULER, "--dry-run"), 'has {"east": 5}', "in a dry run"),
        (
            "below-threshold",
            command("schedcore", *DESCHEDULER, "--unschedulable-threshold=1s"),
            "binding web stays at",
            "has been descheduled",
        ),
        ("all-ready", [*UNRULY, "never-listens", "0"], "the descheduler sweeps", "and never-listens"),
        ("all-ready", [*UNRULY, "exits", "0"], "the descheduler keeps running", "and exits"),
    ],
    ids=["does-nothing", "hasty", "hangs", "exits"],
)
def test_a_faulty_descheduler_fails_with_its_output(name, program, expected, output):
    settings = Settings(descheduler=tuple(program), start_timeout=1 if "never-listens" in program else 60)
    failure = failure_of(f"replica-eviction/{name}", settings, timeout=2)
    assert expected in failure.expected
    assert output in failure.output["the descheduler"]


def test_only_known_names_are_filled_in_and_only_once():
    words = filled(["--file={kubeconfig}", '{"a": {other}}', "$HOME"], {"kubeconfig": "/a b/{port}", "port": 1})
    assert words == ["--file=/a b/{port}", '{"a": {other}}', "$HOME"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--extender-command", "no-such-program {port}"], "there is no program 'no-such-program' to run"),
        (["--descheduler-command", "sh -c 'open"], "no closing quotation"),
        (["--extender-command", ""], "it is empty"),
        (["--extender-url", "127.0.0.1:1"], "is not a URL"),
        (["--extender-command", "true", "--extender-url", "http://127.0.0.1:1"], "needs exactly one of"),
        (["--extender-command", "true", "--extender-timeout", "nan"], "'nan' is not a number"),
        (["--timeout", "NaN"], "'NaN' is not a number"),
        (["--start-timeout", "soon"], "'soon' is not a number"),
        (["--timeout", "inf"], "is not in the range"),
        (["--bind-verb", "bind"], "--bind-verb needs exactly one of"),
        (["--extender-command", "true", "--extender-args", "-v"], "has no meaning with --extender-command"),
        (["--extender-url", "http://127.0.0.1:1", "--extender-kubeconfig", "mine"], "is for another cluster"),
    ],
)
def test_bad_options(tmp_path, invoke, arguments, message):
    (tmp_path / "mine").write_text("clusters: [{name: production}]")
    result = invoke("run", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


async def test_the_lease_of_a_killed_extender_is_not_left_for_the_next_one(fake_cluster):
    def lease(name):
        return manifest("coordination.k8s.io/v1", "Lease", name, {"namespace": "kube-system"})

    fake_cluster.apply(lease("earlier"))
    subject = Foreign(unruly("accepts-all"))
    async with connect(fake_cluster) as api, subject.extender(Cluster(api, bytes), None):
        fake_cluster.apply(lease("its-own"))
    await subject.close()
    assert [each["metadata"]["name"] for each in fake_cluster.list("leases", "kube-system")] == ["earlier"]
