import shutil
from pathlib import Path

import pytest

from tests.support.decoy import Decoy


@pytest.fixture
def decoy():
    with Decoy() as decoy:
        yield decoy


@pytest.fixture
def developer(project, decoy, tmp_path):
    """Runs pytest as someone whose KUBECONFIG leads to the decoy, and checks the summary. `clients` can be imported."""
    shutil.copytree(Path(__file__).with_name("project"), tmp_path, dirs_exist_ok=True)
    usual = {"KUBECONFIG": decoy.write_kubeconfig(tmp_path / "prod"), "HOME": tmp_path}

    def run(text, summary, *arguments, **variables):
        output = project(text, *arguments, **(usual | variables))
        assert output.splitlines()[-1].startswith(summary), output
        return output

    return run
