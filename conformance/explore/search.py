"""The search: histories in the order of their numbers, until one fails for certain or the time is up."""

import itertools
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Protocol

from conformance.explore.draws import Scope
from conformance.explore.findings import Finding, investigate
from conformance.explore.histories import history
from conformance.explore.trials import OutOfTime, Player, Trial
from conformance.explore.workers import trials_in_processes
from conformance.settings import Settings
from conformance.targets.registry import TARGETS
from schedcore.model.objects import Obj


@dataclass
class Outcome:
    histories: int = 0
    steps: int = 0
    """Of the histories that were played."""
    skipped: list[Trial] = field(default_factory=list)
    findings: dict[int, Finding] = field(default_factory=dict)
    """By the number of the history. Only the last can be confirmed."""


class Progress(Protocol):
    def played(self, outcome: Outcome) -> None: ...

    def failed(self, trial: Trial) -> None: ...

    def shrunk(self, history: Obj) -> None: ...


def search(
    settings: Settings, scope: Scope, seconds: float, progress: Progress, most: int | None = None, workers: int = 1
) -> Outcome:
    """Plays for so many seconds, or at `most` so many histories, and shrinks for as long again. Raises InputError."""
    outcome, deadline, left_for_shrinking = Outcome(), time.time() + seconds, seconds
    timeout = settings.timeout or TARGETS[settings.target].timeout
    with Player.of(settings) as player:
        start: int | None = 0
        while start is not None:
            numbers = iter(itertools.count(start) if most is None else range(start, most))
            if workers > 1:
                trials = trials_in_processes(settings, scope, numbers, deadline, workers)
            else:
                trials = _trials(player, scope, numbers, deadline)
            with closing(trials):
                failed = _first_failed(trials, outcome, progress)
            if not (failed and failed.failure):
                break
            progress.failed(failed)
            began, drawn = time.time(), history(scope, failed.number)[1]
            finding = investigate(player, drawn, failed.failure, timeout, began + left_for_shrinking, progress.shrunk)
            outcome.findings[failed.number] = finding
            spent = min(time.time() - began, left_for_shrinking)
            deadline, left_for_shrinking = deadline + spent, left_for_shrinking - spent
            start = None if finding.is_confirmed else failed.number + 1
    return outcome


def _trials(player: Player, scope: Scope, numbers: Iterator[int], deadline: float) -> Generator[Trial]:
    with suppress(OutOfTime):
        for number in numbers:
            yield player.trial(scope, number, deadline)


def _first_failed(trials: Iterator[Trial], outcome: Outcome, progress: Progress) -> Trial | None:
    for trial in trials:
        if trial.skipped:
            outcome.skipped.append(trial)
            continue
        outcome.histories += 1
        outcome.steps += trial.steps
        progress.played(outcome)
        if trial.failure:
            return trial
    return None
