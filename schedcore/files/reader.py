"""Reads files of YAML and JSON into located values, as kubectl does with `k8s.io/apimachinery/pkg/util/yaml`."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from schedcore.errors import InputError
from schedcore.files.documents import Located
from schedcore.files.json_text import BrokenJson, read_json
from schedcore.files.yaml_text import YamlReader

MAX_BYTES = 256 * 2**20
MAX_JSON_BYTES = 4 * 2**30
"""JSON is far cheaper to read than YAML. This holds 150,000 pods of 28 KiB each."""

_CHUNK = 2**20
_JSON_START = re.compile(r'\s*\{\s*"')
_SEPARATOR = re.compile(r"\n---(?:[ \t]*#.*|[ \t\r]*)(?=\n|\Z)")
_DIRECTIVES = re.compile(r"(?:%.*\n\s*)+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LOG_START = re.compile(r"\n==== START (logs for container \S+ of pod \S+ ====)")


def read_file(path: Path) -> list[Located]:
    """The file's documents, without the empty ones. Raises InputError."""
    return read_text(_text_of(path), str(path))


def read_own_format(path: Path) -> list[Located]:
    """The same for a file that is not for kubectl, and so follows the YAML specification where kubectl does not."""
    text, source = _text_of(path), str(path)
    if _JSON_START.match(text):
        return read_text(text, source)
    _check_text(text, source, 1)
    return YamlReader(source, merge_replaces=False).read(text)


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _decode(_within_limit(file, str(path)))
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None


def read_stream(file: BinaryIO, source: str) -> list[Located]:
    return read_text(_decode(_within_limit(file, source)), source)


def _within_limit(file: BinaryIO, source: str) -> bytearray:
    data, size = bytearray(file.read(_CHUNK)), 0
    form, limit = ("JSON", MAX_JSON_BYTES) if _JSON_START.match(_decode(data[:1024])) else ("YAML", MAX_BYTES)
    with suppress(OSError):
        size = os.fstat(file.fileno()).st_size
    while max(size, len(data)) <= limit:
        if not (chunk := file.read(_CHUNK)):
            return data
        data += chunk
    raise InputError(f"{source}: larger than the limit of {limit // 2**20} MiB for {form}")


def _decode(data: bytes | bytearray) -> str:
    """Bytes that are no text become lone surrogates, which the readers refuse with their line."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "surrogateescape")


def read_text(text: str, source: str) -> list[Located]:
    documents, yaml = [], YamlReader(source)
    for line, part in _parts(_without_logs(text, source)):
        _check_text(part, source, line)
        documents += _read_part(part.removeprefix("\ufeff"), source, line, yaml)
    return documents


def read_body(data: bytes, source: str) -> list[Located]:
    """YAML as an API server reads it, which adds no final newline and knows no streams of JSON."""
    _check_text(text := _decode(data), source, 1)
    return YamlReader(source).read(text)


def _check_text(text: str, source: str, line: int) -> None:
    if not text.isascii() and (broken := _SURROGATE.search(text)):
        line += text.count("\n", 0, broken.start())
        raise InputError(f"{source}:{line}: not valid text; save the file as UTF-8")


def _read_part(text: str, source: str, line: int, yaml: YamlReader) -> list[Located]:
    if not _JSON_START.match(text):
        # kubectl ends the last line, which decides whether a block scalar ends in a newline.
        return [] if _DIRECTIVES.fullmatch(text) else yaml.read(text.removesuffix("\n") + "\n", line)
    try:
        return read_json(text, source, line)
    except BrokenJson:
        if len(text) < _CHUNK:  # What people write by hand may be YAML in braces.
            with suppress(InputError):
                return yaml.read(text, line)
        raise


def _parts(text: str) -> Iterator[tuple[int, str]]:
    """The text between the `---` lines, each part with its first line. Any of them may be JSON."""
    line, start = 1, 0
    for separator in _SEPARATOR.finditer(text) if "\n---" in text else ():  # A plain search is far quicker.
        yield line, text[start : separator.start() + 1]
        line += text.count("\n", start, separator.end() + 1)
        start = separator.end() + 1
    yield line, text[start:]


def _without_logs(text: str, source: str) -> str:
    """`kubectl cluster-info dump` writes each container's log between its lists. Empty lines take their place."""
    if "==== START" not in text:
        return text
    kept: list[str] = []
    done = 0
    while start := _LOG_START.search(text, done):
        ending = f"==== END {start[1]}"
        if (end := text.find(ending, start.end())) < 0:
            line = text.count("\n", 0, start.end()) + 1
            raise InputError(f"{source}:{line}: this log has no end, so the dump was cut short")
        kept += text[done : start.start()], "\n" * text.count("\n", start.start(), end)
        done = end + len(ending)
    return "".join([*kept, text[done:]])
