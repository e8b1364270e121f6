"""The descheduler and the estimator in the place of Karmada's: its command lines, its paths, and a member's rules."""

import asyncio
import json
import re
import socket
import subprocess

import pytest
import trustme
import urllib3
from click.testing import CliRunner

from schedcore import deploy
from schedcore.cli import main
from schedcore.estimator import credentials
from schedcore.estimator.client import Estimators
from schedcore.estimator.service import EstimatorService
from schedcore.estimator.sources import FOLLOWED, follow
from schedcore.estimator.wire import Demand, Workload
from schedcore.inventory import crds
from schedcore.kube.endpoint import Endpoint
from schedcore.model.resources import QUOTAS
from tests.support.commands import ROOT, read_until, running
from tests.support.objects import host, manifest
from tests.support.rest import eventually
from tests.support.services import connect

POD_IP = "127.0.0.7"
BINDS = f"--metrics-bind-address={POD_IP}:0 --health-probe-bind-address={POD_IP}:0"
CLIENT = "--scheduler-estimator-ca-file=ca --scheduler-estimator-cert-file=own --scheduler-estimator-key-file=own"
SERVER = "--cluster-name=east --grpc-auth-cert-file=own --grpc-auth-key-file=own --grpc-client-ca-file=ca"
KLOG = (
    "--enable-pprof --profiling-bind-address=:6060 --vmodule=x=4 --logtostderr=false --alsologtostderr -v=4"
    " --alsologtostderrthreshold=INFO --stderrthreshold=2 --legacy-stderr-threshold-behavior --add_dir_header"
    " --one-output --skip-headers --skip-log-headers --log-backtrace-at=x.go:1 --log_dir /logs --log-file=x"
    " --log-file-max-size=1 --log-flush-frequency=5s --log-json-info-buffer-size=1Ki --log-json-split-stream"
    " --log-text-info-buffer-size=0 --log-text-split-stream --logging-format text"
)
DEMAND = Demand("east", {"resourceRequest": {"cpu": "1"}}, workload=Workload("", "Deployment", "default", "web"))


@pytest.fixture
def files(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    authority.issue_cert(POD_IP).private_key_and_cert_chain_pem.write_to_path(tmp_path / "own")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("schedcore.process.logs.configure", lambda form: None)
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        f"descheduler {CLIENT} --logging-format=json --v=4",
        f"descheduler {CLIENT} --leader-elect-resource-namespace=karmada-system --v=2",
        f"descheduler {KLOG}",
        f"estimator {SERVER}",
        f"estimator {SERVER} --v=2 --feature-gates=ResourceQuotaEstimate=true,Unheard=false",
        f"estimator {SERVER} {KLOG} --parallelism=16",
    ],
)
def test_karmadas_command_lines_get_as_far_as_the_kubeconfig(files, line):
    result = CliRunner().invoke(main, [*line.split(), *BINDS.split(), "--kubeconfig=absent"], catch_exceptions=False)
    assert "absent: cannot read it" in result.stderr


@pytest.mark.parametrize("gates", ["AllAlpha", "AllAlpha=perhaps", "=true"])
def test_a_malformed_gate_is_refused(files, gates):
    result = CliRunner().invoke(main, ["estimator", "--cluster-name=east", f"--feature-gates={gates}"])
    assert (result.exit_code, "--feature-gates" in result.stderr) == (2, True)


def test_master_replaces_the_kubeconfigs_server(fake_cluster, tmp_path):
    assert Endpoint.from_kubeconfig(tmp_path / fake_cluster.kubeconfig, "127.0.0.7:1").url == "https://127.0.0.7:1"
    assert Endpoint.of_server("http://127.0.0.7:1").url == "http://127.0.0.7:1"


@pytest.mark.slow
def test_the_estimator_answers_at_the_pods_address(fake_cluster, files):
    fake_cluster.add_nodes(1, cpu=4)
    line = f"{SERVER} {BINDS} --feature-gates=AllAlpha=true,AllBeta=true --logging-format=json --v=4 --server-port=0"
    with running("schedcore", "estimator", f"--kubeconfig={fake_cluster.kubeconfig}", *line.split()) as process:
        health = json.loads(read_until(process, ".*health on.*")[0])["message"].split()[-1]
        address = read_until(process, r"listening on ([\d.:]+)")[1]
        tls = credentials.of_client(files / "ca", files / "own", files / "own")
        with Estimators({"east": address}, 60, tls) as estimators, urllib3.PoolManager() as http:
            assert http.request("GET", f"http://{health}/healthz").status == 200
            assert asyncio.run(estimators.available(DEMAND)) == 4
        assert address.startswith(f"{POD_IP}:")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.8", int(address.split(":")[1])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "address"),
    [("--health-probe-bind-address=0", "127.0.0.1"), ("--listen=127.0.0.9:0", "127.0.0.9")],
)
def test_where_else_the_estimator_listens(fake_cluster, flag, address):
    flags = "--cluster-name=east", "--server-port=0", *BINDS.split(), flag
    with running("schedcore", "estimator", "--kubeconfig", fake_cluster.kubeconfig, *flags) as process:
        assert read_until(process, r"listening on ([\d.]+)")[1] == address


@pytest.mark.parametrize("name", ["descheduler", "scheduler-estimator"])
def test_the_image_has_the_paths_that_karmada_calls(tmp_path, name):
    (step,) = re.findall(r"^RUN (printf (?:.*\\\n)*.*)", (ROOT / "Dockerfile").read_text(), re.M)
    subprocess.run(["sh", "-c", step.replace("/bin/karmada-", "karmada-")], cwd=tmp_path, check=True)
    (tmp_path / "schedcore").write_text('#!/bin/sh\nprintf "%s|" "$@"')
    (tmp_path / "schedcore").chmod(0o755)
    called = subprocess.check_output([tmp_path / f"karmada-{name}", "--a=b c"], env={"PATH": tmp_path}, text=True)
    assert called == f"{name.removeprefix('scheduler-')}|--a=b c|"


def test_the_printed_rules_are_those_that_the_estimator_needs():
    (role,) = [each for each in deploy.manifests("estimator", namespace="x") if each["kind"] == "ClusterRole"]
    granted = {(*rule["apiGroups"], name, *rule["verbs"]) for rule in role["rules"] for name in rule["resources"]}
    assert granted == {(each.group, each.plural, "list", "watch") for each in FOLLOWED}


async def test_the_printed_account_sees_all_that_limits_room(fake_cluster):
    fake_cluster.add_nodes(1, cpu=4)
    fake_cluster.apply(manifest("v1", "ResourceQuota", "one", spec={"hard": {"pods": "1"}}))
    fake_cluster.apply(deploy.manifests("estimator", namespace="tools"))
    with fake_cluster.as_service_account("schedcore-estimator", namespace="tools") as account:
        async with connect(account) as api, follow(api) as informers:
            await informers.synced()
            assert EstimatorService(api, informers, "east").available_replicas(DEMAND) == 1
            assert informers.forbidden() == []


async def test_it_does_without_what_it_may_not_read_and_says_so(fake_cluster, caplog):
    fake_cluster.add_nodes(1, cpu=4)
    fake_cluster.apply(manifest("v1", "ResourceQuota", "one", spec={"hard": {"pods": "1"}}))
    refusal = fake_cluster.faults.fail(403, verb="list", resource="resourcequotas", times=None)
    async with connect(fake_cluster) as api, follow(api) as informers:
        await informers.synced()
        service = EstimatorService(api, informers, "east")
        assert (service.available_replicas(DEMAND), informers.forbidden()) == (4, [QUOTAS])
        refusal.remove()
        await asyncio.to_thread(eventually, lambda: not informers.forbidden())
        assert service.available_replicas(DEMAND) == 1
    assert [each.message.partition(":")[0] for each in caplog.records] == ["doing without resourcequotas for now"]


async def test_it_finds_an_inventory_that_is_installed_later(fake_cluster):
    (only,) = fake_cluster.add_nodes(1, cpu=4)
    async with connect(fake_cluster) as api, follow(api) as informers:
        await informers.synced()
        service = EstimatorService(api, informers, "east")
        assert (service.available_replicas(DEMAND), informers.forbidden()) == (4, [])
        fake_cluster.apply(crds.PATH)
        fake_cluster.apply(host(only["metadata"]["name"], maintenance=True))
        await informers.catch_up()
        assert service.available_replicas(DEMAND) == 0
