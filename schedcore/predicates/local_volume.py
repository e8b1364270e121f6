"""The host's local storage must have room for the pod's new volumes."""

from functools import partial

from schedcore.cache.equivalence import PerClass
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.catalog import Unusable
from schedcore.model.objects import Obj
from schedcore.model.quantity import MIB
from schedcore.predicates.verdict import FITS, Check, Verdict, broken, unfit, unresolvable
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    try:
        demand = state.storage.demand(pod)
    except LookupError as missing:
        return broken(str(missing))
    if not demand:
        return FITS
    request = sum(demand.values()) // MIB

    def check(node: NodeInfo) -> Verdict:
        host = state.catalog.host(node.name)
        if isinstance(host, Unusable):
            return unresolvable(host.reason)
        free = (host.local_bytes - state.storage.taken_bytes(node, besides=demand)) // MIB
        # The request was rounded down, so only the strict test is safe: see pvc-sizing/exact-fit.
        if free > request:
            return FITS
        return unfit(f"Out of local storage for volume: {request}/{free} (request/free)MB")

    return PerClass(check, partial(state.by_free_storage, besides=demand))
