import os

import pytest

from fakecluster.real import binaries
from schedcore.errors import InputError


def require_real(preface="", programs=(*binaries.PROGRAMS, "kubectl")):
    """The path of each program. Without them the test is skipped, or in CI fails."""
    try:
        return binaries.require(*programs)
    except InputError as error:
        outcome = pytest.fail if os.environ.get("FAKECLUSTER_REQUIRE_REAL") else pytest.skip
        outcome(f"{preface}{error}")
