"""exec, attach, port-forward and followed logs, from the Python clients. The messages on the wire are kind's."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from base64 import b64decode

import kr8s
import pytest
from kubernetes import client, config
from kubernetes.stream import portforward, stream
from websocket import ABNF, WebSocket, WebSocketBadStatusException

from tests.support.objects import idle_pod, pod
from tests.support.rest import Rest, eventually, url
from tests.support.workloads import told

V4, V5 = "v4.channel.k8s.io", "v5.channel.k8s.io"
SUCCESS = b'\x03{"metadata":{},"status":"Success"}'
EXEC = "db/exec?container=app&command=run&command=it&stdout=true"


@pytest.fixture
def api(fake_cluster):
    with config.new_client_from_config() as connection:
        yield client.CoreV1Api(connection)


@pytest.fixture
def connect(api):
    settings, opened = api.api_client.configuration, []

    def connect(path, protocols=V5, **headers):
        opened.append(websocket := WebSocket(sslopt={"ca_certs": settings.ssl_ca_cert}))
        headers |= {"Authorization": next(iter(settings.api_key.values())), "Sec-WebSocket-Protocol": protocols or None}
        address = f"{settings.host.replace('https', 'wss')}/api/v1/namespaces/default/pods/{path}"
        websocket.connect(address, header=headers, timeout=60)
        return websocket

    yield connect
    for each in opened:
        each.shutdown()


def messages(websocket):
    """All that come until it is closed."""
    found = []
    while (frame := websocket.recv_data())[0] != ABNF.OPCODE_CLOSE:
        found.append(frame[1])
    return found


def refusal(connect, *arguments, **headers):
    with pytest.raises(WebSocketBadStatusException) as caught:
        connect(*arguments, **headers)
    body = caught.value.resp_body.decode()
    return caught.value.status_code, json.loads(body)["message"] if body.startswith("{") else body


def run(api, *command, **options):
    """The output, the errors and the exit code."""
    options = {"container": "app", "stdout": True, "stderr": True, "_preload_content": False} | options
    session = stream(api.connect_get_namespaced_pod_exec, "db", "default", command=list(command), **options)
    session.run_forever(60)
    session.sock.shutdown()
    return session.read_stdout(), session.read_stderr(), session.returncode


async def answer_later(call):
    return "later"


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda call: None, ("", "", 0)),
        (
            lambda call: f"{call.pod['metadata']['name']}/{call.container}: {call.command}",
            ("db/app: ['a', 'b c']", "", 0),
        ),
        (lambda call: 3, ("", "", 3)),
        (lambda call: (b"bytes", 4), ("bytes", "", 4)),
        (lambda call: subprocess.CompletedProcess([], 5, "out", b"error"), ("out", "error", 5)),
        (lambda call: call.stderr.write(b"first") and "second", ("second", "first", 0)),
        (answer_later, ("later", "", 0)),
    ],
)
def test_the_official_client_gets_the_output_and_the_exit_code(db, api, function, expected):
    db.on_exec(function)
    assert run(api, "a", "b c") == expected


def test_kr8s_execs(db):
    db.on_exec(lambda call: ("out", int(call.command[1])))
    target = kr8s.objects.Pod.get("db")
    assert target.exec(["exit", "0"]).stdout == b"out"
    assert target.exec(["exit", "2"], check=False).returncode == 2


def test_an_exec_that_nobody_answers_says_how_to(db, api):
    hint = r"nothing answers `ls -l` in container app of pod default/db.*\.on_exec\(function\)"
    with pytest.raises(client.ApiException, match=hint):
        run(api, "ls", "-l")
    with pytest.raises(BaseException, match=f"{hint}|TaskGroup") as caught:
        kr8s.objects.Pod.get("db").exec(["ls", "-l"])
    assert caught.errisinstance(kr8s.ExecError) or caught.group_contains(kr8s.ExecError, match=hint)


def test_the_latest_function_that_covers_the_container_answers_in_a_fork_too(fake_cluster, db):
    db.on_exec(lambda call: "any")
    fake_cluster.kubelet.pod("db", container="helper").on_exec(lambda call: "helper")
    fake_cluster.kubelet.pods("app=web").on_exec(lambda call: "web")
    with fake_cluster.fork() as fork:
        db.on_exec(lambda call: "only in the parent")
        api = client.CoreV1Api(fork.api_client())
        assert [run(api, "x", container=name)[0] for name in ("app", "helper")] == ["any", "helper"]


def test_a_function_may_wait_and_use_the_cluster(fake_cluster, db, api, connect):
    gate = threading.Event()
    db.on_exec(lambda call: gate.wait(60) and fake_cluster.get("pod", "db")["metadata"]["labels"]["app"])
    waiting = connect(EXEC)
    fake_cluster.patch("pod", "db", {"metadata": {"labels": {"app": "renamed"}}})
    gate.set()
    assert messages(waiting) == [b"\x01", b"\x01renamed", SUCCESS]
    assert [each.code for each in fake_cluster.requests.matching(resource="pods/exec")] == [101]


def test_a_dialogue_that_ends_with_the_input(db, connect):
    db.on_exec(lambda call: call.stdout.writelines(line.upper() for line in call.stdin))
    session = connect(f"{EXEC}&stdin=true")
    session.send("\x00one\n")
    assert [session.recv(), session.recv()] == [b"\x01", b"\x01ONE\n"]
    session.send_binary(b"\x00two")
    session.send_binary(b"\xff\x00")
    assert messages(session) == [b"\x01TWO", SUCCESS]


def test_a_program_can_be_given_the_streams(db, connect):
    program = [sys.executable, "-Sc", "import sys; print(len(sys.stdin.read()), end=''); sys.exit(7)"]
    db.on_exec(lambda call: subprocess.run(program, stdin=call.stdin, stdout=call.stdout, check=False))
    session = connect(f"{EXEC}&stdin=true")
    session.send_binary(bytes(1 + 5 * 2**20))
    session.send_binary(b"\xff\x00")
    _, output, status = messages(session)
    assert (output, json.loads(status[1:])["details"]["causes"][0]["message"]) == (b"\x015242880", "7")


def test_a_terminal_has_one_stream_and_its_own_line_ends(db, connect):
    db.on_exec(lambda call: subprocess.CompletedProcess([], 0, f"{call.tty}\n", "error\n"))
    session = connect(f"{EXEC}&stderr=true&tty=true")
    session.send_binary(b'\x04{"Width":80,"Height":24}')
    *output, status = messages(session)
    assert ({each[0] for each in output}, status) == ({1}, SUCCESS)
    assert b"".join(each[1:] for each in output) == b"True\r\nerror\r\n"


@pytest.mark.parametrize(
    ("offered", "chosen", "cause"),
    [
        (f"{V4}, {V5}", V5, "command terminated with exit code 3"),
        (V4, V4, "error executing command [run it], exit code 3"),
        ("v4.base64.channel.k8s.io", "v4.base64.channel.k8s.io", "error executing command [run it], exit code 3"),
        ("bogus,channel.k8s.io", "channel.k8s.io", "error executing command [run it], exit code 3"),
        ("", None, "error executing command [run it], exit code 3"),
    ],
)
def test_each_protocol(db, connect, offered, chosen, cause):
    db.on_exec(lambda call: ("out", 3))
    session = connect(EXEC, offered)
    found = [bytes([int(each[:1])]) + b64decode(each[1:]) if "64" in offered else each for each in messages(session)]
    assert (session.getheaders().get("sec-websocket-protocol"), found[:2]) == (chosen, [b"\x01", b"\x01out"])
    message = json.loads(found[2][1:])["message"] if offered.startswith("v") else found[2][1:].decode()
    assert (found[2][0], message) == (3, f"command terminated with non-zero exit code: {cause}")


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (lambda call: pytest.fail("no"), "raised no"),
        (lambda call: sys.exit(1), "SystemExit"),
        (lambda call: ["out"], "return the output, an exit code"),
        (lambda call: 256, "not an exit code"),
    ],
)
def test_a_function_that_fails_fails_the_exec(db, connect, caplog, function, text):
    db.on_exec(function)
    status = json.loads(messages(connect(EXEC))[-1][1:])
    assert (status["reason"], text in status["message"]) == ("InternalError", True)
    assert "the function that answers ['run', 'it'] in pod default/db failed" in caplog.text


@pytest.mark.parametrize("who_ends", ["container", "client"])
def test_a_function_is_let_go_when_its_session_ends(db, connect, who_ends):
    is_free = threading.Event()
    db.on_exec(lambda call: call.stdin.read() or is_free.set())
    session = connect(f"{EXEC}&stdin=true")
    if who_ends == "client":
        session.close()
    else:
        db.fail()
        assert json.loads(messages(session)[-1][1:])["details"]["causes"][0]["message"] == "137"
    assert is_free.wait(60)


def test_output_without_end_stops_as_soon_as_the_client_is_gone(db, connect, caplog):
    """asyncio logs each write to a dead connection, from the sixth on. No other request is served during those."""
    ended = threading.Semaphore(0)

    def flood(call):
        subprocess.run(["yes"], stdout=call.stdout, stderr=call.stderr, check=False)
        ended.release()

    db.on_exec(flood)
    for _ in range(10):
        session = connect(EXEC)
        assert b"y\n" in b"".join(session.recv_data()[1] for _ in range(20))
        session.shutdown()
        assert ended.acquire(timeout=60)
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("absent/exec?stdout=true", (404, 'pods "absent" not found')),
        ("db/exec?stdout=true", (400, "a container name must be specified for pod db, choose one of: [app helper]")),
        ("db/attach?container=z", (400, "container z is not valid for pod db")),
        ("db/exec?container=app", (400, "you must specify at least 1 of stdin, stdout, stderr")),
        ("nowhere/exec?stdout=true", (400, "pod nowhere does not have a host assigned")),
        ("done/exec?stdout=true", (500, 'container not found ("app")')),
        ("done/attach?stdout=true", (500, "container app not found in pod done_default")),
        ("done/portforward?ports=80", (500, 'pod not found ("done_default")')),
        ("db/portforward", (400, 'query parameter "port" is required')),
        ("db/portforward?ports=0", (400, 'port "0" must be > 0')),
        ("db/portforward?ports=x", (400, 'cannot convert to []int32: strconv.ParseUint: parsing "x": invalid syntax')),
    ],
)
def test_refusals(fake_cluster, db, connect, path, expected):
    fake_cluster.apply([idle_pod("nowhere"), pod("done", annotations=told(exit_code=0), restartPolicy="Never")])
    fake_cluster.settle()
    assert refusal(connect, path, V4) == expected


def test_other_protocols_are_refused_by_name(fake_cluster, db, connect):
    db.on_exec(lambda call: "out")
    assert "v3.channel.k8s.io is not supported" in refusal(connect, EXEC, "v3.channel.k8s.io")[1]
    with Rest(fake_cluster.kubeconfig) as rest:
        path, query = url(pod("db"), "exec"), {"container": "app", "stdout": "true"}
        assert rest.call("POST", path, **query).body["message"] == "Upgrade request required"
        answer = rest.call("POST", path, headers={"Connection": "Upgrade", "Upgrade": "SPDY/3.1"}, **query)
        assert answer.body["message"].startswith("fakecluster does not model an upgrade to SPDY/3.1")


def test_exec_needs_a_node_that_is_up(fake_cluster, db, connect):
    fake_cluster.kubelet.node_down("node-1")
    assert refusal(connect, EXEC)[1].startswith("error dialing backend")


def test_exec_is_authorized_and_admitted(fake_cluster, db, connect):
    db.on_exec(lambda call: None)
    user = {"Impersonate-User": "ann"}
    assert 'cannot get resource "pods/exec"' in refusal(connect, EXEC, **user)[1]
    fake_cluster.apply(POLICY)
    assert "denied request: no run" in refusal(connect, EXEC)[1]
    assert messages(connect(EXEC.replace("=run", "=walk")))[-1] == SUCCESS


POLICY = """
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-run}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CONNECT], resources: [pods/exec]}]
  validations: [{expression: "object.command[0] != 'run'", message: no run}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-run}
spec: {policyName: no-run, validationActions: [Deny]}
"""


def test_attach_shows_what_is_logged_from_then_on_unless_it_is_answered(fake_cluster, db, connect):
    db.log("before\n")
    fake_cluster.settle()
    session = connect("db/attach?container=app&stdout=true")
    db.on_attach(lambda call: f"attached {call.command}")
    assert messages(connect("db/attach?container=app&stdout=true")) == [b"\x01", b"\x01attached []", SUCCESS]
    db.log("before\nafter\n").complete()
    assert messages(session) == [b"\x01", b"\x01after\n", SUCCESS]


@pytest.mark.parametrize("ending", ["complete", "crash_loop", "delete"])
def test_a_log_is_followed_until_the_container_ends(fake_cluster, db, api, ending):
    own = fake_cluster.kubelet.pod("db").log("one\ntwo\n")
    log = api.read_namespaced_pod_log(
        "db", "default", container="app", follow=True, tail_lines=1, _preload_content=False
    )
    assert log.readline() == b"two\n"
    own.log("one\ntwo\nthree\n").log("other\n")
    fake_cluster.delete("pod", "db") if ending == "delete" else getattr(own, ending)()
    assert log.read() == b"three\nother\n"


def test_a_followed_log_ends_at_its_limit_and_comes_over_a_websocket_too(fake_cluster, db, connect):
    own = fake_cluster.kubelet.pod("db").log("one\n")
    session = connect("db/log?container=app&follow=true&limitBytes=6", "binary.k8s.io")
    own.log("two\n")
    assert messages(session) == [b"", b"one\n", b"tw"]


def test_the_official_client_forwards_ports(db, api, shouting_port):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        db.forward_port(5432, to=shouting_port).forward_port(81, to=closed.getsockname()[1])
        forward = portforward(api.connect_get_namespaced_pod_portforward, "db", "default", ports="80,81,5432")
        forward.socket(5432).sendall(b"hello\n")
        assert forward.socket(5432).recv(100) == b"HELLO\n"
    assert ".forward_port(80, to=LOCAL_PORT)" in forward.error(80)
    assert forward.error(81).endswith("connect: connection refused")
    db.complete()
    assert forward.socket(5432).recv(100) == b""
    eventually(lambda: not forward.connected)
    forward.close()
    forward.websocket.shutdown()


async def test_kr8s_forwards_a_port(db, shouting_port):
    db.forward_port(5432, to=shouting_port)
    async with (await kr8s.asyncio.objects.Pod.get("db")).portforward(5432, local_port=None) as port:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"hello\n")
        assert await reader.readline() == b"HELLO\n"
        writer.close()


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda kubelet: kubelet.pod("absent").on_exec(print), LookupError),
        (lambda kubelet: kubelet.pods().on_exec("output"), TypeError),
        (lambda kubelet: kubelet.pods().forward_port(80, to="localhost:80"), ValueError),
    ],
)
def test_a_bad_call_is_refused(frozen, call, error):
    with pytest.raises(error):
        call(frozen.kubelet)
