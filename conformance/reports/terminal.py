"""Progress and the summary, for a person. Text from scenarios and subjects is never read as markup."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conformance.reports.results import Result, Status, by_family, printable, tally

_STYLES = {Status.PASSED: "green", Status.FAILED: "red", Status.SKIPPED: "yellow", Status.ERROR: "red"}


class Terminal:
    def __init__(self, total: int) -> None:
        self._console = Console(file=sys.stdout, markup=False, emoji=False, highlight=False)
        self._total = total
        self._done = 0

    def progress(self, result: Result) -> None:
        self._done += 1
        note = result.message if result.status is Status.SKIPPED else f"{result.seconds:.2f} s"
        self._line(
            Text(f"[{self._done:{len(str(self._total))}}/{self._total}] ", "dim"),
            Text(f"{result.status:8}", _STYLES[result.status]),
            Text(printable(result.scenario.name)),
            Text(f"  ({printable(note)})", "dim"),
        )

    def summary(self, results: Sequence[Result], target: str, seconds: float) -> None:
        for result in results:
            if result.status in (Status.FAILED, Status.ERROR):
                self._line(Text(f"\n{result.status.upper()} {printable(result.scenario.name)}", "bold red"))
                self._line(Text(printable(result.scenario.purpose), "dim"))
                self._line(Text(printable(result.message)))
        table = Table("family", box=box.SIMPLE_HEAD)
        for status in Status:
            table.add_column(status, justify="right")
        for family, members in by_family(results).items():
            counts = tally(members)
            cells = (Text(str(counts[status]), _STYLES[status] if counts[status] else "dim") for status in Status)
            table.add_row(Text(printable(family)), *cells)
        self._console.print(table)
        counts = tally(results)
        totals = [f"{counts[status]} {status}" for status in Status if counts[status]]
        self._line(Text(f"{', '.join(totals)} on {target} in {seconds:.1f} s", "bold"))

    def _line(self, *parts: Text) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)
