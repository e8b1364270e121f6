"""Writes docs/api-support.md from the results of the parity cases."""

from collections import defaultdict
from pathlib import Path

from tests.parity.api.harness.comparison import MASKED

PAGE = Path(__file__).parents[4] / "docs/api-support.md"
_INTRODUCTION = """\
# API support

Each case below runs on the fake and on kube-apiserver 1.34.3 over etcd 3.5, neither with controllers. The status
code, the whole body and the warnings of every answer are compared. A Hypothesis state machine does the same for random
sequences of writes. `pytest -n 2 tests/parity/api --record` runs both sides, records the real answers and writes this
page, and CI fails if either is out of date. Without `--record`, the fake is compared with the recorded answers.
What is not modelled at all is in [The fake cluster](fake-cluster.md#what-is-not-modelled).
"""


def write(results):
    areas = defaultdict(list)
    for case in results:
        areas[case["area"]].append(case)
    rows = [*(_row(area, cases) for area, cases in sorted(areas.items())), _row("**All**", results)]
    causes = sorted({cause for case in results for cause in case["differences"]})
    sections = [
        _INTRODUCTION,
        "| Area | Cases | Answers compared | Answers with a known difference |\n|---|--:|--:|--:|\n" + "".join(rows),
        "## Known differences\n\nA case fails if one of these stops differing.\n",
        "".join(f"- {cause}\n" for cause in causes),
        "## What the comparison leaves out\n",
        "".join(f"- {each}\n" for each in MASKED),
    ]
    PAGE.write_text("\n".join(sections))


def _row(area, cases):
    answers, differing = sum(case["answers"] for case in cases), sum(len(case["differences"]) for case in cases)
    return f"| {area} | {len(cases):,} | {answers:,} | {differing} |\n"
