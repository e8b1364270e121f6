import subprocess
import sys

import pytest

from tests.support.commands import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("library", ["official", "dynamic", "kubernetes_asyncio", "kr8s", "lightkube"])
def test_a_python_client(served, library):
    """In a process of its own, because some keep threads and connections for good."""
    command = [sys.executable, "-m", "tests.clients.libraries", library, served.kubeconfig]
    assert subprocess.run(command, cwd=ROOT, timeout=120, check=False).returncode == 0
