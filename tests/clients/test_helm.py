import re
from pathlib import Path

import pytest

from tests.support.objects import deployment, node, pod
from tests.support.rest import eventually
from tests.support.workloads import told

CHART = Path(__file__).parent / "chart"


@pytest.mark.real
def test_install_upgrade_and_uninstall(helm, served):
    assert "STATUS: deployed" in helm("install --wait shop", CHART)
    assert served.get(deployment())["status"]["readyReplicas"] == 2
    assert "REVISION: 2" in helm("upgrade --wait --set=replicas=4 shop", CHART)
    assert served.get(deployment())["status"]["readyReplicas"] == 4
    helm("uninstall --wait shop")
    eventually(lambda: not served.list(pod()))
    assert helm("list --short") == ""


@pytest.mark.real
def test_a_hook_that_expires_at_once_and_a_charts_test(helm, served):
    assert "STATUS: deployed" in helm("install --timeout=60s shop", CHART.with_name("hooks"))
    assert re.search(r"TEST SUITE: +connection\n(.*\n){2}Phase: +Succeeded", helm("test --timeout=60s shop"))
    served.patch(node("node-1"), {"metadata": {"annotations": told(exit_code=1)}})
    for name in ("node-2", "node-3"):
        served.delete(node(name))
    assert re.search("Phase: +Failed", helm("test --timeout=60s shop", code=1))
