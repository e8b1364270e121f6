"""The protocol from the extender's side: requests to read, and replies to write."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from schedcore.extender.messages import BadMessage, Head, Message, by_name, decode
from schedcore.model.objects import Key, Obj, dig
from schedcore.predicates.node_set import NodeSet
from schedcore.predicates.verdict import Outcome, Verdict
from schedcore.state import ClusterState


class _NodeList(msgspec.Struct):
    items: list[msgspec.Raw]


class _WholeNodes(msgspec.Struct, rename="pascal", forbid_unknown_fields=True):
    """As kube-scheduler spells it. Reading keys in any case takes two more passes over what may be 100 MB."""

    pod: Obj
    nodes: _NodeList
    node_names: None = None


@dataclass(frozen=True)
class Offer:
    """A filter or prioritize request: a pod, and the nodes that are still in the running."""

    pod: Obj
    names: list[str]
    """In the order offered, and as often."""
    as_sent: dict[str, tuple[Head, msgspec.Raw]] | None
    """The scheduler may replace its own Node objects with the ones in our reply, so we echo their bytes."""

    @classmethod
    def decode(cls, body: bytes) -> "Offer":
        with suppress(BadMessage):
            usual = decode(body, _WholeNodes, "the request")
            if usual.pod:
                return cls(usual.pod, list(sent := by_name(usual.nodes.items)), sent)
        message = Message(body, "the request")
        pod = message.require("Pod", dict)
        if (nodes := message.sent_nodes()) is not None:
            return cls(pod, list(nodes), nodes)
        if (names := message.get("NodeNames", list[str])) is not None:
            return cls(pod, names, None)
        raise BadMessage("the request has neither Nodes nor NodeNames")

    def nodes(self, state: ClusterState) -> NodeSet:
        """A node that was sent is decoded only if the cache lacks that very version of it."""
        sent = {
            name: state.node(name, decode(raw, dict, "a node"))
            for name, (head, raw) in (self.as_sent or {}).items()
            if not head.resource_version
            or head.resource_version != dig(state.nodes.get(name), "metadata", "resourceVersion")
        }
        return NodeSet(state, self.names, sent)

    def filter_reply(self, passed: list[str], refused: Mapping[str, "Refusal"]) -> Obj:
        """The reply, in the form of the request."""
        sent = self.as_sent
        return {
            "Nodes": None if sent is None else {"metadata": {}, "items": [sent[name][1] for name in passed]},
            "NodeNames": passed if sent is None else None,
            "FailedNodes": {name: reason for name, (reason, is_curable) in refused.items() if is_curable},
            "FailedAndUnresolvableNodes": {
                name: reason for name, (reason, is_curable) in refused.items() if not is_curable
            },
            "Error": "",
        }


class Refusal(NamedTuple):
    reason: str
    is_curable: bool
    """By preemption."""

    @classmethod
    def of(cls, verdict: Verdict) -> "Refusal":
        return cls(verdict.reason, verdict.outcome is Outcome.UNFIT)


class Victims(NamedTuple):
    uids: list[str]
    violations: int
    """How many of them a disruption budget protects."""

    @classmethod
    def decode(cls, raw: msgspec.Raw) -> "Victims":
        """Each is a whole pod, or only its UID."""
        entry = Message(raw, "the victims")
        listed = [Message(pod, "a victim") for pod in entry.get("Pods", list[msgspec.Raw]) or ()]
        uids = [pod.get("UID", str) or dig(pod.get("metadata", dict), "uid") for pod in listed]
        if not all(uid and isinstance(uid, str) for uid in uids):
            raise BadMessage("a victim has no UID")
        return cls(uids, entry.get("NumPDBViolations", int) or 0)


@dataclass(frozen=True)
class PreemptRequest:
    pod: Obj
    victims: Mapping[str, Victims]

    @classmethod
    def decode(cls, body: bytes) -> "PreemptRequest":
        message = Message(body, "the request")
        pod = message.require("Pod", dict)
        given = [message.get(key, dict[str, msgspec.Raw]) for key in ("NodeNameToVictims", "NodeNameToMetaVictims")]
        if given == [None, None]:
            raise BadMessage("the request has neither NodeNameToVictims nor NodeNameToMetaVictims")
        return cls(pod, {node: Victims.decode(raw) for node, raw in (given[0] or given[1] or {}).items()})

    def reply(self, nodes: Iterable[str]) -> Obj:
        """It names the victims by UID, whatever the form of the request."""
        listed = {
            node: {
                "Pods": [{"UID": uid} for uid in self.victims[node].uids],
                "NumPDBViolations": self.victims[node].violations,
            }
            for node in nodes
        }
        return {"NodeNameToMetaVictims": listed}


@dataclass(frozen=True)
class BindRequest:
    pod: Key
    uid: str
    node: str

    @classmethod
    def decode(cls, body: bytes) -> "BindRequest":
        message = Message(body, "the request")
        pod = Key(message.require("PodNamespace", str), message.require("PodName", str))
        return cls(pod, message.get("PodUID", str) or "", message.require("Node", str))
