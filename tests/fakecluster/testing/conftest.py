import os
import subprocess
import sys
import textwrap

import pytest

collect_ignore = ["isolation/project"]


@pytest.fixture
def project(tmp_path):
    """Runs pytest in a folder of its own, on one file of this text. A variable that is None is removed."""

    def run(text, *arguments, **variables):
        (tmp_path / "test_it.py").write_text(textwrap.dedent(text))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment = {name: str(value) for name, value in (inherited | variables).items() if value is not None}
        command = [sys.executable, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", *arguments]
        options = {"capture_output": True, "text": True, "check": False, "timeout": 600}
        return subprocess.run(command, cwd=tmp_path, env=environment, **options).stdout

    return run
