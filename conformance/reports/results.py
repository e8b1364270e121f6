"""What became of a scenario."""

import enum
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from conformance.scenario.model import Scenario

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Status(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    ERROR = "error"
    """The scenario or the set-up is at fault, so the subject was not judged."""


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    status: Status
    message: str
    seconds: float


def printable(text: str) -> str:
    """With the characters that would steer a terminal, or break XML, spelt as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def tally(results: Iterable[Result]) -> Counter[Status]:
    return Counter(result.status for result in results)


def by_family(results: Iterable[Result]) -> dict[str, list[Result]]:
    families: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.scenario.name):
        families.setdefault(result.scenario.family, []).append(result)
    return families
