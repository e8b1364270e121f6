import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.parity.api.harness.cases import edited
from tests.parity.api.harness.widgets import definition, record, version, widget
from tests.support.objects import config_map
from tests.support.rest import eventually

pytestmark = pytest.mark.slow
OPERATOR = Path(__file__).parent / "widget_operator.py"
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def test_an_operator_with_a_finalizer(served):
    schema = {"schema.openAPIV3Schema.properties.status": ANYTHING}
    served.create(definition(edited(version(record(), subresources={"status": {}}), schema)), widget())
    command = [sys.executable, "-m", "kopf", "run", "--standalone", "--all-namespaces", OPERATOR]
    with subprocess.Popen(command, env=os.environ | {"KUBECONFIG": served.kubeconfig}) as operator:
        try:
            assert eventually(lambda: served.get(widget())["status"]["made"]) == {"child": "w"}
            assert "deletionTimestamp" in served.delete(widget())["metadata"]
            eventually(lambda: not served.exists(widget()) and not served.exists(config_map("w")))
            assert served.exists(config_map("farewell"))
        finally:
            operator.kill()
