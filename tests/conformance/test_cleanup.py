"""However a run ends, it leaves no process, port or temporary folder."""

import os
import signal
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from fakecluster.real import binaries
from tests.support.commands import read_until, run, running
from tests.support.rest import Rest, eventually

pytestmark = pytest.mark.slow
FAIL = "from schedcore.predicates import registry; registry.PREDICATES['network'] = registry.PREDICATES['cordon']"


@pytest.fixture
def temp(tmp_path):
    (tmp_path / "temp").mkdir()
    return tmp_path / "temp"


def environment(temp, **more):
    return os.environ | {"TMPDIR": str(temp), **more}


def descendants(process):
    return {child.pid for child in psutil.Process(process.pid).children(recursive=True)}


def alive(pids):
    processes = psutil.process_iter(["status"])
    return {each.pid for each in processes if each.pid in pids and each.info["status"] != psutil.STATUS_ZOMBIE}


def refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.parametrize(
    ("target", "workers", "number"),
    [
        ("fake", 2, signal.SIGINT),
        pytest.param("local", 1, signal.SIGINT, marks=pytest.mark.real),
        pytest.param("local", 2, signal.SIGINT, marks=pytest.mark.real),
        pytest.param("local", 1, signal.SIGTERM, marks=pytest.mark.real),
        pytest.param("local", 1, signal.SIGKILL, marks=pytest.mark.real),
    ],
)
def test_a_signal(temp, target, workers, number):
    arguments = "run", "--target", target, "-n", workers
    with running("conformance", *arguments, env=environment(temp), start_new_session=True) as process:
        read_until(process, "passed")
        children, ports = descendants(process), []
        for kubeconfig in temp.glob("*/kubeconfig"):
            with Rest(kubeconfig) as rest:
                ports.append(urlsplit(rest.server).port)
        assert children
        assert ports or target == "fake"
        os.killpg(process.pid, number)  # As a terminal does.
        output = process.communicate(timeout=120)[0]

    def clean():
        return not alive(children) and not list(temp.iterdir()) and all(map(refuses, ports))

    if number == signal.SIGKILL:
        assert eventually(clean)
    else:
        assert (process.returncode, "Traceback" in output) == (130, False), output
        assert clean()


@pytest.mark.real
def test_a_failure(temp):
    with running(
        "conformance",
        "run",
        "--target=local",
        "network-ip/by-name",
        "network-ip/by-id",
        prelude=FAIL,
        env=environment(temp),
    ) as process:
        read_until(process, "failed")
        children = descendants(process)
        process.communicate(timeout=120)
    assert (process.returncode, len(children)) == (1, len(binaries.PROGRAMS) + 1)
    assert (alive(children), list(temp.iterdir())) == (set(), [])


def test_a_program_that_does_not_start(temp, tmp_path):
    for program in binaries.PROGRAMS:
        script = "echo no room for data; exit 3" if program == "etcd" else "exec sleep 600"
        (tmp_path / program).write_text(f"#!/bin/sh\necho $$ >> '{tmp_path}/pids'\n{script}\n")
        (tmp_path / program).chmod(0o755)
    options = {"env": environment(temp, KUBEBUILDER_ASSETS=str(tmp_path))}
    result = run("conformance", "run", "--target=local", "network-ip/by-id", **options)
    assert result.returncode == 2
    assert "etcd exited with code 3:\nno room for data" in result.stdout
    started = set(map(int, (tmp_path / "pids").read_text().split()))
    assert (alive(started), list(temp.iterdir())) == (set(), [])
