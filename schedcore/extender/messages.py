"""Reads the JSON of the extender protocol.

Go matches keys without regard to case, and their spelling has changed over the years, so we do too.
"""

from typing import Any

import msgspec

from schedcore.model.objects import Obj

MAX_SCORE = 10
_NULL = msgspec.Raw(b"null")


class BadMessage(Exception):
    pass


def decode(data: bytes | msgspec.Raw, form: Any, title: str) -> Any:
    try:
        return msgspec.json.decode(data, type=form)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadMessage(f"cannot decode {title}: {error}") from None


class Head(msgspec.Struct, frozen=True, rename="camel", gc=False):
    name: str = ""
    resource_version: Any = None


class _Node(msgspec.Struct, gc=False):
    metadata: Head = Head()


class Message:
    """A JSON object whose values are decoded on demand. A null is the same as an absent key."""

    def __init__(self, data: bytes | msgspec.Raw, title: str) -> None:
        fields = decode(data, dict[str, msgspec.Raw] | None, title) or {}
        self._title = title
        self._fields = {key.lower(): value for key, value in fields.items() if value != _NULL}

    def get(self, key: str, form: Any) -> Any:
        raw = self._fields.get(key.lower())
        return None if raw is None else decode(raw, form, key)

    def require(self, key: str, form: Any) -> Any:
        if not (value := self.get(key, form)):
            raise BadMessage(f"{self._title} has no {key}")
        return value

    def nodes(self) -> dict[str, Obj] | None:
        """The objects under `Nodes` by name."""
        sent = self.sent_nodes()
        return None if sent is None else {name: decode(raw, dict, "a node") for name, (_, raw) in sent.items()}

    def sent_nodes(self) -> dict[str, tuple[Head, msgspec.Raw]] | None:
        """The same as they were sent, with only their name and version decoded."""
        listed = self.listed_nodes()
        return None if listed is None else by_name(listed)

    def node_names(self) -> list[str]:
        """The name of each object under `Nodes`, as often as it is there."""
        return [head.name for head in _heads(self.listed_nodes() or [])]

    def listed_nodes(self) -> list[msgspec.Raw] | None:
        if "nodes" not in self._fields:
            return None
        return Message(self._fields["nodes"], "Nodes").get("items", list[msgspec.Raw]) or []


def by_name(nodes: list[msgspec.Raw]) -> dict[str, tuple[Head, msgspec.Raw]]:
    return {head.name: (head, node) for head, node in zip(_heads(nodes), nodes, strict=True)}


def _heads(nodes: list[msgspec.Raw]) -> list[Head]:
    heads = [decode(node, _Node, "a node").metadata for node in nodes]
    if not all(head.name for head in heads):
        raise BadMessage("a node has no metadata.name")
    return heads
