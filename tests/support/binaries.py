import os

import pytest

from fakecluster.real import binaries
from schedcore.errors import InputError


def require_real(preface="", programs=(*binaries.PROGRAMS, "kubectl")):
    """The path of each program. Without them the test is skipped, or in CI fails."""
    try:
        return binaries.require(*programs)
    except InputError as error:
        _do_without(f"{preface}{error}")


def require_current_etcd():
    """For a test of streaming lists or of the watch cache."""
    require_real()
    if shortcoming := binaries.etcd_shortcoming():
        _do_without(shortcoming)


def _do_without(reason):
    (pytest.fail if os.environ.get("FAKECLUSTER_REQUIRE_REAL") else pytest.skip)(reason)
