"""A test that hangs costs a limited time, and is named."""

import subprocess
import sys

import pytest

from tests.support.commands import ROOT

HANGS = """
import asyncio
import pytest
from fakecluster.runtime import loop

async def never_ends():
    await asyncio.Event().wait()

@pytest.fixture
def stuck():
    yield
    loop.run(never_ends())

def test_fails(stuck):
    assert 1 == 2, "the first cause"

def test_passes():
    pass
"""


@pytest.mark.slow
def test_a_hang_in_the_teardown_of_a_failed_test_is_reported_with_the_failure(tmp_path):
    (tmp_path / "test_hangs.py").write_text(HANGS)
    options = ["-p", "tests.support.watchdog", "--hang-seconds=5", "-n", "1", "--rootdir", tmp_path]
    command = [sys.executable, "-m", "pytest", *options, tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120, check=False)
    assert result.returncode == 1
    assert "test_hangs.py::test_fails has hung for 5 s." in result.stderr
    assert "in never_ends" in result.stderr
    assert "the first cause" in result.stdout
    assert "1 passed" in result.stdout
