"""The JSON report, which holds all that the others show, and can be read back."""

import json
from pathlib import Path

import msgspec

from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, Run
from schedcore.errors import InputError

VERSION = 1
_KIND = "ConformanceReport"
_MAX_BYTES = 256 * 2**20


class _Report(msgspec.Struct):
    runs: list[Run]


def render(matrix: Matrix) -> bytes:
    derived = {"verdicts": list(map(_verdicts, matrix.columns)), "disagreements": matrix.disagreements}
    report = {"kind": _KIND, "version": VERSION, **derived, "runs": msgspec.to_builtins(matrix.runs)}
    return (json.dumps(report, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def _verdicts(column: Column) -> dict[str, object]:
    coverage = {each: found._asdict() for each in PROFILES if (found := column.coverage(each)).total is not None}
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
        return msgspec.convert(report, _Report).runs
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: broken JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a usable report: {error}") from None
