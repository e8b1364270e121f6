"""The `conformance` command."""

import os
import signal
import sys
import time
from pathlib import Path

import click

from conformance.launcher import launch
from conformance.reports import junit
from conformance.reports.results import Status, printable
from conformance.reports.terminal import Terminal
from conformance.scenario.selection import select
from conformance.scenario.shape import SCHEMA_PATH
from conformance.targets.registry import TARGETS
from schedcore.commands import CommandGroup
from schedcore.errors import InputError
from schedcore.files.atomic import check_writable, write_file


def _workers(text: str) -> int:
    if text == "auto":
        return os.cpu_count() or 1
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of processes nor auto")
    return int(text)


_selectors = click.argument("selectors", nargs=-1, metavar="[PATH or FAMILY]...")
_profile = click.option("--profile", type=click.Choice(["core", "hardened"]), help="Only scenarios of this profile.")


@click.group(cls=CommandGroup, context_settings={"show_default": True})
@click.version_option(package_name="fakecluster")
def main() -> None:
    """Golden scheduling scenarios, on a fake cluster or on real control-plane binaries."""


@main.command()
@_selectors
@click.option("--target", type=click.Choice(list(TARGETS)), default="fake", help="Where the scenarios run.")
@_profile
@click.option("--junit", "junit_path", type=click.Path(path_type=Path, dir_okay=False), help="Write JUnit XML here.")
@click.option(
    "-n", "--workers", type=_workers, default="1", metavar="N|auto", help="Processes to spread scenarios over."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="How long an expectation may stay unmet.",
    show_default=", ".join(f"{target.patience} on {name}" for name, target in TARGETS.items()),
)
def run(
    selectors: tuple[str, ...],
    target: str,
    profile: str | None,
    junit_path: Path | None,
    workers: int,
    timeout: float | None,
) -> None:
    """Run scenarios: files, folders, families or FAMILY/NAME. With none, all the golden ones.

    Exits with 0 if all that ran passed, 1 if one failed, and 2 for bad input or set-up.
    """
    # A CI job is cancelled with SIGTERM, and a shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    started = time.monotonic()
    try:
        scenarios = select(selectors, profile)
        TARGETS[target].check_machine()
        if junit_path:
            check_writable(junit_path)
        terminal = Terminal(len(scenarios))
        results = launch(scenarios, target, min(workers, len(scenarios)), timeout, terminal.progress)
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    terminal.summary(results, target, time.monotonic() - started)
    if junit_path:
        write_file(junit_path, junit.render(results, target))
    statuses = {result.status for result in results}
    if statuses == {Status.SKIPPED}:
        raise InputError(f"every selected scenario was skipped on {target}, so nothing was shown")
    sys.exit(2 if Status.ERROR in statuses else 1 if Status.FAILED in statuses else 0)


@main.command(name="list")
@_selectors
@_profile
def list_scenarios(selectors: tuple[str, ...], profile: str | None) -> None:
    """Show each scenario's name, profile, features and purpose."""
    for scenario in select(selectors, profile):
        tags = ", ".join([scenario.profile, *sorted(scenario.features)])
        click.echo(printable(f"{scenario.name}  [{tags}]\n    {scenario.purpose}"))


@main.command()
def schema() -> None:
    """Print the JSON Schema of a scenario, for editors."""
    click.echo(SCHEMA_PATH.read_text(encoding="utf-8"), nl=False)
