"""Scenarios against targets: any number of runs, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from conformance.reports.results import Result, Run, Status, tally

_SEVERITY = (Status.SKIPPED, Status.NOT_APPLICABLE, Status.PASSED, Status.ERROR, Status.FAILED)


class Coverage(NamedTuple):
    """How many of a profile's scenarios were run, and not skipped or left out."""

    run: int
    total: int | None
    """None if no report says what it left out."""
    not_applicable: int


@dataclass(frozen=True)
class Column:
    """All shards and repeats of one subject on one target, with one version of Kubernetes."""

    title: str
    runs: Sequence[Run]

    @cached_property
    def results(self) -> dict[str, Result]:
        """The worst result of each scenario."""
        every = (result for run in self.runs for result in run.results)
        return {each.name: each for each in sorted(every, key=lambda each: (each.name, _SEVERITY.index(each.status)))}

    @property
    def kubernetes(self) -> str:
        """Nothing if no run states it."""
        return next((run.kubernetes for run in self.runs if run.kubernetes), "")

    @cached_property
    def missing_shards(self) -> list[str]:
        present = {run.shard for run in self.runs}
        counts = sorted({count for _, count in present})
        return [f"{index}/{n}" for n in counts for index in range(1, n + 1) if (index, n) not in present]

    def of_profile(self, profile: str) -> list[Result]:
        return [result for result in self.results.values() if result.profile == profile]

    def verdict(self, profile: str) -> str:
        """Of the scenarios that were selected. A skip is never a pass, and neither is a shard that is not here."""
        counts = tally(self.of_profile(profile))
        if counts[Status.FAILED]:
            return "failed"
        if not counts[Status.PASSED]:
            return "untested"
        return "incomplete" if self.missing_shards or counts[Status.SKIPPED] or counts[Status.ERROR] else "passed"

    def coverage(self, profile: str) -> Coverage:
        results = self.of_profile(profile)
        count = sum(result.was_run for result in results)
        stated = [run.omitted.get(profile, ()) for run in self.runs if run.omitted]
        omitted = {name for names in stated for name in names} - self.results.keys()
        return Coverage(count, len(results) + len(omitted) if stated else None, tally(results)[Status.NOT_APPLICABLE])

    def stated_verdict(self, profile: str) -> str:
        """The verdict for people. On part of a profile it begins with `N of M`, so as not to pass for the whole."""
        (count, total, not_applicable), verdict = self.coverage(profile), self.verdict(profile)
        total = total and total - not_applicable
        return verdict if count in (0, total) else f"{count} of {total or 'an unknown number'} run, {verdict}"


class Matrix:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self._versions: dict[str, set[str]] = {}
        for run in runs:
            self._versions.setdefault(run.target, set()).update([run.kubernetes] if run.kubernetes else ())
        grouped: dict[tuple[str, str], list[Run]] = {}
        for run in runs:
            grouped.setdefault((self._target_of(run), run.subject), []).append(run)
        self.subjects = list(dict.fromkeys(run.subject for run in runs))
        self.columns = [
            Column(target if len(self.subjects) == 1 else f"{subject} on {target}", members)
            for (target, subject), members in grouped.items()
        ]
        self.results = [result for column in self.columns for result in column.results.values()]

    def _target_of(self, run: Run) -> str:
        """A target that ran several versions of Kubernetes counts as one target for each."""
        return (
            f"{run.target} {run.kubernetes}" if run.kubernetes and len(self._versions[run.target]) > 1 else run.target
        )

    @cached_property
    def disagreements(self) -> dict[str, str]:
        """The scenarios that one subject both passed and failed, and where."""
        outcomes: dict[tuple[str, str], dict[Status, dict[str, None]]] = {}
        for run in self.runs:
            for result in run.results:
                targets = outcomes.setdefault((result.name, run.subject), {}).setdefault(result.status, {})
                targets[self._target_of(run)] = None
        return {
            name: f"passed on {', '.join(where[Status.PASSED])} and failed on {', '.join(where[Status.FAILED])}"
            for (name, _), where in sorted(outcomes.items())
            if Status.PASSED in where and Status.FAILED in where
        }

    @property
    def faults(self) -> list[tuple[Column, Result]]:
        return [(column, result) for column in self.columns for result in column.results.values() if result.is_bad]
