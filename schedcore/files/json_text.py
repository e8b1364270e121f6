"""Reads a stream of JSON values. Lines are counted only when a message needs one."""

import gc
import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from schedcore.errors import InputError
from schedcore.files import scalars
from schedcore.files.documents import Located, Step

MAX_DEPTH = 200
"""A snapshot wraps objects of up to 100 levels, and their managed fields lie deeper still."""

_LONE_SURROGATE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)|\\.")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_SKIPPER = json.JSONDecoder(object_pairs_hook=len)  # It keeps nothing of the mappings that it passes.


class BrokenJson(InputError):
    """The text is not JSON, though it may be YAML."""


@contextmanager
def collector_paused() -> Iterator[None]:
    """Decoded JSON has no cycles, but so many containers that looking for some would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@collector_paused()
def read_json(text: str, source: str, first_line: int = 1) -> list[Located]:
    """The values of the stream, without the nulls. Raises InputError."""
    too_deep = InputError(f"{source}:{first_line}: nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        values, stream = _decode(text), _Outline(text, -1, len(text), first_line)
        if _is_too_deep(values):
            raise too_deep
        if _repeats_a_key(text, values):
            _check_keys(stream, source)
    except msgspec.DecodeError as error:
        problem, _, byte = str(error).removeprefix("JSON is malformed: ").removesuffix(")").partition(" (byte ")
        before = text.rstrip().encode()[: int(byte) if byte else None]
        line = first_line + before.count(b"\n")
        raise BrokenJson(f"{source}:{line}: broken JSON: {problem[0].lower()}{problem[1:]}") from None
    except RecursionError:
        raise too_deep from None
    return [document for document in Located(values, source, stream) if document.value is not None]


def _decode(text: str) -> list[Any]:
    decoder = msgspec.json.Decoder(float_hook=_number)
    try:
        return decoder.decode_lines(text)
    except msgspec.DecodeError:
        return decoder.decode_lines(without_lone_surrogates(text))


def without_lone_surrogates(text: str) -> str:
    """Go reads the escape of half a surrogate pair as U+FFFD."""
    return _LONE_SURROGATE.sub(lambda match: r"\ufffd" if match[1] else match[0], text)


def _number(text: str) -> int | float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"the number {text:.40} is too large")
    return scalars.whole_if_possible(number)


def _is_too_deep(values: list[Any]) -> bool:
    level = values
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(*level)  # The entries of every list and mapping, with no loop in Python.
    return any(isinstance(each, dict | list) for each in level)


def _repeats_a_key(text: str, value: Any) -> bool:
    """A key that is set twice is read once, which leaves fewer quotes."""
    escaped = text.count(r"\u0022") if "\\" in text else 0
    return text.count('"') + escaped > msgspec.json.encode(value).count(b'"')


@dataclass
class _Outline:
    text: str
    start: int
    """The index of the value's first character. The stream is like a list whose bracket comes before the text."""
    end: int
    line: int
    key_lines: int = 0
    """How many lines below its key the value starts."""

    @cached_property
    def entries(self) -> dict[Step, "_Outline"]:
        return dict(self.scan())

    def scan(self) -> Iterator[tuple[Step, "_Outline"]]:
        """Each entry in turn, a repeated key too."""
        text, opening = self.text, self.text[self.start] if self.start >= 0 else "["
        if opening not in "[{":
            return
        line, counted, index = self.line + self.key_lines, max(self.start, 0), 0
        at = self._next(self.start + 1)
        while at < self.end and text[at] not in "]}":
            line, counted = line + text.count("\n", counted, at), at
            step: Step = index
            if opening == "{":
                step, end = _SKIPPER.raw_decode(text, at)
                at = self._next(end)
            end = _SKIPPER.raw_decode(text, at)[1]
            yield step, _Outline(text, at, end, line, text.count("\n", counted, at))
            at, index = self._next(end), index + 1

    def value(self) -> Any:
        return _decode(self.text[self.start : self.end])[0]

    def _next(self, at: int) -> int:
        match = _BETWEEN_VALUES.match(self.text, at)
        return match.end() if match else at


def _check_keys(outline: _Outline, source: str) -> None:
    seen: dict[Step, _Outline] = {}
    for step, entry in outline.scan():
        first = seen.setdefault(step, entry)
        if first is not entry and first.value() != entry.value():
            raise InputError(f"{source}:{entry.line}: the key {step!r} is already set on line {first.line}")
        if _repeats_a_key(entry.text[entry.start : entry.end], entry.value()):
            _check_keys(entry, source)
