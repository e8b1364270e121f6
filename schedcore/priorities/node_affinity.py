"""Prefer the node that matches the greatest weight of the pod's preferred node affinity. As the NodeAffinity score."""

from collections.abc import Sequence

from schedcore.cache.node_info import NodeInfo
from schedcore.model import affinity, selectors
from schedcore.model.objects import Obj
from schedcore.priorities.score import relative
from schedcore.state import ClusterState


def rank(pod: Obj, state: ClusterState, nodes: Sequence[NodeInfo], *, added: Sequence[Obj] = ()) -> list[int] | None:
    """`added` are preferences that the scheduler gives to every pod."""
    entries = [*added, *(affinity.node_affinity_of(pod).get(affinity.PREFERRED) or ())]
    if not entries:
        return None
    preferences = [(selectors.node_test([entry.get("preference") or {}]), entry.get("weight", 0)) for entry in entries]
    return relative([sum(weight for test, weight in preferences if test(node.name, node.labels)) for node in nodes])
