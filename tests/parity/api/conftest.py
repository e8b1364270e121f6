"""Runs each case that takes `api` on the fake, and compares every answer with kube-apiserver's.

Those are the recorded ones, or with `--record` come from the binary. Neither side has controllers, as in envtest,
so nothing writes but the case.
"""

import inspect
from contextlib import AsyncExitStack

import pytest

from fakecluster import FakeCluster
from fakecluster.real.plane import control_plane
from fakecluster.runtime import loop
from tests.parity.api.harness.comparison import compare
from tests.parity.api.harness.inprocess import InProcessRecorder
from tests.parity.api.harness.namespaces import Namespace
from tests.parity.api.harness.recorder import Recorder
from tests.parity.api.harness.recordings import compare_with_recording, digests
from tests.parity.api.harness.webhooks import Hooks
from tests.support.binaries import require_current_etcd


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


@pytest.fixture
def hooks():
    """A webhook server for both sides. It is still there while the real server is cleared."""
    with Hooks() as server:
        yield server


@pytest.fixture
def own(request):
    return Namespace(request.node.nodeid)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    case = pyfuncitem.obj
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(case).parameters}
    if "api" not in arguments:
        return None
    module, name = pyfuncitem.path.stem, pyfuncitem.name
    with FakeCluster(controllers="none") as cluster, Recorder(cluster.kubeconfig) as fake:
        case(**arguments | {"api": fake})
    if pyfuncitem.get_closest_marker("both_transports"):
        with FakeCluster(controllers="none") as cluster, InProcessRecorder(cluster) as direct:
            case(**arguments | {"api": direct})
        assert digests(direct) == digests(fake), "the in-process transport answers otherwise than HTTP"
    if not pyfuncitem.config.getoption("--record"):
        compare_with_recording(fake, module, name)
        return True
    require_current_etcd()
    real, first_failure = _on_the_real_server(case, arguments, fake)
    facts = {
        "module": module,
        "case": name,
        "area": inspect.getdoc(pyfuncitem.module),
        "answers": len(real.exchanges),
        "differences": [each.difference for each in real.exchanges if each.difference],
        "digests": " ".join(digests(real)),
        "first_failure": first_failure,
    }
    pyfuncitem.user_properties.append(("parity", facts))
    return True


def _on_the_real_server(case, arguments, fake):
    """Its admission reads caches, which may still show the case before, so it gets a second attempt.

    The fake gets none. If its answers vary from run to run, they fail against the recording.
    """
    first_failure = ""
    while True:
        try:
            with arguments["api"]() as real:
                case(**arguments | {"api": real})
            compare(fake, real)
        except AssertionError as error:
            if first_failure:
                error.add_note("(The case itself held on the fake.)")
                raise
            first_failure = repr(str(error)[:300])
        else:
            return real, first_failure
