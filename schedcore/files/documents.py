"""Parsed values that remember where they were written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from schedcore.errors import InputError

Step: TypeAlias = str | int
Lines: TypeAlias = Mapping[int, Mapping[Step, int]]
"""For the id of each list and mapping, the line of each of its entries."""


class Place(NamedTuple):
    source: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


@dataclass(frozen=True)
class Located:
    """A value and its place. Indexing and iterating give located children."""

    value: Any
    place: Place
    lines: Lines

    @classmethod
    def of(cls, value: Any, source: str) -> "Located":
        """Wrap a value that came from no file."""
        return cls(value, Place(source), {})

    def __getitem__(self, step: Step) -> "Located":
        line = self.lines.get(id(self.value), {}).get(step, self.place.line)
        return Located(self.value[step], Place(self.place.source, line), self.lines)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __iter__(self) -> Iterator["Located"]:
        return (self[index] for index in range(len(self.value)))

    def each(self, key: str) -> list["Located"]:
        """The entries of the list under `key`; none if the key is absent or null."""
        return list(self[key]) if key in self and self.value[key] is not None else []

    def nearest(self, *path: Step) -> "Located":
        """The value at `path`, or the last one on the way that exists."""
        found = self
        for step in path:
            try:
                found = found[step]
            except (LookupError, TypeError):
                break
        return found

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")
