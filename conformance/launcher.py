"""Runs scenarios through pytest, untouched by the user's own pytest settings, and gathers the results."""

import io
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

import msgspec
import pytest

from conformance.plugin import BAD_INPUT, FAILURE, LOADED, NOT_APPLICABLE, kubernetes_of
from conformance.reports.results import Result, Status
from conformance.runner.failures import Failure
from conformance.scenario.model import Scenario
from conformance.scenario.selection import GOLDEN
from conformance.settings import Settings
from schedcore.errors import InputError

_HERMETIC = (
    *("-c", os.devnull, "--rootdir", str(GOLDEN), "--noconftest", "--disable-plugin-autoload"),
    *("-p", "no:cacheprovider", "-p", "no:tmpdir", "-p", "no:legacypath", "-p", "conformance.plugin"),
    *("--assert=plain", "--capture=no", "--tb=native", "--log-level=INFO"),
    str(GOLDEN),  # pytest needs some path to collect from, and this one has no Python in it.
)
_MARKS: dict[object, Status] = {BAD_INPUT: Status.ERROR, NOT_APPLICABLE: Status.NOT_APPLICABLE}


class _Gatherer:
    def __init__(self, scenarios: Sequence[Scenario], on_result: Callable[[Result], None]) -> None:
        self.results: list[Result] = []
        self.kubernetes = ""
        self.interrupted = False
        self._scenarios = {scenario.name: scenario for scenario in scenarios}
        self._on_result = on_result

    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[LOADED] = list(self._scenarios.values())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "call" and report.passed:
            return
        self.kubernetes = self.kubernetes or kubernetes_of([report])
        marks = (_MARKS[each] for each in map(tuple, report.user_properties) if each in _MARKS)
        status = next(marks, Status(report.outcome))
        message = report.longreprtext
        if isinstance(report.longrepr, tuple):
            message = report.longrepr[2].removeprefix("Skipped: ")
        elif report.failed and report.caplog:
            message += "\n  log:\n" + "\n".join(f"    {line}" for line in report.caplog.splitlines()[-20:])
        details = next((value for name, value in report.user_properties if name == FAILURE), None)
        failure = msgspec.convert(json.loads(str(details)), Failure) if details else None
        self.results.append(Result.of(self._scenarios[report.nodeid], status, message, report.duration, failure))
        self._on_result(self.results[-1])

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt


def launch(
    scenarios: Sequence[Scenario], settings: Settings, workers: int, on_result: Callable[[Result], None]
) -> tuple[list[Result], str]:
    """A result for every scenario, and the target's version of Kubernetes if a cluster started.

    Raises KeyboardInterrupt, after cleaning up, if the run was interrupted.
    """
    arguments = [*_HERMETIC, f"--scenario-settings={json.dumps(msgspec.to_builtins(settings))}"]
    arguments += [f"--scenarios={scenario.source.place.source}" for scenario in scenarios]
    arguments += ["-p", "xdist.plugin", f"--numprocesses={workers}"] if workers > 1 else []
    gatherer = _Gatherer(scenarios, on_result)
    with _without("PYTEST_ADDOPTS"), _without("PYTEST_PLUGINS"), redirect_stdout(io.StringIO()) as output:
        pytest.main(arguments, plugins=[gatherer])
    if gatherer.interrupted:
        raise KeyboardInterrupt
    if len(gatherer.results) != len(scenarios):
        raise InputError(f"only {len(gatherer.results)} of {len(scenarios)} scenarios ran:\n{output.getvalue()}")
    return gatherer.results, gatherer.kubernetes


@contextmanager
def _without(variable: str) -> Iterator[None]:
    value = os.environ.pop(variable, None)
    try:
        yield
    finally:
        if value is not None:
            os.environ[variable] = value
