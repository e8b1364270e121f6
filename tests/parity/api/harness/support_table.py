"""A pytest plugin that writes docs/api-support.md from the results of the parity cases."""

from collections import defaultdict
from pathlib import Path

import pytest

from tests.parity.api.harness.comparison import MASKED

PAGE = Path(__file__).parents[4] / "docs/api-support.md"
_INTRODUCTION = """\
# API support

Each case below runs on the fake and on kube-apiserver 1.34.3 over etcd 3.4.16, neither with controllers. The status
code, the whole body and the warnings of every answer are compared. A Hypothesis state machine does the same for random
sequences of writes. `pytest -n 2 tests/parity/api --support-table` writes this page, and CI fails if it is out of date.
What is not modelled at all is in [The fake cluster](fake-cluster.md#what-is-not-modelled).
"""


class SupportTable:
    def __init__(self):
        self._areas = defaultdict(list)

    def pytest_runtest_logreport(self, report):
        facts = dict(report.user_properties)
        if report.when == "call" and report.passed and "area" in facts:
            self._areas[facts["area"]].append(facts)

    def pytest_sessionfinish(self, exitstatus):
        if exitstatus == pytest.ExitCode.OK and self._areas:
            PAGE.write_text(self._page())

    def _page(self):
        areas = sorted(self._areas.items())
        rows = [_row(area, cases) for area, cases in areas]
        rows.append(_row("**All**", [case for _, cases in areas for case in cases]))
        causes = sorted({cause for _, cases in areas for case in cases for cause in case["differences"]})
        sections = [
            _INTRODUCTION,
            "| Area | Cases | Answers compared | Answers with a known difference |\n|---|--:|--:|--:|\n"
            + "".join(rows),
            "## Known differences\n\nA case fails if one of these stops differing.\n",
            "".join(f"- {cause}\n" for cause in causes),
            "## What the comparison leaves out\n",
            "".join(f"- {each}\n" for each in MASKED),
        ]
        return "\n".join(sections)


def _row(area, cases):
    answers, differing = sum(case["answers"] for case in cases), sum(len(case["differences"]) for case in cases)
    return f"| {area} | {len(cases):,} | {answers:,} | {differing} |\n"
