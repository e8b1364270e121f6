"""Parsed values that can tell where they were written."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

import msgspec

from schedcore.errors import InputError
from schedcore.terminal import printable

Step: TypeAlias = str | int


class Outline(Protocol):
    """Where a value starts in its file, and where each of its entries does."""

    @property
    def line(self) -> int: ...

    @property
    def entries(self) -> Mapping[Step, "Outline"]: ...


class Place(NamedTuple):
    source: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source


class Located(msgspec.Struct, frozen=True):
    """A value and the way to it in its source. Indexing and iterating give located children."""

    value: Any
    source: str
    outline: Outline | None = None
    path: tuple[Step, ...] = ()

    @classmethod
    def of(cls, value: Any, source: str) -> "Located":
        """Wrap a value that came from no file."""
        return cls(value, source)

    @property
    def place(self) -> Place:
        """In a JSON file the line is looked for only now, so ask for it only to show it."""
        if (outline := self.outline) is None:
            return Place(self.source)
        for step in self.path:
            if step not in outline.entries:
                break
            outline = outline.entries[step]
        return Place(self.source, outline.line)

    def holding(self, value: Any) -> "Located":
        """Another value in the same place, such as one that was derived from this one."""
        return Located(value, self.source, self.outline, self.path)

    def __getitem__(self, step: Step) -> "Located":
        return Located(self.value[step], self.source, self.outline, (*self.path, step))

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
        return InputError(printable(f"{self.place}: {cause}"))
