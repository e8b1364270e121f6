"""Scenarios as pytest items: `pytest -p conformance.plugin --scenarios network-ip`."""

import argparse
import json
import os
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

import msgspec
import pytest

from conformance.runner.failures import ScenarioFailure
from conformance.runner.session import Session
from conformance.scenario.model import Scenario
from conformance.scenario.selection import select
from conformance.settings import KindSettings, Settings
from conformance.subjects.choice import subject_of
from conformance.subjects.embedded import Schedcore
from conformance.targets.registry import TARGETS, check_workers
from conformance.targets.target import Unsupported
from schedcore.errors import InputError
from schedcore.process.commands import number

BAD_INPUT = ("conformance", "bad-input")
"""Among a failed report's user properties, this says that the scenario or the set-up is at fault."""
NOT_APPLICABLE = ("conformance", "not-applicable")
"""Among a skipped report's user properties, this says that the target can run the scenario for no subject."""
FAILURE = "conformance-failure"
"""The user property that holds a failure's details, as JSON."""
KUBERNETES = "conformance-kubernetes"
"""The user property that holds the version of the target's API server."""
LOADED = pytest.StashKey[list[Scenario]]()
"""The scenarios of `--scenarios`, if the process has read them already."""

_SESSION = pytest.StashKey[Session]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("conformance")
    group.addoption("--scenarios", action="append", default=[], help="A file, folder, family or scenario to run.")
    group.addoption("--scenario-target", choices=list(TARGETS), default="fake", help="Where scenarios run.")
    group.addoption("--scenario-timeout", type=number, help="The seconds for which an expectation may stay unmet.")
    group.addoption("--scenario-settings", help=argparse.SUPPRESS)


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    return 1 if config.getoption("scenarios") and TARGETS[_settings(config).target].is_serial else None


def pytest_configure(config: pytest.Config) -> None:
    try:
        if config.getoption("scenarios"):
            check_workers(_settings(config).target, config.getoption("numprocesses", None) or 1)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Session) and (selectors := collector.config.getoption("scenarios")):
        try:
            scenarios = collector.config.stash.get(LOADED, None) or select(selectors)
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


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    reports = (report for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome))
    if version := kubernetes_of(reports):
        terminalreporter.line(f"Scenarios ran on {_settings(config).target}, with Kubernetes {version}")


def kubernetes_of(reports: Iterable[pytest.TestReport]) -> str:
    """The target's version, or nothing if no scenario got as far as a cluster."""
    properties = (each for report in reports for each in getattr(report, "user_properties", ()))
    return next((str(value) for name, value in properties if name == KUBERNETES), "")


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: Scenario, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scenario = scenario

    def runtest(self) -> None:
        settings, stash = _settings(self.config), self.session.stash
        if _SESSION not in stash:
            stash[_SESSION] = Session(TARGETS[settings.target](settings), subject_of(settings), settings.timeout)
            stash[_SESSION].plan_for(item.scenario for item in self.session.items if isinstance(item, ScenarioItem))
        if missing := stash[_SESSION].missing_features(self.scenario):
            if lacked := [feature for feature in missing if feature not in Schedcore.features]:
                self.user_properties.append(NOT_APPLICABLE)
                pytest.skip(f"not applicable: needs {', '.join(lacked)}, which {settings.target} lacks")
            pytest.skip(f"needs {', '.join(missing)}, which the subject lacks")
        try:
            stash[_SESSION].run(self.scenario)
        except Unsupported as error:
            pytest.skip(str(error))
        except ScenarioFailure as error:
            self.user_properties.append((FAILURE, json.dumps(msgspec.to_builtins(error.failure))))
            raise
        except InputError:
            self.user_properties.append(BAD_INPUT)
            raise
        finally:
            if version := stash[_SESSION].kubernetes:
                self.user_properties.append((KUBERNETES, version))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, ScenarioFailure | InputError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self.scenario.source.place.source), 0, self.name


def _settings(config: pytest.Config) -> Settings:
    if given := config.getoption("scenario_settings"):
        return msgspec.convert(json.loads(given), Settings)
    kind = KindSettings(image=os.environ.get("CONFORMANCE_KIND_IMAGE", ""))
    return Settings(config.getoption("scenario_target"), config.getoption("scenario_timeout"), kind=kind)
