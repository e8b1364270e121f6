import asyncio
import inspect
import os
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings

from fakecluster import FakeCluster
from fakecluster.real.plane import control_plane
from fakecluster.real.reset import Baseline
from fakecluster.real.stand_ins import RemoteManager
from fakecluster.runtime import loop
from schedcore.inventory import crds
from schedcore.kube.discovery import install_definitions
from tests.parity.api.harness.results import ParityResults
from tests.support.binaries import require_real
from tests.support.extender import ScriptedExtender
from tests.support.rest import Rest

pytest_plugins = ["tests.support.watchdog"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")

# No test, and no process that a test starts, may fall back on the developer's own cluster.
os.environ["KUBECONFIG"] = os.devnull


def pytest_addoption(parser):
    parser.addoption(
        "--record", action="store_true", help="run the parity cases on kube-apiserver, and record its answers"
    )


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(ParityResults(config))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("real") or item.get_closest_marker("docker"):
            item.add_marker(pytest.mark.slow)


def pytest_runtest_setup(item):
    if item.get_closest_marker("real"):
        require_real()
    if item.get_closest_marker("docker") and os.environ.get("FAKECLUSTER_BASE_IMAGE") != "offline/python":
        outcome = pytest.fail if os.environ.get("FAKECLUSTER_REQUIRE_REAL") else pytest.skip
        outcome("needs a Docker engine of its own: .ci/kind/with-engine pytest -m docker")


@pytest.fixture(scope="session")
def _extender():
    with ScriptedExtender() as extender:
        yield extender


@pytest.fixture
def extender(_extender):
    """The extender of `kube`'s scheduler. Only pods that request its resource are sent to it."""
    _extender.reset()
    return _extender


@pytest.fixture(scope="session")
def _plane(_extender):
    stack = AsyncExitStack()

    async def start():
        plane = await stack.enter_async_context(control_plane(scheduler_config=_extender.scheduler_config()))
        await install_definitions(plane.api, crds.PATH)
        return plane, await Baseline.take(plane.api)

    try:
        yield loop.run(start())
    finally:
        loop.run(stack.aclose())


@pytest.fixture
def real(_plane):
    """An empty real control plane, with our stand-ins."""
    plane, baseline = _plane
    stack = AsyncExitStack()

    async def start():
        manager = await stack.enter_async_context(RemoteManager())
        await manager.stand_in(plane.api)

    loop.run(start())
    with Rest(plane.kubeconfig) as rest:
        yield rest
    loop.run(stack.aclose())
    assert loop.run(baseline.restore())


@pytest.fixture
def fake(_extender):
    with FakeCluster(scheduler_config=_extender.scheduler_config()) as cluster, Rest(cluster.kubeconfig) as rest:
        cluster.apply(crds.PATH)
        yield rest


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.real)])
def kube(request):
    """The fake, and then the real binaries. That the real run passes is what makes the expectation right."""
    return request.getfixturevalue(request.param)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run an `async def` test on a loop of its own."""
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    asyncio.run(asyncio.wait_for(test(**arguments), 120))
    return True
