"""Reads YAML and JSON into located values, within limits.

The tree is built from parser events with no recursion, so depth and alias expansion are refused
as they are met and cannot exhaust the stack or memory.
"""

import codecs
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from schedcore.errors import InputError
from schedcore.files import scalars
from schedcore.files.documents import Located, Place, Step

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAG = "tag:yaml.org,2002:"
_MERGE = object()
_NO_KEY = object()
_JSON_SPELLING = re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|\\."
    r"|(?P<control>[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff])"
)


def read_file(path: Path) -> list[Located]:
    """The file's documents, without the empty ones. Raises InputError."""
    try:
        with path.open("rb") as file:
            too_big = path.stat().st_size > MAX_BYTES
            data = b"" if too_big else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if too_big or len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB")
    return read_bytes(data, str(path))


def read_bytes(data: bytes, source: str) -> list[Located]:
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}:{line}: not valid text; save the file as UTF-8") from None
    return read_text(text, source)


def read_text(text: str, source: str) -> list[Located]:
    if re.match(r'\s*\{\s*"', text):
        text = _JSON_SPELLING.sub(_as_yaml_spells_it, text)
    builder = _Builder(source)
    try:
        for event in yaml.parse(text, _LOADER):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(f"{Place(source, line)}: broken YAML: {error.problem}{context}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"{source}:{line}: broken YAML: {error.reason}") from None
    return builder.documents


def _as_yaml_spells_it(match: re.Match[str]) -> str:
    """JSON is YAML but for two things: it escapes a character past U+FFFF as a pair, and may leave controls bare."""
    if match["pair"] or match["control"]:
        character = json.loads(f'"{match[0]}"')
        return f"\\U{ord(character):08x}"
    return match[0]


@dataclass
class _Node:
    """A value under construction, with the size and height that it would have with aliases expanded."""

    value: Any
    line: int
    anchor: str | None = None
    size: int = 1
    height: int = 0
    key: Any = _NO_KEY
    merges: list[dict[str, Any]] = field(default_factory=list)


class _Builder:
    def __init__(self, source: str) -> None:
        self.documents: list[Located] = []
        self._source = source
        self._lines: dict[int, dict[Step, int]] = {}
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        self._aliased = 0

    def take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        match event:
            case yaml.ScalarEvent():
                self._finish(_Node(self._scalar(event, line), line, event.anchor))
            case yaml.CollectionStartEvent():
                self._check_tag(event.tag, line)
                self._check_depth(1, line)
                value: object = {} if isinstance(event, yaml.MappingStartEvent) else []
                self._lines[id(value)] = {}
                self._open.append(_Node(value, line, event.anchor, height=1))
            case yaml.CollectionEndEvent():
                self._finish(self._merged(self._open.pop()))
            case yaml.AliasEvent():
                self._finish(self._alias(event.anchor or "", line))

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._source}:{line}: {cause}")

    def _check_tag(self, tag: str | None, line: int) -> None:
        known = ("str", "int", "float", "bool", "null", "timestamp", "map", "seq")
        if tag not in (None, "!") and tag.removeprefix(_STANDARD_TAG) not in known:
            raise self._error(line, f"the YAML tag {tag} is not supported")

    def _check_depth(self, height: int, line: int) -> None:
        if len(self._open) + height > MAX_DEPTH:
            raise self._error(line, f"nested deeper than the limit of {MAX_DEPTH} levels")

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Any:
        self._check_tag(event.tag, line)
        if event.tag in ("!", f"{_STANDARD_TAG}str") or (event.style and not event.tag):
            return event.value
        if event.value == "<<" and self._open and self._expects_key(self._open[-1]):
            return _MERGE
        try:
            return scalars.resolve(event.value)
        except ValueError as error:
            raise self._error(line, str(error)) from None

    def _alias(self, anchor: str, line: int) -> _Node:
        target = self._anchors.get(anchor)
        if target is None or target.value is _MERGE:
            raise self._error(line, f"the alias *{anchor} refers to no finished anchor")
        self._aliased += target.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(line, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        self._check_depth(target.height, line)
        return _Node(target.value, line, size=target.size, height=target.height)

    def _merged(self, node: _Node) -> _Node:
        for merged in node.merges:
            for key, value in merged.items():
                if key not in node.value:
                    node.value[key] = value
                    self._lines[id(node.value)][key] = self._lines[id(merged)][key]
        return node

    @staticmethod
    def _expects_key(node: _Node) -> bool:
        return isinstance(node.value, dict) and node.key is _NO_KEY

    def _finish(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if node.value is not None:
                self.documents.append(Located(node.value, Place(self._source, node.line), self._lines))
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, list):
            self._lines[id(parent.value)][len(parent.value)] = node.line
            parent.value.append(node.value)
        elif parent.key is _NO_KEY:
            parent.key = self._key(node, self._lines[id(parent.value)])
        else:
            self._set(parent, node)

    def _key(self, node: _Node, seen: dict[Step, int]) -> Any:
        if node.value is _MERGE:
            return _MERGE
        if node.value is None or isinstance(node.value, dict | list):
            raise self._error(node.line, "a key must be text; put it in quotes")
        key = node.value if isinstance(node.value, str) else json.dumps(node.value)
        if key in seen:
            raise self._error(node.line, f"the key {key!r} is already set on line {seen[key]}")
        seen[key] = node.line
        return key

    def _set(self, parent: _Node, node: _Node) -> None:
        if parent.key is _MERGE:
            merges = node.value if isinstance(node.value, list) else [node.value]
            if not all(isinstance(merged, dict) for merged in merges):
                raise self._error(node.line, "<< takes a mapping or a list of mappings")
            parent.merges += merges
        else:
            parent.value[parent.key] = node.value
        parent.key = _NO_KEY
