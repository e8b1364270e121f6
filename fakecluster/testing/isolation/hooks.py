"""Tells the switch what pytest is doing: importing, or running a test or fixture that is isolated or not."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pytest

from fakecluster.cluster.environment import PROCESS_VARIABLES
from fakecluster.testing.isolation import OPT_OUT, OPTION, switch
from fakecluster.testing.isolation.switch import Mode

FIXTURES = frozenset({"fake_cluster", "fake_fleet", "fake_cluster_factory"})


@contextmanager
def importing(config: pytest.Config) -> Iterator[None]:
    """For the stages in which pytest imports the user's modules.

    Hooks such as `pytest_sessionstart` lie between them, so they and the xdist workers get the user's variables.
    """
    if not config.getini(OPTION):
        yield
        return
    current = switch.current()
    with ExitStack() as stack:
        try:
            stack.enter_context(current.in_mode(Mode.IMPORTING))
        except OSError as error:
            raise pytest.UsageError(f"fakecluster cannot listen: {error}. To do without, {OPT_OUT}.") from None
        stack.enter_context(_deferring_kubeconfig(current))
        try:
            yield
        finally:
            current.adopt()


@contextmanager
def _deferring_kubeconfig(current: switch.Switch) -> Iterator[None]:
    """Code that sets KUBECONFIG inside the block sets it only for the tests that are not isolated.

    `setdefault` and dotenv ask first whether it is set. Were they told of ours, they would leave theirs out, and the
    tests that meant a scratch cluster would run on the one in ~/.kube/config.
    """
    ours, variables, plain = current.address.destination.kubeconfig, PROCESS_VARIABLES, type(PROCESS_VARIABLES)

    class Deferring(plain):  # type: ignore[valid-type,misc]
        def __contains__(self, name: object) -> bool:
            return name in current.redirection.usual if name == "KUBECONFIG" else super().__contains__(name)

        def __setitem__(self, name: str, value: str) -> None:
            is_ours = value in (ours, current.redirection.destination.kubeconfig)
            if name == "KUBECONFIG" and not is_ours and current.redirection.is_in_force:
                current.redirection.usual[name] = value
            else:
                super().__setitem__(name, value)

    variables.__class__ = Deferring
    try:
        yield
    finally:
        variables.__class__ = plain


class IsolationHooks:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._shared: defaultdict[object, set[str]] = defaultdict(set)
        """For the session and each package, module and class, the fixtures of its isolated tests."""
        self._dependents = set(FIXTURES)
        """Our fixtures, and those that were set up on top of them."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        with importing(self._config):
            return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        current = switch.current()
        if current.mode is not Mode.IMPORTING or not isinstance(collector, pytest.File):
            return (yield)
        current.adopt()
        report = yield
        if report.failed and any(word in report.longreprtext.lower() for word in ("kube", "kr8s")):
            note = f"Modules are imported with a stand-in for your kubeconfig. To import them with your own, {OPT_OUT}."
            report.sections.append(("fakecluster", note))
        return report

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._config.getini(OPTION):
            for item in filter(_is_isolated, session.items):
                for node in item.listchain()[:-1]:
                    self._shared[node].update(_fixture_names(item))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        current = switch.current()
        with current.in_mode(current.mode):  # This ends the mode of the last test.
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        switch.current().begin_test(Mode.ISOLATED if _is_isolated(item) else Mode.USER)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        """A test that removes or changes KUBECONFIG does not send its fixtures' teardown elsewhere."""
        current, before = switch.current(), PROCESS_VARIABLES.get("KUBECONFIG")
        try:
            return (yield)
        finally:
            if current.mode is Mode.ISOLATED and PROCESS_VARIABLES.get("KUBECONFIG") != before:
                current.enforce()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        current = switch.current()
        before = current.isolate_calls
        value = yield from self._set_up(fixturedef, request)
        if fixturedef.scope != "function" and current.isolate_calls != before:
            _isolate_users(fixturedef, request)
        return value

    def _set_up(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        """A fixture that any isolated test will use is isolated, even if another test is the first to ask for it."""
        current, name, is_shared = switch.current(), fixturedef.argname, fixturedef.scope != "function"
        if self._dependents.intersection(fixturedef.argnames):
            self._dependents.add(name)
        if current.mode is not Mode.ISOLATED and name not in self._shared.get(request.node, ()):
            if not is_shared:
                return (yield)
            with _torn_down_alike(current, request):
                return (yield)
        with current.in_mode(Mode.ISOLATED), _torn_down_alike(current, request), ExitStack() as stack:
            if is_shared:
                stack.enter_context(_adopting(current, request))
            elif name not in self._dependents:
                stack.callback(current.enforce)
            return (yield)


def _isolate_users(fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> None:
    """Until its teardown, a shared fixture that has used ours isolates each test that gets its value.

    With `getfixturevalue` on the way, a test's `fixturenames` do not show this, and no hook runs for a cached value.
    """
    execute = fixturedef.execute

    def isolating(request: Any) -> Any:
        value = execute(request)
        if fixturedef.execute is isolating:  # Otherwise it has just been set up anew, for another parameter.
            switch.current().isolate()
        return value

    fixturedef.execute = isolating  # type: ignore[method-assign]
    request.addfinalizer(lambda: delattr(fixturedef, "execute"))
    switch.current().isolate()


@contextmanager
def _torn_down_alike(current: switch.Switch, request: pytest.FixtureRequest) -> Iterator[None]:
    """Around a fixture's set-up. Its teardown may come during any test, and gets the mode that the set-up ended in."""
    stack = ExitStack()  # Finalizers run in reverse order, so these two enclose the fixture's own.
    request.addfinalizer(stack.close)
    try:
        yield
    finally:
        mode = current.mode
        request.addfinalizer(lambda: stack.enter_context(switch.current().in_mode(mode)))


@contextmanager
def _adopting(current: switch.Switch, request: pytest.FixtureRequest) -> Iterator[None]:
    """Around a shared fixture's set-up. The cluster that it chooses is that of the other tests, until its teardown."""
    redirection = current.redirection
    before = dict(redirection.usual)
    try:
        with _deferring_kubeconfig(current):
            yield
    finally:
        current.adopt()
        if redirection.usual != before:
            request.addfinalizer(lambda: setattr(redirection, "usual", before))


def _fixture_names(item: pytest.Item) -> list[str]:
    return getattr(item, "fixturenames", [])


def _is_isolated(item: pytest.Item) -> bool:
    return not FIXTURES.isdisjoint(_fixture_names(item))
