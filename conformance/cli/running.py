"""`conformance run`."""

import os
import re
import signal
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import click
from msgspec import UNSET

from conformance.cli import reporting, subjects, tools
from conformance.launcher import launch
from conformance.reports.matrix import Matrix
from conformance.reports.results import Run, omitted_from
from conformance.reports.terminal import Terminal
from conformance.scenario.model import Scenario
from conformance.scenario.needs import ROLES, needs
from conformance.scenario.selection import select
from conformance.settings import ExtenderSettings, KindSettings, Settings
from conformance.subjects.choice import subject_of
from conformance.targets.registry import TARGETS, check_workers
from schedcore.errors import InputError
from schedcore.model.times import timestamp
from schedcore.process.commands import gathered, tune_collector


def _workers(text: str) -> int | Literal["auto"]:
    if text == "auto":
        return "auto"
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a number of processes nor auto")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch("([0-9]{1,4})/([0-9]{1,4})", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _cluster_name(text: str) -> str:
    if not re.fullmatch("[a-z0-9]([-a-z0-9]{0,30}[a-z0-9])?", text):
        raise click.BadParameter(f"{text!r} is not a name of up to 32 small letters, digits and hyphens")
    return text


_kind = gathered(
    "kind",
    lambda kind_image, keep, logs: KindSettings(kind_image or "", keep or "", logs),
    ["kind_image", "keep", "logs"],
    tools.kind_image,
    click.option(
        "--kind-keep",
        "keep",
        type=_cluster_name,
        metavar="NAME",
        help="Keep the clusters under this name, and use those kept before.",
    ),
    click.option(
        "--kind-logs", "logs", default=KindSettings().logs, metavar="FOLDER", help="For the logs of a failure."
    ),
)


@click.command()
@tools.selectors
@click.option("--target", type=click.Choice(list(TARGETS)), default="fake", help="Where the scenarios run.")
@tools.profile
@click.option("--shard", type=_shard, default="1/1", metavar="I/N", help="Run only the Ith of N equal parts.")
@click.option(
    "-n", "--workers", type=_workers, default="1", metavar="N|auto", help="Processes to spread scenarios over."
)
@click.option(
    "--timeout",
    type=subjects.SECONDS,
    metavar="SECONDS",
    help="How long an expectation may stay unmet.",
    show_default=", ".join(f"{target.timeout} on {name}" for name, target in TARGETS.items()),
)
@reporting.outputs
@subjects.extender
@subjects.descheduler
@subjects.estimator
@click.option(
    "--start-timeout",
    type=subjects.SECONDS,
    default=Settings().start_timeout,
    metavar="SECONDS",
    help="How long somebody's program may take to start.",
)
@_kind
def run(
    selectors: tuple[str, ...],
    target: str,
    profile: str | None,
    shard: tuple[int, int],
    workers: int | Literal["auto"],
    timeout: float | None,
    outputs: Mapping[str, Path],
    extender: ExtenderSettings | None,
    descheduler: tuple[str, ...] | None,
    estimator: tuple[str, ...] | None,
    start_timeout: float,
    kind: KindSettings,
) -> None:
    """Run scenarios: files, folders, families or FAMILY/NAME. With none, all the golden ones that test the subject.

    The subject is schedcore, unless an extender, a descheduler or an estimator is given.
    Exits with 0 if all that ran passed, 1 if one failed, and 2 for bad input or set-up.
    """
    # A CI job is cancelled with SIGTERM, and a shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    tools.refuse_options_of_other_targets(target)
    if workers == "auto":
        workers = 1 if TARGETS[target].is_serial else os.cpu_count() or 1
    check_workers(target, workers)
    settings = Settings(target, timeout, start_timeout, extender, descheduler or (), kind, estimator or ())
    subject, date, started = subject_of(settings), timestamp(time.time()), time.monotonic()
    try:
        golden = [each for each in select(()) if needs(each) & ROLES <= subject.features]
        selected = (
            select(selectors, profile) if selectors else [each for each in golden if profile in (None, each.profile)]
        )
        scenarios = _part(selected, *shard)
        TARGETS[target].check_machine()
        if extender and extender.url:
            click.echo(f"The extender's cluster will be at {extender.kubeconfig}", err=True)
        tune_collector()
        workers = 1 if settings.is_serial else min(workers, len(scenarios))
        results, kubernetes = launch(scenarios, settings, workers, Terminal(len(scenarios)).progress)
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    seconds = round(time.monotonic() - started, 3)
    omitted = omitted_from(results, [*golden, *selected])
    finished = Run(target, subject.name, date, seconds, results, shard, kubernetes or UNSET, omitted)
    reporting.conclude(Matrix([finished]), outputs)


def _part(scenarios: list[Scenario], index: int, count: int) -> list[Scenario]:
    """Every Nth scenario by name, so that all machines agree and each shard has its share of the slow families."""
    names = set(sorted(scenario.name for scenario in scenarios)[index - 1 :: count])
    if not names:
        raise InputError(f"shard {index}/{count} is empty, as only {len(scenarios)} scenarios are selected")
    return [scenario for scenario in scenarios if scenario.name in names]
