"""The habits of the extender's command."""

import asyncio
import json
import ssl
from base64 import b64decode
from pathlib import Path

import pytest
import trustme
import urllib3

from schedcore.errors import InputError
from schedcore.files.reader import read_file
from schedcore.kube.api import ApiError
from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint
from schedcore.model.resources import HOSTS
from tests.schedcore.extender.harness import WANTS, addresses, extender
from tests.support.commands import read_until, run, running
from tests.support.objects import pod
from tests.support.rest import eventually

LISTENING = r"listening on (127\.0\.0\.1:\d+)"


def started(cluster, *flags):
    return running("schedcore", "extender", "--kubeconfig", cluster.kubeconfig, "--listen", "127.0.0.1:0", *flags)


def test_tls_admits_only_clients_of_the_authority(cluster, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own")
    files = f"--tls-cert-file={tmp_path}/own", f"--tls-private-key-file={tmp_path}/own"

    def health(issuer):
        context = ssl.create_default_context(cafile=tmp_path / "ca")
        if issuer:
            issuer.issue_cert("scheduler").configure_cert(context)
        with urllib3.PoolManager(ssl_context=context, retries=False) as http:
            return http.request("GET", f"https://{address}/healthz").status

    with started(cluster, *files, f"--client-ca-file={tmp_path}/ca") as process:
        address = read_until(process, LISTENING)[1]
        for stranger in (None, trustme.CA()):
            with pytest.raises(urllib3.exceptions.HTTPError):
                health(stranger)
        assert health(authority) == 200


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--client-ca-file=ca"], "needs both a certificate file and a key file"),
        (["--tls-cert-file=gone", "--tls-private-key-file=gone"], "gone"),
        (["--leader-elect-renew-deadline=1m"], "renew deadline < lease duration"),
    ],
)
@pytest.mark.slow
def test_bad_flags(cluster, flags, message):
    result = run("schedcore", "extender", "--kubeconfig", cluster.kubeconfig, *flags)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)


@pytest.mark.slow
def test_logs_metrics_and_a_stop_that_frees_the_lease(cluster):
    cluster.apply(pod(annotations=WANTS))
    flags = "--log-format=json", "--health-listen=127.0.0.1:0"
    with started(cluster, *flags) as process, urllib3.PoolManager() as http:
        health = "http://" + read_until(process, r"metrics on ([\d.:]+)")[1]
        bind = f"http://{read_until(process, LISTENING)[1]}/k8s/bind"
        request = {"PodName": "web", "PodNamespace": "default", "Node": "a"}
        eventually(lambda: http.request("POST", bind, json=request).json() == {"Error": ""})
        assert http.request("POST", f"{health}/k8s/bind", json=request).status == 404
        metrics = http.request("GET", f"{health}/metrics").data.decode().splitlines()
        process.terminate()
        lines = list(map(json.loads, process.stdout))
        assert process.wait(60) == 0
    assert 'schedcore_extender_requests_total{outcome="ok",verb="bind"} 1.0' in metrics
    assert "schedcore_extender_leader 1.0" in metrics
    assert [(line["pod"], line["node"]) for line in lines if "node" in line] == [("default/web", "a")]
    assert cluster.get("lease", "schedcore-extender", "kube-system")["spec"]["holderIdentity"] == ""


async def test_a_stop_waits_for_the_bind_that_is_under_way(cluster):
    cluster.apply(pod(annotations=WANTS))
    arrived, released = asyncio.Event(), asyncio.Event()

    async def hold(method, path, send):
        arrived.set()
        await released.wait()
        return await send()

    async with extender(cluster, election=None) as service:
        service.api.meddle = hold
        bind = asyncio.create_task(service.bind("web"))
        await arrived.wait()
        stop = asyncio.create_task(service.__aexit__())
        assert await service.call("/readyz", method="GET") == (503, "not ready: it is stopping")
        assert not stop.done()
        released.set()
        assert await bind == ""
        await stop
    assert addresses(cluster) == ["192.0.2.1"]


async def test_in_a_pod_it_reads_the_token_anew_for_each_request(cluster, tmp_path, monkeypatch):
    config = read_file(Path(cluster.kubeconfig))[0].value
    server = config["clusters"][0]["cluster"]
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", server["server"].rpartition(":")[2])
    with pytest.raises(InputError, match="cannot read the service account's token"):
        Endpoint.in_cluster(tmp_path)
    (tmp_path / "ca.crt").write_bytes(b64decode(server["certificate-authority-data"]))
    (tmp_path / "token").write_text("expired")
    async with HttpApi(Endpoint.in_cluster(tmp_path)) as api:
        with pytest.raises(ApiError, match="Unauthorized"):
            await api.list(HOSTS)
        (tmp_path / "token").write_text(config["users"][0]["user"]["token"] + "\n")
        assert len(await api.list(HOSTS)) == 2


def test_outside_a_pod_it_asks_for_a_kubeconfig(monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    result = run("schedcore", "extender")
    assert (result.returncode, "give --kubeconfig" in result.stderr) == (2, True)
