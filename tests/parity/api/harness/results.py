"""A pytest plugin for the parity cases that met the real server: counts second attempts, and records the answers."""

from collections import defaultdict

import pytest

from tests.parity.api.harness import recordings, support_table

_MOST_RETRIED = 5
"""More would mean that the cases race with the real server's caches, where they should wait for a condition."""


class ParityResults:
    def __init__(self, config):
        self._records = config.getoption("--record")
        self._runs_whole_files = not config.option.keyword and not any("::" in each for each in config.args)
        self._runs_whole_files &= "slow" not in config.option.markexpr
        self._modules = defaultdict(dict)
        self._retried = []

    def pytest_runtest_logreport(self, report):
        facts = dict(report.user_properties).get("parity")
        if facts and report.when == "call" and report.passed:
            self._modules[facts["module"]][facts["case"]] = facts
            if facts["first_failure"]:
                self._retried.append(f"{report.nodeid}: {facts['first_failure']}")

    def pytest_sessionfinish(self, session, exitstatus):
        if len(self._retried) > _MOST_RETRIED:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        is_whole = self._runs_whole_files and exitstatus == pytest.ExitCode.OK
        for module, cases in self._modules.items() if self._records else ():
            kept = {} if is_whole else recordings.read(module)
            recordings.write(module, kept | {name: facts["digests"] for name, facts in cases.items()})
        everything = {path.stem for path in recordings.FOLDER.glob("*.json")}
        if self._records and is_whole and self._modules.keys() == everything:
            support_table.write([facts for cases in self._modules.values() for facts in cases.values()])

    def pytest_terminal_summary(self, terminalreporter):
        if compared := sum(map(len, self._modules.values())):
            retries = f"{len(self._retried)} needed a second attempt on it, and {_MOST_RETRIED} may"
            terminalreporter.write_line(f"{compared} parity cases agree with kube-apiserver; {retries}.")
            for line in self._retried:
                terminalreporter.write_line(f"  {line}")
