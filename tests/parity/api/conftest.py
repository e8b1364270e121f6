"""Runs each case that takes `api` on the fake and then on kube-apiserver, and compares every answer.

Neither side has controllers, as in envtest, so nothing writes but the case.
"""

import inspect
from contextlib import AsyncExitStack

import pytest

from fakecluster import FakeCluster
from fakecluster.real.plane import control_plane
from fakecluster.runtime import loop
from tests.parity.api.harness.comparison import compare
from tests.parity.api.harness.recorder import Recorder
from tests.support.binaries import require_real


@pytest.fixture(scope="session")
def bare_plane():
    """A function that gives a client of the real server, which starts on first use."""
    stack, started = AsyncExitStack(), []

    def connect():
        if not started:
            started.append(loop.run(stack.enter_async_context(control_plane(controllers=False))))
        return Recorder(started[0].kubeconfig, is_real=True)

    yield connect
    loop.run(stack.aclose())


@pytest.fixture
def api(bare_plane):
    """Stands for the client of each side in turn. See `Recorder`."""
    return bare_plane


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    case = pyfuncitem.obj
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(case).parameters}
    if "api" not in arguments:
        return None
    with FakeCluster(controllers="none") as cluster, Recorder(cluster.kubeconfig) as fake:
        case(**arguments | {"api": fake})
    require_real("the case held on the fake, but was not compared: ")
    # The real server's admission reads caches, which may still show the case before. A true difference shows twice.
    for is_last in (False, True):
        try:
            with arguments["api"]() as real:
                case(**arguments | {"api": real})
            compare(fake, real)
            break
        except AssertionError as error:
            if is_last:
                error.add_note("(The case itself held on the fake.)")
                raise
    pyfuncitem.user_properties += [
        ("area", inspect.getdoc(pyfuncitem.module)),
        ("answers", len(real.exchanges)),
        ("differences", [each.difference for each in real.exchanges if each.difference]),
    ]
    return True
