"""The descheduler's and the estimator's commands, and the parts that make them services."""

import socket

import pytest
import trustme
import urllib3

from fakecluster import FakeFleet
from schedcore.descheduler.directory import Directory
from schedcore.descheduler.naming import Naming
from schedcore.descheduler.queue import Queue
from schedcore.estimator.client import Estimators
from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Question
from schedcore.kube.rate_limit import RateLimiter
from schedcore.model.objects import Key
from schedcore.model.resources import CLUSTERS
from tests.support.commands import read_until, run, running
from tests.support.objects import deployment, manifest
from tests.support.rest import eventually
from tests.support.services import connect

NO_PORTS = "--health-probe-bind-address=0", "--metrics-bind-address=0"
PATIENT = "--scheduler-estimator-timeout=60s"


@pytest.fixture
def fleet():
    """Three of east's eight replicas have been stuck for six minutes."""
    with FakeFleet(frozen_clock=True) as fleet:
        fleet.add_member("east").add_nodes(1, cpu=8)
        fleet.hub.apply(deployment(replicas=8, requests={"cpu": 1}, strategy={"type": "Recreate"}))
        fleet.propagate("web")
        fleet.settle()
        fleet.hub.apply(deployment(replicas=8, requests={"cpu": "1600m"}))
        fleet.clock.advance("6m")
        yield fleet


def service(address, cluster="east", **spec):
    host, _, port = address.partition(":")
    spec = {"type": "ExternalName", "externalName": host, "ports": [{"port": 10352, "targetPort": int(port)}], **spec}
    name = f"karmada-scheduler-estimator-{cluster}"
    return manifest("v1", "Service", name, {"namespace": "karmada-system"}, spec=spec)


def descheduler(fleet, *flags):
    return "schedcore", "descheduler", "--kubeconfig", fleet.hub.kubeconfig, PATIENT, *flags


@pytest.mark.slow
def test_it_finds_the_estimator_leads_and_tries_a_failed_update_again(fleet):
    fleet.hub.apply(service(fleet.estimators["east"].address))
    fault = fleet.hub.faults.fail(500, verb="update", resource="resourcebindings", times=3)
    flags = "--health-probe-bind-address=0", "--metrics-bind-address=127.0.0.1:0", "--descheduling-interval=1h"
    with running(*descheduler(fleet, *flags)) as process, urllib3.PoolManager() as http:
        url = "http://" + read_until(process, r"metrics on ([\d.:]+)")[1]
        eventually(lambda: b'outcome="descheduled"} 1.0' in http.request("GET", f"{url}/metrics").data)
        assert fleet.hub.get("lease", "karmada-descheduler", "karmada-system")["spec"]["holderIdentity"]
        process.terminate()
        assert process.wait(60) == 0
    assert (fleet.replicas("web"), fault.hits) == ({"east": 5}, 3)


@pytest.mark.slow
def test_a_follower_does_not_sweep(fleet):
    holder = {"holderIdentity": "another", "leaseDurationSeconds": 3600}
    lease = manifest("coordination.k8s.io/v1", "Lease", "karmada-descheduler", {"namespace": "karmada-system"})
    fleet.hub.apply(lease | {"spec": holder})
    flags = *NO_PORTS, f"--estimator=east={fleet.estimators['east'].address}", "--leader-elect-retry-period=50ms"
    with running(*descheduler(fleet, *flags)):
        eventually(lambda: len(fleet.hub.requests.matching("get", "leases")) > 5)
        assert fleet.replicas("web") == {"east": 8}
        fleet.hub.apply(lease | {"spec": {"holderIdentity": ""}})
        eventually(lambda: fleet.replicas("web") == {"east": 5})


@pytest.mark.slow
def test_without_its_lease_it_does_not_act_and_says_why(fleet):
    check_it_waits_for_its_lease(fleet, prelude="")


def check_it_waits_for_its_lease(fleet, prelude):
    flags = (
        f"--estimator=east={fleet.estimators['east'].address}",
        "--leader-elect-resource-namespace=absent",
        "--leader-elect-retry-period=50ms",
        "--health-probe-bind-address=127.0.0.1:0",
        "--metrics-bind-address=0",
    )
    with running(*descheduler(fleet, *flags), prelude=prelude) as process, urllib3.PoolManager() as http:
        url = "http://" + read_until(process, r"health on ([\d.:]+)")[1] + "/readyz"
        eventually(
            lambda: len(fleet.hub.requests.matching("create", "leases")) > 5 or fleet.replicas("web")["east"] < 8
        )
        assert fleet.replicas("web") == {"east": 8}, "it has acted without its Lease"
        reply = http.request("GET", url)
        assert reply.status == 503
        assert b'Lease absent/karmada-descheduler: namespaces "absent" not found' in reply.data
        fleet.hub.apply(manifest("v1", "Namespace", "absent"))
        eventually(lambda: fleet.replicas("web") == {"east": 5})
        assert http.request("GET", url).status == 200


@pytest.mark.slow
def test_a_port_that_is_taken_is_an_error(fleet):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = "--health-probe-bind-address=0", f"--metrics-bind-address=:{taken.getsockname()[1]}"
        result = run(*descheduler(fleet, *flags))
    assert (result.returncode, "give --metrics-bind-address another address" in result.stderr) == (2, True)


def test_a_dry_run_writes_nothing(fleet):
    with running(
        *descheduler(fleet, *NO_PORTS, "--dry-run", f"--estimator=east={fleet.estimators['east'].address}")
    ) as process:
        read_until(process, r"in a dry run: .* 3 replica\(s\) in cluster\(east\)")
    assert {request.verb for request in fleet.hub.requests} <= {"get", "list", "watch"}


@pytest.mark.slow
def test_mutual_tls(fleet, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own")
    serving = "--grpc-auth-cert-file=own", "--grpc-auth-key-file=own", "--grpc-client-ca-file=ca", "--server-port=0"
    own = "--kubeconfig", fleet.members["east"].kubeconfig, "--cluster-name=east", *NO_PORTS
    with running("schedcore", "estimator", *own, *serving, cwd=tmp_path) as estimator:
        address = read_until(estimator, r"listening on ([\d.:]+)")[1]
        trusting = "--once", f"--estimator=east={address}", "--scheduler-estimator-ca-file=ca"
        assert "its estimator failed" in run(*descheduler(fleet, *trusting), cwd=tmp_path).stderr
        assert fleet.replicas("web") == {"east": 8}
        run(
            *descheduler(fleet, *trusting, "--scheduler-estimator-cert-file=own", "--scheduler-estimator-key-file=own"),
            cwd=tmp_path,
        )
    assert fleet.replicas("web") == {"east": 5}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--scheduler-estimator-ca-file=gone", "gone: not usable for TLS"),
        ("--insecure-skip-estimator-verify", "give --scheduler-estimator-ca-file"),
        ("--metrics-bind-address=nowhere", "is not HOST:PORT"),
    ],
)
@pytest.mark.slow
def test_bad_flags(flag, message):
    result = run("schedcore", "descheduler", flag)
    assert (result.returncode, message in result.stderr) == (2, True)


def test_addresses_by_karmadas_naming():
    name = "karmada-scheduler-estimator-east.karmada-system.svc"
    assert Naming().addresses("east", None) == [f"{name}.cluster.local:10352", f"{name}:10352"]
    assert Naming().addresses("east", service("east.example:9000")) == ["east.example:9000"]
    with pytest.raises(ValueError, match="of type ClusterIP"):
        Naming().addresses("east", service("east.example:9000", type="ClusterIP"))
    with pytest.raises(ValueError, match="has no port 10352"):
        Naming().addresses("east", service("east.example:9000", ports=[{"port": 10352, "targetPort": "grpc"}]))


async def test_connections_follow_clusters_and_services(fake_fleet):
    question, west = Question("west", None, 0), manifest(CLUSTERS.api_version, "Cluster", "west")
    async with connect(fake_fleet.hub) as api, serve_estimator(lambda question: 2) as later:
        with Estimators({}, timeout=30) as estimators:
            directory = Directory(api, estimators, Naming())
            async with directory.clusters as clusters:
                async with serve_estimator(lambda question: 1) as first:
                    fake_fleet.hub.apply([service(f"127.0.0.1:{first}", "west"), west])
                    await clusters.catch_up()
                    assert await directory.ask(question) == 1
                fake_fleet.hub.apply(service(f"127.0.0.1:{later}", "west"))
                with pytest.raises(Unavailable):
                    await directory.ask(question)
                assert await directory.ask(question) == 2
                await api.delete(CLUSTERS, west)
                await clusters.catch_up()
                with pytest.raises(EstimateError, match="cluster west does not exist in estimator cache"):
                    await directory.ask(question)


async def test_the_queue_holds_a_key_once_and_backs_off():
    queue, first, second = Queue(), Key("a", "first"), Key("a", "second")
    for key in (first, second, first):
        queue.add(key)
    assert ([await queue.take(), await queue.take()], len(queue)) == ([first, second], 0)
    delays = [queue.failed(first) for _ in range(2000)]
    assert (delays[:3], delays[-1]) == ([0.005, 0.01, 0.02], 1000)
    queue.succeeded(first)
    assert (queue.failed(first), await queue.take()) == (0.005, first)


def test_the_throttle_allows_a_burst_and_then_its_rate():
    throttle = RateLimiter(per_second=2, burst=3)
    assert [throttle.delay(100) for _ in range(5)] == [0, 0, 0, 0.5, 1]
    assert [throttle.delay(200) for _ in range(4)] == [0, 0, 0, 0.5]
