"""Scenarios as pytest items: `pytest -p conformance.plugin --scenarios network-ip`."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.runner.session import Session
from conformance.scenario.model import Scenario
from conformance.scenario.selection import select
from conformance.subjects.embedded import Schedcore
from conformance.targets.registry import TARGETS
from schedcore.errors import InputError

BAD_INPUT = ("conformance", "bad-input")
"""Among a failed report's user properties, this says that the scenario or the set-up is at fault."""

_SESSION = pytest.StashKey[Session]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("conformance")
    group.addoption("--scenarios", action="append", default=[], help="A file, folder, family or scenario to run.")
    group.addoption("--scenario-target", choices=list(TARGETS), default="fake", help="Where scenarios run.")
    group.addoption("--scenario-timeout", type=float, help="The seconds for which an expectation may stay unmet.")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Session) and (selectors := collector.config.getoption("scenarios")):
        try:
            scenarios = select(selectors)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        report.result += [
            ScenarioItem.from_parent(collector, name=each.name, nodeid=each.name, scenario=each) for each in scenarios
        ]
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    # Before an xdist worker reports that it has finished, after which it may be killed.
    if _SESSION in session.stash:
        session.stash[_SESSION].close()


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: Scenario, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scenario = scenario

    def runtest(self) -> None:
        target, stash = self.config.getoption("scenario_target"), self.session.stash
        if _SESSION not in stash:
            stash[_SESSION] = Session(TARGETS[target](), Schedcore(), self.config.getoption("scenario_timeout"))
        if missing := stash[_SESSION].missing_features(self.scenario):
            pytest.skip(f"needs {', '.join(missing)}, which {target} lacks")
        try:
            stash[_SESSION].run(self.scenario)
        except InputError:
            self.user_properties.append(BAD_INPUT)
            raise

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, ScenarioFailure | InputError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self.scenario.source.place.source), 0, self.name
