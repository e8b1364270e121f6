"""Prefer the host that would keep the largest share of its local storage free."""

from fractions import Fraction

from schedcore.inventory.hosts import Host
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Obj
from schedcore.priorities.score import Score, share
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Score | None:
    try:
        demand = state.storage.demand(pod)
    except LookupError:
        return None
    request = sum(demand.values())

    def score(node: NodeState) -> Fraction:
        host = state.catalog.host(node.name)
        if not isinstance(host, Host):
            return Fraction(0)
        left = host.local_bytes - state.storage.taken_bytes(node, besides=demand) - request
        return share(left, host.local_bytes)

    return score if demand else None
