"""A summary for a CI job's page. It stays well below the megabyte that GitHub allows."""

import re
from collections import Counter
from collections.abc import Iterator

from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, printable, totals

_MOST_FAULTS, _MOST_CHARACTERS = 20, 8000


def render(matrix: Matrix) -> bytes:
    return "\n".join(_lines(matrix)).encode() + b"\n"


def _lines(matrix: Matrix) -> Iterator[str]:
    yield f"## Conformance of {_text(' and '.join(matrix.subjects))}\n"
    yield f"| Target | Kubernetes | {' | '.join(PROFILES)} |\n|---|---|{'---|' * len(PROFILES)}"
    for column in matrix.columns:
        verdicts = " | ".join(_verdict(column, profile) for profile in PROFILES)
        yield f"| {_text(column.title)} | {_text(column.kubernetes or 'unknown')} | {verdicts} |"
    notes = [f"- {_text(name)} {_text(where)}" for name, where in matrix.disagreements.items()]
    yield from ("\n### Disagreements\n", *notes) if notes else ()
    notes = [note for column in matrix.columns for note in _gaps(column)]
    yield from ("\n### Not run\n", *notes) if notes else ()
    for column, result in matrix.faults[:_MOST_FAULTS]:
        message = printable(result.message)[:_MOST_CHARACTERS]
        fence = "`" * (max(map(len, re.findall("`+", f"``\n{message}"))) + 1)
        yield f"\n### {_text(result.name)}: {result.status} on {_text(column.title)}\n\n{fence}text\n{message}\n{fence}"
    if more := len(matrix.faults[_MOST_FAULTS:]):
        yield f"\n{more} more are in the other reports."


def _verdict(column: Column, profile: str) -> str:
    counts = totals(column.of_profile(profile))
    return f"**{column.stated_verdict(profile)}**" + (f" ({counts})" if counts else "")


def _gaps(column: Column) -> Iterator[str]:
    if column.missing_shards:
        yield f"- {_text(column.title)}: no report of shard {', '.join(column.missing_shards)}"
    reasons = Counter((result.status, result.reason) for result in column.results.values() if not result.was_run)
    for (status, reason), count in reasons.items():
        yield f"- {_text(column.title)}: {count} {status}: {_text(reason)}"


def _text(text: str) -> str:
    """One line with no markup, and nothing that GitHub would turn into a link or a mention."""
    line = " ".join(printable(text).split())
    return re.sub(r"[\\`*_\[\]<>|~&#$!@:]|(?<=www)\.", lambda match: f"&#{ord(match[0])};", line)
