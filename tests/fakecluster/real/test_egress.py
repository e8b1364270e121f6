"""The real API server dials no node, pod or Service, and no webhook beyond loopback.

Every address here leads to a listener of the test's own, so that even a failure sends nothing off this machine.
"""

import select
import socket
from contextlib import AsyncExitStack

import pytest

from fakecluster.real.plane import control_plane
from fakecluster.runtime import loop
from tests.support.objects import config_map, idle_pod, node
from tests.support.rest import Rest, eventually, url

pytestmark = pytest.mark.real

REFUSAL = "no-kubelet-or-container-runs-on-this-control-plane"


@pytest.fixture(scope="module")
def api():
    stack = AsyncExitStack()
    try:
        with Rest(loop.run(stack.enter_async_context(control_plane(controllers=False))).kubeconfig) as rest:
            yield rest
    finally:
        loop.run(stack.aclose())


@pytest.fixture
def decoy():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def was_dialled(decoy):
    return bool(select.select([decoy], [], [], 0)[0])


def pod_on(api, decoy, name, **addresses):
    """A pod on a node whose kubelet is the decoy."""
    status = {
        "addresses": [{"type": kind, "address": address} for kind, address in addresses.items()],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": decoy.getsockname()[1]}},
    }
    return api.create(node(name) | {"status": status}, idle_pod(name, nodeName=name))


def test_no_kubelet_is_dialled(api, decoy):
    pod = pod_on(api, decoy, "both", Hostname="localhost", InternalIP="127.0.0.1")
    upgrade = {"Connection": "Upgrade", "Upgrade": "SPDY/3.1"}
    for answer in (
        api.call("GET", url(pod, "log")),
        api.call("POST", url(pod, "exec"), headers=upgrade, command="true", stdout="true"),
        api.call("POST", url(pod, "attach"), headers=upgrade, stdout="true"),
        api.call("POST", url(pod, "portforward"), headers=upgrade),
    ):
        assert REFUSAL in str(answer.body)
        assert "localhost" not in str(answer.body)
    assert not was_dialled(decoy)


def test_a_nodes_name_is_not_looked_up(api, decoy):
    pod = pod_on(api, decoy, "localhost", Hostname="localhost", InternalDNS="localhost", ExternalDNS="localhost")
    for path in (url(pod, "log"), "/api/v1/nodes/localhost/proxy/healthz"):
        assert "no preferred addresses found" in api.call("GET", path).body["message"]
    assert not was_dialled(decoy)


def refusal_by_webhook(api, name, client_config):
    webhook = {
        "name": f"{name}.example.com",
        "clientConfig": client_config,
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}],
        "objectSelector": {"matchLabels": {"webhook": name}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "timeoutSeconds": 2,
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    api.create(kind | {"metadata": {"name": name}, "webhooks": [webhook]})
    return eventually(lambda: api.post(config_map(labels={"webhook": name}), dryRun="All").body["message"])


def test_no_service_is_dialled(api, decoy):
    spec = {"type": "ExternalName", "externalName": "localhost"}
    api.create({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "hook"}, "spec": spec})
    service = {"namespace": "default", "name": "hook", "port": decoy.getsockname()[1]}
    assert REFUSAL in refusal_by_webhook(api, "service", {"service": service})
    assert not was_dialled(decoy)


def test_a_webhooks_url_is_dialled_only_on_loopback(api, decoy):
    port = decoy.getsockname()[1]
    # Go does not count 0.0.0.0 as loopback, though a connection to it would reach the decoy.
    assert "proxyconnect" in refusal_by_webhook(api, "beyond", {"url": f"https://0.0.0.0:{port}"})
    assert not was_dialled(decoy)
    refusal_by_webhook(api, "loopback", {"url": f"https://127.0.0.1:{port}"})
    assert was_dialled(decoy)
