from collections import Counter

import pytest
from emptiest import schedule_once

from fakecluster import builders


@pytest.mark.fake_cluster(nodes=3)
def test_pods_are_spread_evenly(fake_cluster):
    fake_cluster.apply([builders.pod(f"web-{i}", schedulerName="emptiest") for i in range(6)])
    schedule_once()
    pods = [fake_cluster.wait_for("pod", f"web-{i}", {"status": {"phase": "Running"}}) for i in range(6)]
    assert Counter(pod["spec"]["nodeName"] for pod in pods) == {"node-1": 2, "node-2": 2, "node-3": 2}
