from pathlib import Path

import pytest

from tests.support.objects import deployment, pod
from tests.support.rest import eventually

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
