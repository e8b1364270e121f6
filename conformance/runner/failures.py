"""How a scenario fails, and how its expected texts match."""

import json
from collections.abc import Mapping
from typing import Any

from schedcore.files.documents import Located


class Unmet(Exception):
    """An expectation that does not hold. One that is `final` never will, so waiting is useless."""

    def __init__(self, at: Located, expected: str, found: str, *, final: bool = False) -> None:
        super().__init__(f"{at.place}: expected {expected}, found {found}")
        self.place = at.place
        self.expected = expected
        self.found = found
        self.final = final


class ScenarioFailure(Exception):
    def __init__(self, unmet: Unmet, step: str, evidence: Mapping[str, Mapping[str, str]]) -> None:
        lines = [f"{unmet.place}: {step}", f"  expected: {unmet.expected}", f"  found:    {unmet.found}"]
        for title, rows in evidence.items():
            width = max(map(len, rows), default=0)
            lines += [f"  {title}:", *(f"    {name:{width}}  {text}" for name, text in rows.items())] if rows else []
        super().__init__("\n".join(lines))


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
