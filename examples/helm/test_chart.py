import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not (shutil.which("helm") or os.environ.get("CI")), reason="helm is not installed")


@pytest.mark.fake_cluster(nodes={"count": 2, "cpu": "2"})
@pytest.mark.parametrize(("replicas", "ready"), [(3, 3), (5, 4)])
def test_how_many_replicas_fit(fake_cluster, replicas, ready):
    chart = Path(__file__).with_name("chart")
    subprocess.run(["helm", "install", "shop", chart, "--set", f"replicas={replicas}"], check=True)
    fake_cluster.settle()
    assert fake_cluster.get("Deployment", "shop")["status"]["readyReplicas"] == ready
