"""kubectl's ways into a container."""

import os
import re
import socket
import subprocess
import tarfile

import pytest

from fakecluster.builders import manifest
from tests.support.binaries import require_real

pytestmark = pytest.mark.real


@pytest.fixture(params=["websocket", "spdy"])
def kubectl(db, tmp_path, request):
    """Starts it. It is ended with the test."""
    program, started = require_real(programs=["kubectl"])["kubectl"], []
    environment = {"KUBECONFIG": os.environ["KUBECONFIG"], "HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    for feature in ("REMOTE_COMMAND", "PORT_FORWARD"):
        environment[f"KUBECTL_{feature}_WEBSOCKETS"] = str(request.param == "websocket").lower()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def start(line):
        started.append(subprocess.Popen([program, *line.split()], env=environment, cwd=tmp_path, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_exec(db, kubectl):
    db.on_exec(lambda call: subprocess.CompletedProcess([], 3, call.stdin.read().upper(), f"{call.command}\n"))
    process = kubectl("exec -i db -c app -- tr a-z A-Z")
    output, errors = process.communicate("hello\n", timeout=60)
    assert (output, process.returncode) == ("HELLO\n", 3)
    assert errors == "['tr', 'a-z', 'A-Z']\ncommand terminated with exit code 3\n"


def test_cp(db, kubectl, tmp_path):
    files = {}

    def untar(call):
        if call.command[0] != "tar":  # kubectl first asks whether the target is a folder.
            return 1
        with tarfile.open(fileobj=call.stdin, mode="r|") as archive:
            files.update((each.name, archive.extractfile(each).read()) for each in archive)
        return 0

    db.on_exec(untar)
    (tmp_path / "dump.sql").write_bytes(content := os.urandom(2**20))
    assert kubectl("cp dump.sql db:/tmp/dump.sql -c app").wait(60) == 0
    assert files == {"dump.sql": content}


@pytest.mark.parametrize("kubectl", ["websocket"], indirect=True)
def test_exec_under_a_role_that_only_grants_create(db, kubectl, fake_cluster):
    db.on_exec(lambda call: "hello")
    rules = [
        {"apiGroups": [""], "resources": [resource], "verbs": [verb]}
        for resource, verb in (("pods", "get"), ("pods/exec", "create"))
    ]
    rbac, grant = "rbac.authorization.k8s.io/v1", {"kind": "Role", "name": "exec"}
    binding = manifest(rbac, "RoleBinding", "exec", roleRef=grant, subjects=[{"kind": "User", "name": "ann"}])
    fake_cluster.apply([manifest(rbac, "Role", "exec", rules=rules), binding])
    assert kubectl("--as ann exec db -c app -- ls").communicate(timeout=60) == ("hello", "")


@pytest.mark.parametrize("kubectl", ["websocket"], indirect=True)
def test_logs_follow(db, kubectl, fake_cluster):
    own = fake_cluster.kubelet.pod("db").log("one\n")
    process = kubectl("logs -f db -c app")
    assert process.stdout.readline() == "one\n"
    own.log("two\n").complete()
    assert (process.stdout.read(), process.wait(60)) == ("two\n", 0)


def test_port_forward(db, kubectl, shouting_port):
    db.forward_port(5432, to=shouting_port)
    process = kubectl("port-forward --address=127.0.0.1 db :5432 :80")
    led, other = (("127.0.0.1", int(re.search(r":(\d+) ", process.stdout.readline())[1])) for _ in range(2))
    with socket.create_connection(led, 60) as first, socket.create_connection(led, 60) as second:
        for connection, line in ((second, b"x" * 200_000 + b"\n"), (first, b"hello\n")):
            connection.sendall(line)
            connection.shutdown(socket.SHUT_WR)
            with connection.makefile("rb") as answer:
                assert answer.read() == line.upper()
    with socket.create_connection(other, 60):
        assert ".forward_port(80, to=LOCAL_PORT)" in process.communicate(timeout=60)[1]
