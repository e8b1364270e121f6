"""Fails the test whose client caused a NotModelledWarning that a filter makes an error."""

import sys
from collections.abc import Generator

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    __tracebackhide__ = True
    try:
        yield
    except BaseException as failure:
        if fatal := _take():
            failure.add_note(f"A client was also warned: {fatal}")
        raise
    if fatal := _take():
        raise fatal


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def _take() -> Warning | None:
    gaps = sys.modules.get("fakecluster.runtime.gaps")  # A run that starts no cluster need not import it.
    return gaps.take_fatal() if gaps else None
