"""The operator runs with only the rights that it ships with. These tests also pass with `--cluster-target local`."""

import os
import socket
import subprocess
import sys
import time
from base64 import b64encode
from pathlib import Path

import pytest
import trustme

from fakecluster import InputError

pytestmark = pytest.mark.fake_cluster(nodes=2, manifests="deploy")


@pytest.fixture(autouse=True)
def operator(fake_cluster, tmp_path):
    """Does what cert-manager and the Service would do, and starts the operator as its own account."""
    authority, pem, port = trustme.CA(), tmp_path / "tls.pem", free_port()
    authority.issue_cert("webhook.caches.svc").private_key_and_cert_chain_pem.write_to_path(pem)
    for kind in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"):
        (webhook,) = fake_cluster.get(kind, "cache-operator")["webhooks"]
        webhook["clientConfig"]["caBundle"] = b64encode(authority.cert_pem.bytes()).decode()
        fake_cluster.patch(kind, "cache-operator", {"webhooks": [webhook]})
    fake_cluster.route("caches/webhook", f"https://127.0.0.1:{port}")

    script = Path(__file__).with_name("cache_operator.py")
    command = [sys.executable, "-m", "kopf", "run", "--standalone", "--all-namespaces", script]
    settings = {"WEBHOOK_ADDRESS": f"127.0.0.1:{port}", "WEBHOOK_PEM": str(pem)}
    with (
        fake_cluster.as_service_account("operator", namespace="caches"),
        subprocess.Popen(command, env=os.environ | settings) as process,
    ):
        try:
            deadline = time.monotonic() + 90
            while not is_listening(port):
                assert process.poll() is None, "the operator has ended"
                assert time.monotonic() < deadline, "the operator does not listen"
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def cache(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "sessions"}, "spec": spec}


def test_a_cache_gets_the_default_image_and_is_deployed(fake_cluster):
    fake_cluster.apply(cache(replicas=3))
    deployment = fake_cluster.wait_for("Deployment", "sessions", {"status": {"readyReplicas": 3}}, timeout=90)
    assert deployment["spec"]["template"]["spec"]["containers"][0]["image"] == "redis:7"


def test_an_even_number_of_replicas_is_refused(fake_cluster):
    with pytest.raises(InputError, match="denied the request: a quorum needs an odd number of replicas"):
        fake_cluster.apply(cache(replicas=2))
    assert fake_cluster.list("caches") == []
