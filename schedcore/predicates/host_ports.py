"""No pod on the node may hold a host port that this one needs. As the NodePorts filter."""

from schedcore.cache.node_info import NodeInfo
from schedcore.cache.pod_info import ANY_ADDRESS, HostPort, host_ports
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit
from schedcore.state import ClusterState

_REFUSAL = unfit("node(s) didn't have free ports for the requested pod ports")


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wanted = host_ports(pod)

    def check(node: NodeInfo) -> Verdict:
        held = (port for holder in node.usage.holders for port in holder.ports)
        return _REFUSAL if any(_clash(theirs, ours) for theirs in held for ours in wanted) else FITS

    return check if wanted else FITS


def _clash(first: HostPort, second: HostPort) -> bool:
    """Addresses are compared as text, so `::` is no wildcard."""
    return (first.protocol, first.number) == (second.protocol, second.number) and (
        first.address == second.address or ANY_ADDRESS in (first.address, second.address)
    )
