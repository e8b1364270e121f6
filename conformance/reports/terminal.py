"""Progress and the summary, for a person. Text from scenarios and subjects is never read as markup."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, Result, Status, by_family, printable, tally, totals

_STYLES = {
    Status.PASSED: "green",
    Status.FAILED: "red",
    Status.SKIPPED: "yellow",
    Status.ERROR: "red",
    Status.NOT_APPLICABLE: "dim",
}


class Terminal:
    def __init__(self, total: int = 0) -> None:
        self._console = Console(file=sys.stdout, markup=False, emoji=False, highlight=False)
        self._total = total
        self._done = 0

    def progress(self, result: Result) -> None:
        self._done += 1
        note = f"{result.seconds:.2f} s" if result.was_run else result.reason
        self._line(
            Text(f"[{self._done:{len(str(self._total))}}/{self._total}] ", "dim"),
            Text(f"{result.status:7} ", _STYLES[result.status]),
            Text(printable(result.name)),
            Text(f"  ({printable(note)})", "dim"),
        )

    def summary(self, matrix: Matrix) -> None:
        for column, result in matrix.faults:
            where = f" on {column.title}" if len(matrix.columns) > 1 else ""
            self._line(Text(printable(f"\n{result.status.upper()} {result.name}{where}"), "bold red"))
            self._line(Text(printable(result.purpose), "dim"))
            self._line(Text(printable(result.message)))
        for column in matrix.columns:
            self._column(column)
        for name, where in matrix.disagreements.items():
            self._line(Text(printable(f"Disagreement: {name} {where}"), "bold red"))

    def _column(self, column: Column) -> None:
        table = Table("family", box=box.SIMPLE_HEAD)
        present = tally(column.results.values())
        statuses = [status for status in Status if status is not Status.NOT_APPLICABLE or present[status]]
        for status in statuses:
            table.add_column(status, justify="right")
        for family, members in by_family(column.results.values()).items():
            counts = tally(members)
            cells = (Text(str(counts[status]), _STYLES[status] if counts[status] else "dim") for status in statuses)
            table.add_row(Text(printable(family)), *cells)
        self._console.print(table)
        verdicts = [f"{profile}: {column.stated_verdict(profile)}" for profile in PROFILES]
        verdicts += [f"{len(column.missing_shards)} of the shards not here"] if column.missing_shards else []
        self._line(Text("; ".join(verdicts)))
        seconds = sum(run.seconds for run in column.runs)
        line = f"{totals(column.results.values())} on {column.title} in {seconds:.1f} s"
        self._line(
            Text(printable(f"{line}, with Kubernetes {column.kubernetes}" if column.kubernetes else line), "bold")
        )

    def _line(self, *parts: Text) -> None:
        self._console.print(Text.assemble(*parts), soft_wrap=True)
