"""Reads YAML as `sigs.k8s.io/yaml` does, within limits.

The tree is built from parser events with no recursion, so depth and alias expansion are refused
as they are met and cannot exhaust the stack or memory.
"""

import base64
import json
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from schedcore.errors import InputError
from schedcore.files import scalars
from schedcore.files.documents import Located, Step

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {_STANDARD_TAG + name for name in ("int", "float", "bool", "null", "merge")}
_OTHER_TAGS = {_STANDARD_TAG + name for name in ("str", "binary", "timestamp", "map", "seq", "set", "omap", "pairs")}
_MERGE = object()
_FALSE_SPACE = re.compile(r"[ -]*(?:[\w./-]+:)?([\xa0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff])")
"""Text that is copied from a web page may have one of these as its indentation, or after a key."""
_SLIPS = {
    r" *\t\s*\S": "YAML is indented with spaces, not tabs",
    r"\s*```": "a Markdown fence is no part of a manifest",
    r"\s*(//|/\*)": "neither JSON nor YAML has this kind of comment",
}


def _without_escaped_apostrophes(text: str) -> str:
    """Go's parser takes a backslash and an apostrophe inside double quotes for an apostrophe. libyaml refuses them."""
    if "\\'" not in text:
        return text

    def replaced(part: str, apostrophe: str) -> str:
        return re.sub(r"\\[\\']", lambda match: apostrophe if match[0] == "\\'" else match[0], part)

    parts: list[str] = []
    done = 0
    for token in yaml.scan(replaced(text, "_'"), _LOADER):
        if isinstance(token, yaml.ScalarToken) and token.style == '"':
            start, end = token.start_mark.index, token.end_mark.index
            parts += text[done:start], replaced(text[start:end], "'")
            done = end
    return "".join([*parts, text[done:]])


def _false_space(line: str) -> str | None:
    match = _FALSE_SPACE.match(line)
    return match and f"a {unicodedata.name(match[1]).lower()} (U+{ord(match[1]):04X}) stands where YAML needs a space"


def _slip(line: str) -> str | None:
    return next((advice for pattern, advice in _SLIPS.items() if re.match(pattern, line)), None)


class _Outline(NamedTuple):
    line: int
    entries: Mapping[Step, "_Outline"]


@dataclass(slots=True)
class _Node:
    """A value under construction, with the size and height that it would have with aliases expanded."""

    value: Any
    line: int
    anchor: str | None = None
    size: int = 1
    height: int = 0
    entries: dict[Step, _Outline] = field(default_factory=dict)
    key: "_Node | None" = None
    """Of a mapping, the key whose value comes next."""
    merged: set[str] = field(default_factory=set)
    """Of a mapping, the keys that `<<` has set."""


_NO_ENTRIES: Mapping[Step, _Outline] = {}


class YamlReader:
    """Reads the parts of one file, which share the limit on aliases."""

    def __init__(self, source: str, *, merge_replaces: bool = True) -> None:
        """In kubectl, and against the YAML specification, a merge replaces the keys that come before it."""
        self._source = source
        self._merge_replaces = merge_replaces
        self._aliased = 0

    def read(self, text: str, first_line: int = 1) -> list[Located]:
        """The documents, without the empty ones. Raises InputError."""
        self._documents: list[Located] = []
        self._open: list[_Node] = []
        self._anchors: dict[str, _Node] = {}
        try:
            for event in yaml.parse(_without_escaped_apostrophes(text), _LOADER):
                self._take(event, first_line)
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error, text, first_line) from None
        except yaml.reader.ReaderError as error:
            line = first_line + text.encode().count(b"\n", 0, error.position)
            raise self._error(line, f"broken YAML: {error.reason}") from None
        return self._documents

    def _syntax_error(self, error: yaml.MarkedYAMLError, text: str, first_line: int) -> InputError:
        index = 0 if error.problem_mark is None else error.problem_mark.line
        cause = f"broken YAML: {error.problem}"
        if mark := error.context_mark:
            cause += f" ({error.context} from line {mark.line + first_line})"
        lines = text.split("\n", index + 1)
        for near in range(min(index, len(lines) - 1), max(index - 3, -1), -1):  # The parser may notice a slip late.
            if advice := _false_space(lines[near]) or _slip(lines[near]):
                return self._error(near + first_line, f"{cause}; {advice}")
        return self._error(index + first_line, cause)

    def _take(self, event: Any, first_line: int) -> None:
        line = event.start_mark.line + first_line
        match event:
            case yaml.ScalarEvent():
                self._finish(_Node(self._scalar(event, line), line, event.anchor))
            case yaml.CollectionStartEvent():
                self._check_tag(event.tag, line)
                self._check_depth(1, line)
                value: object = {} if isinstance(event, yaml.MappingStartEvent) else []
                self._open.append(_Node(value, line, event.anchor, height=1))
            case yaml.CollectionEndEvent():
                self._finish(self._open.pop())
            case yaml.AliasEvent():
                self._finish(self._alias(event.anchor or "", line))

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._source}:{line}: {cause}")

    def _check_tag(self, tag: str | None, line: int) -> None:
        if tag and not (tag.startswith("!") or tag in _RESOLVED_TAGS or tag in _OTHER_TAGS):
            raise self._error(line, f"the YAML tag {tag} is not supported")

    def _check_depth(self, height: int, line: int) -> None:
        if len(self._open) + height > MAX_DEPTH:
            raise self._error(line, f"nested deeper than the limit of {MAX_DEPTH} levels")

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Any:
        text, tag = event.value, event.tag
        self._check_tag(tag, line)
        try:
            if tag == f"{_STANDARD_TAG}binary":
                return base64.b64decode(text).decode(errors="replace")
            if tag not in _RESOLVED_TAGS and (tag or event.style):
                return text
            if text == "<<" and self._open and isinstance(self._open[-1].value, dict) and not self._open[-1].key:
                return _MERGE
            if not text.isascii() and self._could_be_a_key(line) and (advice := _false_space(text)):
                raise ValueError(advice)
            return scalars.resolve(text)
        except ValueError as error:
            raise self._error(line, str(error)) from None

    def _could_be_a_key(self, line: int) -> bool:
        if not self._open:
            return True
        parent = self._open[-1]
        return isinstance(parent.value, dict) and (parent.key is None or parent.key.line < line)

    def _alias(self, anchor: str, line: int) -> _Node:
        target = self._anchors.get(anchor)
        if target is None or target.value is _MERGE:
            raise self._error(line, f"the alias *{anchor} refers to no finished anchor")
        self._aliased += target.size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._error(line, f"aliases expand past the limit of {MAX_ALIASED_VALUES:,} values")
        self._check_depth(target.height, line)
        return _Node(target.value, line, size=target.size, height=target.height, entries=target.entries)

    def _finish(self, node: _Node) -> None:
        if node.anchor:
            self._anchors[node.anchor] = node
        if not self._open:
            if node.value is not None:
                self._documents.append(Located(node.value, self._source, _Outline(node.line, node.entries)))
            return
        parent = self._open[-1]
        parent.size += node.size
        parent.height = max(parent.height, node.height + 1)
        if isinstance(parent.value, list):
            parent.entries[len(parent.value)] = _Outline(node.line, node.entries or _NO_ENTRIES)
            parent.value.append(node.value)
        elif parent.key is None:
            parent.key = node
        else:
            key, parent.key = parent.key, None
            if key.value is _MERGE:
                self._merge(parent, node)
            else:
                self._set(parent, key, node)

    def _set(self, parent: _Node, key: _Node, node: _Node) -> None:
        if key.value is None or isinstance(key.value, dict | list):
            advice = "put it in quotes, or render the template first if this is a {{ placeholder }}"
            raise self._error(key.line, f"a key must be text; {advice}")
        name = key.value if isinstance(key.value, str) else json.dumps(key.value)
        if name in parent.value and name not in parent.merged and parent.value[name] != node.value:
            raise self._error(key.line, f"the key {name!r} is already set on line {parent.entries[name].line}")
        parent.value[name] = node.value
        parent.entries[name] = _Outline(key.line, node.entries or _NO_ENTRIES)

    def _merge(self, parent: _Node, node: _Node) -> None:
        merges = [(node.value, _Outline(node.line, node.entries))]
        if isinstance(node.value, list):
            merges = list(zip(node.value, node.entries.values(), strict=True))
        for mapping, outline in reversed(merges) if self._merge_replaces else merges:
            if not isinstance(mapping, dict):
                raise self._error(node.line, "<< takes a mapping or a list of mappings")
            taken = [name for name in mapping if self._merge_replaces or name not in parent.value]
            parent.value |= {name: mapping[name] for name in taken}
            parent.entries |= {name: outline.entries[name] for name in taken}
            parent.merged.update(taken)
