"""`conformance run`."""

import re
import time
from collections.abc import Mapping
from pathlib import Path

import click
from msgspec import UNSET

from conformance.cli import options, reporting, tools
from conformance.launcher import launch
from conformance.reports.matrix import Matrix
from conformance.reports.results import Run, omitted_from
from conformance.reports.terminal import Terminal
from conformance.scenario.model import Scenario
from conformance.scenario.needs import ROLES, needs
from conformance.scenario.selection import select
from conformance.settings import Settings
from conformance.subjects.choice import subject_of
from conformance.targets.registry import TARGETS
from schedcore.errors import InputError
from schedcore.model.times import timestamp
from schedcore.process.commands import tune_collector


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch("([0-9]{1,4})/([0-9]{1,4})", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


@click.command(short_help="Run the golden scenarios, or your own.")
@tools.selectors
@tools.profile
@click.option("--shard", type=_shard, default="1/1", metavar="I/N", help="Run only the Ith of N equal parts.")
@reporting.outputs
@options.target_and_subject
def run(
    selectors: tuple[str, ...],
    profile: str | None,
    shard: tuple[int, int],
    outputs: Mapping[str, Path],
    settings: Settings,
    workers: int,
) -> None:
    """Run scenarios: files, folders, families or FAMILY/NAME. With none, all the golden ones that test the subject.

    The subject is schedcore, unless an extender, a descheduler or an estimator is given.
    Exits with 0 if all that ran passed, 1 if one failed, and 2 for bad input or set-up.
    """
    subject, date, started = subject_of(settings), timestamp(time.time()), time.monotonic()
    golden = [each for each in select(()) if needs(each) & ROLES <= subject.features]
    selected = select(selectors, profile) if selectors else [each for each in golden if profile in (None, each.profile)]
    scenarios = _part(selected, *shard)
    TARGETS[settings.target].check_machine()
    options.announce_kubeconfig(settings)
    tune_collector()
    workers = min(workers, len(scenarios))
    results, kubernetes = launch(scenarios, settings, workers, Terminal(len(scenarios)).progress)
    seconds = round(time.monotonic() - started, 3)
    omitted = omitted_from(results, [*golden, *selected])
    finished = Run(settings.target, subject.name, date, seconds, results, shard, kubernetes or UNSET, omitted)
    reporting.conclude(Matrix([finished]), outputs)


def _part(scenarios: list[Scenario], index: int, count: int) -> list[Scenario]:
    """Every Nth scenario by name, so that all machines agree and each shard has its share of the slow families."""
    names = set(sorted(scenario.name for scenario in scenarios)[index - 1 :: count])
    if not names:
        raise InputError(f"shard {index}/{count} is empty, as only {len(scenarios)} scenarios are selected")
    return [scenario for scenario in scenarios if scenario.name in names]
