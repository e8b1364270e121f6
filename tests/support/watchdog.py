"""A pytest plugin that ends a process whose test hangs, after printing what every thread and task waits for.

pytest's own timeout and pytest-timeout are both switched off by a failure, and so miss a hang in the teardown after it.
Under xdist the test is then reported as crashed, and a new worker takes over the others.
"""

import asyncio
import faulthandler
import gc
import os
import signal

import pytest


def pytest_addoption(parser):
    parser.addoption("--hang-seconds", type=float, help="the longest that a set-up, a test or a teardown may take")


def pytest_configure(config):
    if seconds := config.getoption("--hang-seconds"):
        config.pluginmanager.register(_Watchdog(seconds))


class _Watchdog:
    def __init__(self, seconds):
        self._seconds = seconds
        self._stderr = os.fdopen(os.dup(2), "w")  # Descriptor 2 is captured while a test runs.

    def pytest_unconfigure(self):
        self._stderr.close()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item):
        signal.signal(signal.SIGALRM, lambda *_: self._give_up(item))
        signal.setitimer(signal.ITIMER_REAL, self._seconds)
        try:
            return (yield)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_makereport = pytest_runtest_setup

    def _give_up(self, item):
        try:
            print(f"\n{item.nodeid} has hung for {self._seconds:g} s.", file=self._stderr, flush=True)
            faulthandler.dump_traceback(self._stderr)
            for task in gc.get_objects():
                if issubclass(type(task), asyncio.Task) and not task.done():
                    print(repr(task), *_awaits(task.get_coro()), sep="\n", file=self._stderr, flush=True)
        finally:
            os._exit(1)  # An exception would not do: the loop that all clusters share may be what is stuck.


def _awaits(coroutine):
    while frame := getattr(coroutine, "cr_frame", None):
        yield f'  File "{frame.f_code.co_filename}", line {frame.f_lineno} in {frame.f_code.co_name}'
        coroutine = coroutine.cr_await
