"""`conformance explore`."""

import logging
import secrets
import shlex
import sys
import time
from pathlib import Path

import click
import msgspec

from conformance.cli import options
from conformance.explore import findings, reductions
from conformance.explore.draws import DISTURBANCES, Scope
from conformance.explore.histories import FAMILIES, history
from conformance.explore.search import Outcome, search
from conformance.explore.trials import Trial
from conformance.invariants import INVARIANTS
from conformance.settings import Settings
from conformance.subjects.choice import subject_of
from conformance.targets.registry import TARGETS
from fakecluster.schema.manifests import suggestion
from schedcore.errors import InputError
from schedcore.files.atomic import check_writable
from schedcore.model.objects import Obj
from schedcore.model.times import parse_duration
from schedcore.process.commands import tune_collector
from schedcore.terminal import printable_lines

_LONGEST_SECONDS = 7 * 86400
_FOUND, _INCONCLUSIVE = 1, 3


def _seconds(text: str) -> float:
    try:
        seconds = parse_duration(f"{text}s" if text.replace(".", "", 1).isdecimal() else text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise click.BadParameter(f"{text!r} is not above 0s and up to 168h")
    return seconds


@click.command(short_help="Search random histories for a fault.")
@click.argument("families", nargs=-1, metavar="[FAMILY]...")
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", help="Decides the histories.", show_default="random"
)
@click.option(
    "--time",
    "duration",
    type=_seconds,
    default="60s",
    metavar="DURATION",
    help="How long to search. Shrinking a finding takes at most as long again.",
)
@click.option("--histories", "most", type=click.IntRange(1), metavar="N", help="Stop after this many histories.")
@click.option(
    "--out", type=click.Path(path_type=Path), default="findings", metavar="FOLDER", help="Where findings are written."
)
@click.option(
    "--profile", type=click.Choice(["core", "hardened"]), default="hardened", help="What the subject promises."
)
@click.option(
    "--without",
    type=click.Choice([*INVARIANTS, *DISTURBANCES]),
    multiple=True,
    metavar="NAME",
    help=f"Leave out an invariant, or one of: {', '.join(DISTURBANCES)}.",
)
@options.target_and_subject
def explore(
    families: tuple[str, ...],
    seed: int | None,
    duration: float,
    most: int | None,
    out: Path,
    profile: str,
    without: tuple[str, ...],
    settings: Settings,
    workers: int,
) -> None:
    """Search random histories for a fault of the subject, and write it as a small scenario.

    The families are network-ip, pvc-sizing, replica-eviction and estimator. With none, all that test the subject.
    Exits with 0 if nothing was found, 1 with a finding, 2 for bad input or a subject that does not work at all,
    and 3 if the search was inconclusive.
    """
    subject, target = subject_of(settings), TARGETS[settings.target]
    is_slow = settings.target != "fake" or subject.name != "schedcore"
    seed = secrets.randbelow(10**6) if seed is None else seed
    scope = Scope(seed, families, profile, target.features | subject.features, frozenset(without), is_slow)
    scope = scope._replace(families=_families(scope))
    check_writable(out / "finding.yaml")
    target.check_machine()
    options.announce_kubeconfig(settings)
    _say(f"Exploring {', '.join(scope.families)} of {subject.name} on {settings.target}, with --seed {seed}")
    tune_collector()
    progress = _Progress()
    logging.disable(logging.ERROR)  # schedcore would log each fault that a history injects.
    try:
        outcome = search(settings, scope, duration, progress, most, workers)
    finally:
        logging.disable(logging.NOTSET)
    progress.clear()
    sys.exit(_conclude(outcome, scope, out, progress.seconds))


def _families(scope: Scope) -> tuple[str, ...]:
    """Raises InputError."""
    for family in scope.families:
        if family not in FAMILIES:
            hint = suggestion(family, FAMILIES) or f"; the families are {', '.join(FAMILIES)}"
            raise InputError(f"{family}: no such family to explore{hint}")
        if FAMILIES[family] not in scope.features:
            raise InputError(f"{family} tests the {FAMILIES[family]}, which the subject lacks")
    roles = {family: FAMILIES[family] for family in scope.families or FAMILIES}
    chosen = tuple(family for family, role in roles.items() if role in scope.features and scope.invariants(role))
    if not chosen or (scope.families and len(chosen) < len(roles)):
        raise InputError("--without leaves a family with no invariant to check")
    return chosen


def _conclude(outcome: Outcome, scope: Scope, out: Path, seconds: float) -> int:
    """Writes and shows the findings, and gives the exit code."""
    code = 0
    for number, finding in outcome.findings.items():
        if not finding.is_confirmed and finding.may_be_slowness:
            _say(f"History {number} timed out once, and passed when it was played again: {finding.failure.found}")
            continue
        stem = f"{'' if finding.is_confirmed else 'unconfirmed-'}{history(scope, number)[0]}-{scope.seed}-{number}"
        path, code = findings.save(finding, out, stem), _FOUND if finding.is_confirmed else _INCONCLUSIVE
        line = finding.failure.place.rpartition(":")[2]
        failure = msgspec.structs.replace(finding.failure, place=f"{path}:{line}" if line.isdecimal() else str(path))
        _say(f"\n{'FOUND' if finding.is_confirmed else 'NOT CONFIRMED'} in history {number}\n{failure}")
        if not finding.is_confirmed:
            _say("It did not fail again, so it may need a rare race.")
        note = "" if finding.is_minimal or not finding.is_confirmed else "; more --time may shrink it further"
        _say(f"Wrote {path}, with {_size(finding.history)}{note}.")
        _say(f"Repeat it with `conformance run {shlex.quote(str(path))}`, and the same subject and target.\n")
    if outcome.skipped:
        _say(
            f"The target could not run {len(outcome.skipped)} of the histories; the first: {outcome.skipped[0].skipped}"
        )
    if not outcome.histories:
        _say("Inconclusive: no history was played to its end. Give it more --time.")
        return _INCONCLUSIVE
    verdict = {0: "Nothing found", _FOUND: "A fault was found", _INCONCLUSIVE: "Inconclusive"}[code]
    _say(f"{verdict} in {_totals(outcome)}, in {seconds:.0f} s, with --seed {scope.seed}")
    return code


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def _totals(outcome: Outcome) -> str:
    return f"{_count(outcome.histories, 'history', 'histories')} of {_count(outcome.steps, 'step', 'steps')}"


def _size(drawn: Obj) -> str:
    objects, steps = reductions.size(drawn)
    return f"{_count(objects, 'object', 'objects')} and {_count(steps, 'step', 'steps')}"


def _say(text: str) -> None:
    click.echo(printable_lines(text))


class _Progress:
    """One line that is rewritten on a terminal, and a new one every few seconds in a log."""

    def __init__(self) -> None:
        self._began, self._shown = time.monotonic(), -float("inf")
        self._is_terminal = sys.stdout.isatty()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def played(self, outcome: Outcome) -> None:
        self._show(_totals(outcome))

    def failed(self, trial: Trial) -> None:
        assert trial.failure
        self.clear()
        _say(f"[{self.seconds:4.0f} s] history {trial.number} fails at {trial.failure.step}: {trial.failure.found}")

    def shrunk(self, history: Obj) -> None:
        self._show(f"shrunk to {_size(history)}")

    def clear(self) -> None:
        click.echo("\r\x1b[K" if self._is_terminal else "", nl=False)

    def _show(self, text: str) -> None:
        if self._is_terminal or self.seconds >= self._shown + 5:
            self._shown = self.seconds
            self.clear()
            click.echo(f"[{self.seconds:4.0f} s] {text}", nl=not self._is_terminal)
