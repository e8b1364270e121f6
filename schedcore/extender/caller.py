"""The protocol from the scheduler's side: requests to send, and replies to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from schedcore.extender.messages import Message, decode
from schedcore.extender.requests import Victims
from schedcore.model.objects import Obj, key_of, name_of, uid_of


def offer_request(pod: Obj, nodes: Sequence[Obj], by_name: bool) -> Obj:
    """A filter or prioritize request. `by_name` is the extender's `nodeCacheCapable`."""
    return {
        "Pod": embedded(pod),
        "Nodes": None if by_name else {"metadata": {}, "items": list(map(embedded, nodes))},
        "NodeNames": list(map(name_of, nodes)) if by_name else None,
    }


def bind_request(pod: Obj, node: str) -> Obj:
    namespace, name = key_of(pod)
    return {"PodName": name, "PodNamespace": namespace, "PodUID": uid_of(pod), "Node": node}


def preempt_request(pod: Obj, victims: Mapping[str, tuple[Sequence[Obj], int]], by_name: bool) -> Obj:
    """`victims` has, for each node, the pods to delete and how many of them a disruption budget protects."""
    listed = {
        node: {"Pods": [{"UID": uid_of(p)} if by_name else embedded(p) for p in pods], "NumPDBViolations": violations}
        for node, (pods, violations) in victims.items()
    }
    return {
        "Pod": embedded(pod),
        "NodeNameToVictims": None if by_name else listed,
        "NodeNameToMetaVictims": listed if by_name else None,
    }


def embedded(obj: Obj) -> Obj:
    """The object as a request carries it."""
    return {field: value for field, value in obj.items() if field not in ("apiVersion", "kind")}


@dataclass(frozen=True)
class FilterReply:
    passed: list[str]
    failed: dict[str, str]
    unresolvable: dict[str, str]
    error: str
    nodes: list[msgspec.Raw] | None = None
    """The nodes that passed, if the reply has them whole."""

    @classmethod
    def decode(cls, body: bytes, by_name: bool) -> "FilterReply":
        """Names in the reply count only if names were sent. Raises BadMessage."""
        reply = Message(body, "the reply")
        names = reply.get("NodeNames", list[str]) if by_name else None
        return cls(
            passed=reply.node_names() if names is None else names,
            failed=reply.get("FailedNodes", dict[str, str]) or {},
            unresolvable=reply.get("FailedAndUnresolvableNodes", dict[str, str]) or {},
            error=reply.get("Error", str) or "",
            nodes=reply.listed_nodes() if names is None else None,
        )

    @property
    def reasons(self) -> dict[str, str]:
        return self.failed | self.unresolvable


def read_score_list(body: bytes) -> list[tuple[str, int]]:
    """Each entry's node and score. Raises BadMessage."""
    entries = [Message(entry, "a score") for entry in decode(body, list[msgspec.Raw] | None, "the reply") or ()]
    return [(entry.require("Host", str), entry.get("Score", int) or 0) for entry in entries]


def read_scores(body: bytes) -> dict[str, int]:
    """As kube-scheduler counts them: the entries for one node add up. Raises BadMessage."""
    totals: dict[str, int] = {}
    for node, score in read_score_list(body):
        totals[node] = totals.get(node, 0) + score
    return totals


def read_victims(body: bytes) -> dict[str, Victims]:
    """Raises BadMessage."""
    listed = Message(body, "the reply").get("NodeNameToMetaVictims", dict[str, msgspec.Raw]) or {}
    return {node: Victims.decode(raw) for node, raw in listed.items()}


def read_bind_error(body: bytes) -> str:
    """Empty for success. Raises BadMessage."""
    return Message(body, "the reply").get("Error", str) or ""
