"""What became of a scenario, and of a run."""

import enum
import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

import msgspec

from conformance.runner.failures import Failure
from conformance.scenario.model import Scenario

PROFILES = ("core", "hardened")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Ordinal = Annotated[int, msgspec.Meta(ge=1, le=10_000)]


class Status(enum.StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    ERROR = "error"
    """The scenario or the set-up is at fault, so the subject was not judged."""
    NOT_APPLICABLE = "not applicable"
    """The target can run the scenario for no subject. This is no pass, and it leaves no verdict incomplete."""


class Result(msgspec.Struct, frozen=True):
    name: str
    profile: Literal["core", "hardened"]
    purpose: str
    file: str
    status: Status
    message: str
    seconds: _Seconds
    failure: Failure | None = None

    @classmethod
    def of(cls, scenario: Scenario, status: Status, message: str, seconds: float, failure: Failure | None) -> Self:
        texts = map(_encodable, (scenario.name, scenario.purpose, scenario.source.place.source, message))
        name, purpose, file, message = texts
        profile: Literal["core", "hardened"] = "core" if scenario.profile == "core" else "hardened"
        return cls(name, profile, purpose, file, status, message, round(seconds, 3), failure)

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def was_run(self) -> bool:
        return self.status not in (Status.SKIPPED, Status.NOT_APPLICABLE)

    @property
    def reason(self) -> str:
        """Why it was not run. The message repeats the status for those who see only a skip, as JUnit's readers do."""
        return self.message.removeprefix(f"{Status.NOT_APPLICABLE}: ")

    @property
    def is_bad(self) -> bool:
        return self.status in (Status.FAILED, Status.ERROR)


class Run(msgspec.Struct, frozen=True):
    target: str
    subject: str
    started: str
    seconds: _Seconds
    results: list[Result]
    shard: tuple[_Ordinal, _Ordinal] = (1, 1)
    kubernetes: str | msgspec.UnsetType = msgspec.UNSET
    """The version that the target's API server gave. A run in which no cluster started has none."""
    omitted: dict[str, list[str]] | msgspec.UnsetType = msgspec.UNSET
    """By profile, the scenarios that the run left out. Names, and not a count, let any runs be merged."""


def omitted_from(results: Iterable[Result], scenarios: Iterable[Scenario]) -> dict[str, list[str]]:
    """The names of the scenarios that have no result, by profile."""
    left = {_encodable(scenario.name): scenario.profile for scenario in scenarios}
    for result in results:
        del left[result.name]
    return {profile: sorted(name for name in left if left[name] == profile) for profile in PROFILES}


def printable(text: str) -> str:
    """With the characters that would steer a terminal, or break XML, spelt as escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def _encodable(text: str) -> str:
    """A file's name need not be UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def tally(results: Iterable[Result]) -> Counter[Status]:
    return Counter(result.status for result in results)


def totals(results: Iterable[Result]) -> str:
    counts = tally(results)
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])


def by_family(results: Iterable[Result]) -> dict[str, list[Result]]:
    families: dict[str, list[Result]] = {}
    for result in sorted(results, key=lambda result: result.name):
        families.setdefault(result.family, []).append(result)
    return families
