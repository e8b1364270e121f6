"""The messages between kube-scheduler and an extender.

Go matches JSON keys without regard to case, and the spelling has changed over the years, so we do too.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from schedcore.model.objects import Key, Obj, name_of
from schedcore.predicates.verdict import Outcome, Verdict

MAX_SCORE = 10
_NULL = msgspec.Raw(b"null")


class BadRequest(Exception):
    pass


class _Message:
    """A JSON object whose values are decoded on demand."""

    def __init__(self, data: bytes | msgspec.Raw, title: str) -> None:
        fields = _decode(data, dict[str, msgspec.Raw] | None, title) or {}
        self._fields = {key.lower(): value for key, value in fields.items() if value != _NULL}

    def raw(self, key: str) -> msgspec.Raw | None:
        return self._fields.get(key.lower())

    def get(self, key: str, form: Any) -> Any:
        raw = self.raw(key)
        return None if raw is None else _decode(raw, form, key)

    def require(self, key: str, form: Any) -> Any:
        if not (value := self.get(key, form)):
            raise BadRequest(f"the request has no {key}")
        return value


def _decode(data: bytes | msgspec.Raw, form: Any, title: str) -> Any:
    try:
        return msgspec.json.decode(data, type=form)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRequest(f"cannot decode {title}: {error}") from None


@dataclass(frozen=True)
class Offer:
    """A filter or prioritize request: a pod, and the nodes that are still in the running."""

    pod: Obj
    nodes: dict[str, Obj | None]
    """By name, in the order offered. The values are None when only names were sent."""
    as_sent: dict[str, msgspec.Raw] | None
    """The scheduler may replace its own Node objects with the ones in our reply, so we echo their bytes."""

    @classmethod
    def decode(cls, body: bytes) -> "Offer":
        message = _Message(body, "the request")
        pod = message.require("Pod", dict)
        if (node_list := message.raw("Nodes")) is not None:
            items = _Message(node_list, "Nodes").get("items", list[msgspec.Raw]) or []
            nodes = [_decode(item, dict, "a node") for item in items]
            names = list(map(name_of, nodes))
            if not all(name and isinstance(name, str) for name in names):
                raise BadRequest("a node has no metadata.name")
            return cls(pod, dict(zip(names, nodes, strict=True)), dict(zip(names, items, strict=True)))
        if (names := message.get("NodeNames", list[str])) is not None:
            return cls(pod, dict.fromkeys(names), None)
        raise BadRequest("the request has neither Nodes nor NodeNames")

    def filter_reply(self, verdicts: Mapping[str, Verdict]) -> Obj:
        """The reply, in the form of the request."""
        passed = [name for name, verdict in verdicts.items() if verdict.fits]
        refused = {name: verdict for name, verdict in verdicts.items() if not verdict.fits}
        sent = self.as_sent
        return {
            "Nodes": None if sent is None else {"metadata": {}, "items": [sent[name] for name in passed]},
            "NodeNames": passed if sent is None else None,
            "FailedNodes": {name: v.reason for name, v in refused.items() if v.outcome is Outcome.UNFIT},
            "FailedAndUnresolvableNodes": {
                name: v.reason for name, v in refused.items() if v.outcome is not Outcome.UNFIT
            },
            "Error": "",
        }


@dataclass(frozen=True)
class BindRequest:
    pod: Key
    uid: str
    node: str

    @classmethod
    def decode(cls, body: bytes) -> "BindRequest":
        message = _Message(body, "the request")
        pod = Key(message.require("PodNamespace", str), message.require("PodName", str))
        return cls(pod, message.get("PodUID", str) or "", message.require("Node", str))
