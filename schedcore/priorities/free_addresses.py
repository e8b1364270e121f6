"""Prefer the host whose network has the largest share of its addresses free."""

from fractions import Fraction

from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.address_space import Pool
from schedcore.model.objects import Obj
from schedcore.predicates.network import Wish
from schedcore.priorities.score import Score, share
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Score | None:
    wish = Wish(pod, state)

    def score(node: NodeInfo) -> Fraction | None:
        pool = wish.pool_on(node)
        return share(pool.free, pool.network.span.size) if isinstance(pool, Pool) else None

    return score if wish else None
