"""Prefer the host that would keep the largest share of its local storage free."""

from fractions import Fraction

from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.hosts import Host
from schedcore.model.objects import Obj
from schedcore.priorities.score import Score, share
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Score | None:
    try:
        demand = state.storage.demand(pod)
    except LookupError:
        return None
    request = sum(demand.values())

    def score(node: NodeInfo) -> Fraction | None:
        host = state.catalog.host(node.name)
        if not isinstance(host, Host):
            return None
        left = host.local_bytes - state.storage.taken_bytes(node, besides=demand) - request
        return share(left, host.local_bytes) if left >= 0 < host.local_bytes else None

    return score if demand else None
