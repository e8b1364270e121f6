"""How a scenario fails, and how its expected texts match."""

import json
from typing import Any

import msgspec

from schedcore.files.documents import Located


class Unmet(Exception):
    """An expectation that does not hold. One that is `final` never will, so waiting is useless."""

    def __init__(self, at: Located, expected: str, found: str, *, final: bool = False) -> None:
        super().__init__(f"{at.place}: expected {expected}, found {found}")
        self.at = at
        self.expected = expected
        self.found = found
        self.final = final


class NodePods(msgspec.Struct, frozen=True):
    """The pods on one node or, where `node` is empty, on none."""

    cluster: str
    node: str
    pods: dict[str, str]
    """The state of each pod, by its name."""


class Call(msgspec.Struct, frozen=True):
    """A call to the extender, or a write to an API server."""

    seconds: float
    """Since the scenario began."""
    to: str
    request: str
    answer: str
    is_refused: bool


class Moment(msgspec.Struct, frozen=True):
    """One step that was begun, with its requests, and the pods on the nodes when it had ended."""

    step: str
    objects: str = ""
    calls: list[Call] = []
    calls_left_out: int = 0
    seats: list[NodePods] = []


class Failure(msgspec.Struct, frozen=True):
    """All that is known of why a scenario failed."""

    place: str
    step: str
    expected: str
    found: str
    steps: list[str] = []
    """The titles of all the steps, of which `step` is one."""
    evidence: dict[str, dict[str, str]] = {}
    output: dict[str, str] = {}
    """The last lines of each of the subject's programs."""
    seats: list[NodePods] = []
    logs: str = ""
    history: list[Moment] | msgspec.UnsetType = msgspec.UNSET

    def __str__(self) -> str:
        lines = [f"{self.place}: {self.step}", f"  expected: {self.expected}", f"  found:    {self.found}"]
        for title, rows in self.evidence.items():
            width = max(map(len, rows), default=0)
            lines += [f"  {title}:", *(f"    {name:{width}}  {text}" for name, text in rows.items())] if rows else []
        for title, text in self.output.items():
            lines += [f"  the output of {title}:", *(f"    {line}" for line in text.splitlines() or ["(none)"])]
        return "\n".join(lines + ([f"  the clusters' logs are in {self.logs}"] if self.logs else []))


class ScenarioFailure(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(str(failure))
        self.failure = failure


def show(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def parts_of(pattern: Any) -> list[str]:
    """The pieces that a text must contain. A pattern is one piece, a list of them, or {exactly: text}."""
    return [pattern["exactly"]] if isinstance(pattern, dict) else [pattern] if isinstance(pattern, str) else pattern


def text_matches(pattern: Any, text: str) -> bool:
    if isinstance(pattern, dict):
        return bool(text == pattern["exactly"])
    return all(part in text for part in parts_of(pattern))


def describe(pattern: Any) -> str:
    pieces = " and ".join(map(show, parts_of(pattern)))
    return f"exactly {pieces}" if isinstance(pattern, dict) else pieces
