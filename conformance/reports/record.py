"""The JSON report, which holds all that the others show, and can be read back."""

import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from conformance.reports.matrix import Column, Coverage, Matrix
from conformance.reports.results import PROFILES, Result, Run, Status
from schedcore.errors import InputError

VERSION = 1
_KIND = "ConformanceReport"
_MAX_BYTES = 256 * 2**20


class _Report(msgspec.Struct):
    runs: list[Run]


class _Mark(msgspec.Struct):
    applicable: bool = True


class _MarkedRun(msgspec.Struct):
    """Version 1 has four statuses. So a scenario that is not applicable is stored as skipped, with a mark."""

    results: list[_Mark]


def render(matrix: Matrix) -> bytes:
    derived = {"verdicts": list(map(_verdicts, matrix.columns)), "disagreements": matrix.disagreements}
    report = {"kind": _KIND, "version": VERSION, **derived, "runs": list(map(_stored, matrix.runs))}
    return (json.dumps(report, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _stored(run: Run) -> dict[str, Any]:
    stored: dict[str, Any] = msgspec.to_builtins(run)
    for result in stored["results"]:
        if result["status"] == Status.NOT_APPLICABLE:
            result.update(status=Status.SKIPPED, applicable=False)
    return stored


def _restored(run: Run, stored: object) -> Run:
    def marked(result: Result, mark: _Mark) -> Result:
        is_marked = result.status is Status.SKIPPED and not mark.applicable
        return replace(result, status=Status.NOT_APPLICABLE) if is_marked else result

    return replace(run, results=list(map(marked, run.results, msgspec.convert(stored, _MarkedRun).results)))


def _counts(coverage: Coverage) -> dict[str, int | None]:
    more = {"notApplicable": coverage.not_applicable} if coverage.not_applicable else {}
    return {"run": coverage.run, "total": coverage.total, **more}


def _verdicts(column: Column) -> dict[str, object]:
    coverage = {each: _counts(found) for each in PROFILES if (found := column.coverage(each)).total is not None}
    known = {"kubernetes": column.kubernetes, "coverage": coverage}
    return {
        "target": column.runs[0].target,
        "subject": column.runs[0].subject,
        **{profile: column.verdict(profile) for profile in PROFILES},
        **{key: value for key, value in known.items() if value},
    }


def read(path: Path) -> list[Run]:
    """Raises InputError."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise InputError(f"{path}: it is larger than the limit of {_MAX_BYTES >> 20} MiB")
        report = json.loads(data)
        if not isinstance(report, dict) or report.get("kind") != _KIND:
            raise InputError(f"{path}: not a report of `conformance run --json`, whose kind is {_KIND}")
        if report.get("version") != VERSION:
            given = json.dumps(report.get("version"))
            raise InputError(f"{path}: this release reads reports of version {VERSION}, not {given}")
        return list(map(_restored, msgspec.convert(report, _Report).runs, report["runs"]))
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: broken JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a usable report: {error}") from None
