"""The pod's new volumes must fit into the local pools of the host."""

from functools import partial

from schedcore.cache.equivalence import PerClass, by_all
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory import pools
from schedcore.inventory.catalog import Unusable
from schedcore.model import volumes
from schedcore.model.objects import Obj
from schedcore.model.quantity import MIB
from schedcore.predicates.verdict import FITS, Check, Verdict, broken, unfit, unresolvable
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    try:
        claims = state.storage.pending_claims(pod)
    except LookupError as missing:
        return broken(str(missing))
    if not claims:
        return FITS
    new_volumes = state.storage.new_volumes(claims.values())

    def check(node: NodeInfo) -> Verdict:
        if not (sizes := new_volumes(node)):
            return FITS
        room = state.room_of(node, besides=claims.keys())
        if isinstance(room, Unusable):
            return unresolvable(room.reason)
        free = pools.shortage(room, sizes)
        if free is None:
            return FITS
        return unfit(f"Out of local storage for volume: {sum(sizes) // MIB}/{free} (request/free)MB")

    by_room = partial(state.by_room, besides=claims.keys())
    if state.storage.has_unclaimed_volumes:
        return PerClass(check, by_all([by_room, partial(map, new_volumes)]))
    memo = state.memos.of(__name__, *sorted(map(volumes.requested_bytes, claims.values())))
    return PerClass(check, by_room, memo, None if any(map(state.storage.is_marked, claims)) else state.storage.rooms)
