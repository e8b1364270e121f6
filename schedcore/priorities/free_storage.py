"""Prefer the host that would keep the largest share of its local storage free."""

from fractions import Fraction

from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.catalog import Unusable
from schedcore.model.objects import Obj
from schedcore.priorities.score import Score, share
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Score | None:
    try:
        claims = state.storage.pending_claims(pod)
    except LookupError:
        return None
    new_volumes = state.storage.new_volumes(claims.values())

    def score(node: NodeInfo) -> Fraction | None:
        host, room = state.catalog.host(node.name), state.room_of(node, besides=claims.keys())
        if isinstance(host, Unusable) or isinstance(room, Unusable):
            return None
        left = room.free - sum(new_volumes(node))
        total = sum(pool.free for pool in host.pools)
        return share(left, total) if left >= 0 < total else None

    return score if claims else None
