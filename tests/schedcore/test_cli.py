import socket

import pytest
import urllib3

from fakecluster import FakeCluster
from fakecluster.karmada import hub
from tests.support.commands import read_until, run, running
from tests.support.objects import binding, deployment, host, network, pod
from tests.support.rest import eventually

LISTENING = r"listening on (127\.0\.0\.1:\d+)"


@pytest.mark.slow
def test_the_extender_serves_a_cluster_until_it_is_stopped(fake_cluster):
    fake_cluster.apply([run("schedcore", "crds").stdout, host("a", networks=["net"]), host("b"), network()])
    arguments = "--kubeconfig", fake_cluster.kubeconfig, "--listen", "127.0.0.1:0", "--network-annotation", "x/net"
    with running("schedcore", "extender", *arguments) as process, urllib3.PoolManager() as http:
        url = f"http://{read_until(process, LISTENING)[1]}"
        eventually(lambda: http.request("GET", f"{url}/readyz").status == 200)
        request = {"Pod": pod(annotations={"x/net": "net"}), "NodeNames": ["a", "b"]}
        assert http.request("POST", f"{url}/k8s/predicates", json=request).json()["NodeNames"] == ["a"]
        process.terminate()
        assert process.wait(60) == 0


@pytest.mark.slow
def test_the_descheduler_asks_an_estimator(fake_cluster):
    with FakeCluster(frozen_clock=True) as member:  # Its time stands long before the estimator's.
        member.add_nodes(1, cpu=5)
        member.apply(deployment(replicas=8, requests={"cpu": 1}))
        member.settle()
        fake_cluster.apply([hub.CRDS_PATH, binding(east=8)])
        arguments = "--kubeconfig", member.kubeconfig, "--cluster-name", "east", "--listen", "127.0.0.1:0"
        no_ports = "--health-probe-bind-address=0", "--metrics-bind-address=0"
        with running("schedcore", "estimator", *arguments, *no_ports) as estimator:
            address = read_until(estimator, LISTENING)[1]
            options = f"--estimator=east={address}", "--scheduler-estimator-timeout=60s"
            result = run("schedcore", "descheduler", "--once", "--kubeconfig", fake_cluster.kubeconfig, *options)
            estimator.terminate()
            assert estimator.wait(60) == 0
    assert result.returncode == 0, result.stderr
    assert fake_cluster.get("rb", "web")["spec"]["clusters"] == [{"name": "east", "replicas": 5}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["extender", "--kubeconfig", "gone"], "gone: cannot read it"),
        (["extender", "--kubeconfig", "odd"], "odd: not a usable kubeconfig"),
        (["extender", "--listen", "8897x"], "is not HOST:PORT"),
        (["extender", "--listen", "127.0.0.1:{taken}"], "Address already in use"),
        (["extender", "--predicates", "nework"], "unknown predicate"),
        (["descheduler", "--once"], "cannot list ResourceBindings"),
        (["descheduler", "--unschedulable-threshold", "-5m"], "is not a duration"),
        (["descheduler", "--estimator", "east"], "is not CLUSTER=HOST:PORT"),
        (["descheduler", "--kube-api-qps=nan"], "'nan' is not a number"),
        (["drain", "node-1", "--utilization-threshold=nan"], "'nan' is not a number"),
    ],
)
@pytest.mark.slow
def test_bad_input(fake_cluster, tmp_path, arguments, message):
    (tmp_path / "odd").write_text("kind: Config")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        name, *options = (each.format(taken=taken.getsockname()[1]) for each in arguments)
        result = run("schedcore", name, "--kubeconfig", fake_cluster.kubeconfig, *options, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
