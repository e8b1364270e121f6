import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.fake_cluster(nodes=2, manifests="crd.yaml")


@pytest.fixture(autouse=True)
def operator(fake_cluster):
    script = Path(__file__).with_name("site_operator.py")
    with subprocess.Popen([sys.executable, "-m", "kopf", "run", "--standalone", "--all-namespaces", script]) as process:
        yield
        process.kill()


def site(replicas):
    return {
        "apiVersion": "example.com/v1",
        "kind": "Site",
        "metadata": {"name": "shop"},
        "spec": {"replicas": replicas},
    }


def test_a_site_is_deployed_and_scaled(fake_cluster):
    for replicas in (2, 3):
        fake_cluster.apply(site(replicas))
        deployment = fake_cluster.wait_for("Deployment", "shop", {"status": {"readyReplicas": replicas}}, timeout=90)
    assert deployment["metadata"]["ownerReferences"][0]["kind"] == "Site"
