"""The node's host must be in the inventory, and in service."""

from schedcore.cache.equivalence import PerClass, by_name_unless_in
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.catalog import Unusable
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Check:
    def check(node: NodeInfo) -> Verdict:
        host = state.catalog.host(node.name)
        if isinstance(host, Unusable):
            return unresolvable(host.reason)
        if host.status != "running":
            return unresolvable(f"Host status is {host.status}")
        if not host.enabled:
            return unresolvable("Host is disabled")
        if not host.online:
            return unresolvable("Host is offline")
        if host.maintenance:
            return unresolvable("Host is in maintenance")
        return FITS

    return PerClass(check, by_name_unless_in(state.catalog.standing.classes), partition=state.catalog.standing)
