"""Writing reports, and merging them."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import click

from conformance.reports import junit, markdown, page, record
from conformance.reports.matrix import Matrix
from conformance.reports.results import Run, Status
from conformance.reports.terminal import Terminal
from schedcore.errors import InputError
from schedcore.files.atomic import check_writable, write_file
from schedcore.process.commands import gathered

_FORMATS: dict[str, tuple[Callable[[Matrix], bytes], str]] = {
    "json": (record.render, "Write the JSON report here; `merge` reads it."),
    "junit": (junit.render, "Write JUnit XML here."),
    "markdown": (markdown.render, "Write a Markdown summary here."),
    "html": (page.render, "Write a self-contained HTML page here."),
}


def _outputs(**paths: Path | None) -> dict[str, Path]:
    given = {name: path for name, path in paths.items() if path}
    owners: dict[Path, str] = {}
    for name, path in given.items():
        check_writable(path)
        if (owner := owners.setdefault(path.resolve(), name)) != name:
            raise InputError(f"{path}: both --{owner} and --{name} would write this file")
    return given


outputs = gathered(
    "outputs",
    _outputs,
    list(_FORMATS),
    *(
        click.option(f"--{name}", type=click.Path(path_type=Path, dir_okay=False), help=text)
        for name, (_, text) in _FORMATS.items()
    ),
)


def conclude(matrix: Matrix, outputs: Mapping[str, Path], *faults: str) -> None:
    """Write and show the results, and exit. Every file that can be written is, before any fault is reported."""
    for name, path in outputs.items():
        try:
            write_file(path, _FORMATS[name][0](matrix))
        except InputError as error:
            faults += (str(error),)
    Terminal().summary(matrix)
    statuses = {result.status for result in matrix.results}
    if not any(result.was_run for result in matrix.results):
        targets = ", ".join(column.title for column in matrix.columns)
        faults += (f"every selected scenario was {' or '.join(sorted(statuses))} on {targets}, so nothing was shown",)
    if faults:
        raise InputError("\n".join(faults))
    sys.exit(2 if Status.ERROR in statuses else 1 if Status.FAILED in statuses else 0)


@click.command()
@click.argument("reports", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="REPORT.json...")
@outputs
def merge(reports: tuple[Path, ...], outputs: Mapping[str, Path]) -> None:
    """Merge the JSON reports of several targets or shards.

    They are put side by side, and where they disagree is shown.
    Exits as one run of them all would, and with 2 if a shard is missing.
    """
    runs: list[Run] = []
    for path in reports:
        found = record.read(path)
        if not any(run.results for run in found):
            raise InputError(f"{path}: the report holds no result")
        runs += [run for run in found if run not in runs]
    matrix = Matrix(runs)
    incomplete = (column for column in matrix.columns if column.missing_shards)
    conclude(
        matrix, outputs, *(f"{each.title}: no report of shard {', '.join(each.missing_shards)}" for each in incomplete)
    )
