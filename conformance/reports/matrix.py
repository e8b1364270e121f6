"""Scenarios against targets: any number of runs, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from conformance.reports.results import Result, Run, Status, tally

PROFILES = ("core", "hardened")
_SEVERITY = (Status.SKIPPED, Status.PASSED, Status.ERROR, Status.FAILED)


@dataclass(frozen=True)
class Column:
    """All shards and repeats of one subject on one target."""

    title: str
    runs: Sequence[Run]

    @cached_property
    def results(self) -> dict[str, Result]:
        """The worst result of each scenario."""
        every = (result for run in self.runs for result in run.results)
        return {each.name: each for each in sorted(every, key=lambda each: (each.name, _SEVERITY.index(each.status)))}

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
        return "incomplete" if self.missing_shards or counts[Status.PASSED] < counts.total() else "passed"


class Matrix:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        grouped: dict[tuple[str, str], list[Run]] = {}
        for run in runs:
            grouped.setdefault((run.target, run.subject), []).append(run)
        self.subjects = list(dict.fromkeys(run.subject for run in runs))
        self.columns = [
            Column(target if len(self.subjects) == 1 else f"{subject} on {target}", members)
            for (target, subject), members in grouped.items()
        ]
        self.results = [result for column in self.columns for result in column.results.values()]

    @cached_property
    def disagreements(self) -> dict[str, str]:
        """The scenarios that one subject both passed and failed, and where."""
        outcomes: dict[tuple[str, str], dict[Status, dict[str, None]]] = {}
        for run in self.runs:
            for result in run.results:
                outcomes.setdefault((result.name, run.subject), {}).setdefault(result.status, {})[run.target] = None
        return {
            name: f"passed on {', '.join(where[Status.PASSED])} and failed on {', '.join(where[Status.FAILED])}"
            for (name, _), where in sorted(outcomes.items())
            if Status.PASSED in where and Status.FAILED in where
        }

    @property
    def faults(self) -> list[tuple[Column, Result]]:
        return [(column, result) for column in self.columns for result in column.results.values() if result.is_bad]
