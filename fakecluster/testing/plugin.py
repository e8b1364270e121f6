"""The pytest plugin. It loads in every test run of every project that installs us, so it imports late."""

import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from fakecluster.testing import fatal_warnings
from fakecluster.testing.isolation import OPTION, hooks, switch

if TYPE_CHECKING:
    from fakecluster.cluster.fake import FakeCluster
    from fakecluster.cluster.fleet import FakeFleet
    from fakecluster.testing.factory import ClusterFactory

_OPTIONS = (
    "nodes",
    "manifests",
    "controllers",
    "seed",
    "like_kind",
    "frozen_clock",
    "scheduler_config",
    "hub_scheduler",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("fakecluster").addoption(
        "--cluster-target", choices=["fake", "local"], default="fake", help="What is behind the fake_cluster fixture."
    )
    parser.addini("fake_cluster_nodes", "How many nodes fake_cluster starts with.", type="int", default=0)
    parser.addini("fake_cluster_manifests", "Files and folders that fake_cluster starts with.", type="paths")
    parser.addini("fake_cluster_controllers", "all, none, a,b or all,-a.", default="all")
    parser.addini("fake_cluster_seed", "Decides names, UIDs and ties.", type="int", default=0)
    parser.addini("fake_cluster_like_kind", "Whether it starts as a kind cluster does.", type="bool", default=False)
    parser.addini(OPTION, "Whether clients that are made on import lead to test clusters.", type="bool", default=True)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    with hooks.importing(early_config):
        return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(hooks.IsolationHooks(config), "fakecluster-isolation")
    config.pluginmanager.register(fatal_warnings, "fakecluster-warnings")
    config.addinivalue_line(
        "markers", f"fake_cluster({', '.join(_OPTIONS)}): what the fake_cluster fixture starts with"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    rounds = _open_rounds(call)
    report = yield
    if report.failed and report.when == "call" and "fakecluster.cluster.base" in sys.modules:
        from fakecluster.testing.report import sections

        report.sections += sections(getattr(item, "funcargs", {}) | rounds)
    return report


def _open_rounds(call: pytest.CallInfo[None]) -> dict[str, "FakeCluster"]:
    """The clusters in which `explore_faults` was left. The test's exception gets a note on each one's fault."""
    exploring = sys.modules.get("fakecluster.cluster.exploring.loop")
    clusters: dict[str, FakeCluster] = {}
    while exploring and exploring.OPEN_ROUNDS:
        cluster, describe = exploring.OPEN_ROUNDS.popitem()
        clusters[f"explore_faults {len(clusters) or ''}".strip()] = cluster
        if call.excinfo:
            call.excinfo.value.add_note(describe())
    return clusters


@pytest.fixture(autouse=True)
def _fake_cluster_first(request: pytest.FixtureRequest) -> None:
    """Has the default cluster start before a test's other fixtures, and close after their teardown."""
    for name in request.fixturenames:
        if name in ("fake_cluster", "fake_fleet"):
            request.getfixturevalue(name)


@pytest.fixture(scope="session")
def fake_cluster_factory(pytestconfig: pytest.Config) -> Iterator["ClusterFactory"]:
    """Makes clusters for fixtures of any scope. It takes the keywords of the fake_cluster marker."""
    from fakecluster.testing.factory import ClusterFactory

    switch.current().isolate()
    factory = ClusterFactory(pytestconfig.getoption("cluster_target"))
    yield factory
    factory.close()


@pytest.fixture
def fake_cluster(request: pytest.FixtureRequest, fake_cluster_factory: "ClusterFactory") -> Iterator["FakeCluster"]:
    """A fresh Kubernetes cluster, which is also the default one of every client and of kubectl."""
    from schedcore.errors import InputError

    try:
        cluster = fake_cluster_factory(**{k: v for k, v in _options(request).items() if k != "hub_scheduler"})
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with closing(cluster), cluster.as_default():
        yield cluster


@pytest.fixture
def fake_fleet(request: pytest.FixtureRequest) -> Iterator["FakeFleet"]:
    """A fresh Karmada-style hub, with no members. The hub is the default cluster."""
    from fakecluster.cluster.fleet import FakeFleet
    from fakecluster.testing.local import skip

    if request.config.getoption("cluster_target") != "fake":
        skip("fake_fleet")
    switch.current().isolate()
    options = _options(request)
    fleet = FakeFleet(**{name: options[name] for name in ("seed", "frozen_clock", "hub_scheduler") if name in options})
    with fleet, fleet.hub.as_default():
        yield fleet


def _options(request: pytest.FixtureRequest) -> dict[str, Any]:
    """For each, the closest marker wins, and then the ini file."""
    options = {name: request.config.getini(f"fake_cluster_{name}") for name in _OPTIONS[:5]}
    for marker in reversed(list(request.node.iter_markers("fake_cluster"))):
        if marker.args or marker.kwargs.keys() - _OPTIONS:
            pytest.fail(f"the fake_cluster marker takes only these keywords: {', '.join(_OPTIONS)}", pytrace=False)
        options |= {
            name: _beside(request.path, value) if name in ("manifests", "scheduler_config") else value
            for name, value in marker.kwargs.items()
        }
    return options


def _beside(test: Path, source: Any) -> Any:
    """A marker's paths are relative to the test's file."""
    from fakecluster.cluster.inputs import is_path

    if isinstance(source, list | tuple):
        return [_beside(test, each) for each in source]
    return test.parent / source if is_path(source) else source
