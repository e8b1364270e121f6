"""The node must have a pod slot, and enough left of each resource that the pod requests.

As the NodeResourcesFit filter.
"""

from collections.abc import Container

from schedcore.cache.equivalence import PerClass, by_resources
from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, broken, unfit, unresolvable
from schedcore.state import ClusterState

_REPORTED_FIRST = ("cpu", "memory", "ephemeral-storage")


def prepare(
    pod: Obj, state: ClusterState, *, ignored: Container[str] = (), ignored_groups: Container[str] = ()
) -> Check:
    """Only an extended resource can be ignored. Its group is the part before the slash."""
    requests = pods.requests(pod)
    names = [name for name in _REPORTED_FIRST if name in requests]
    names += [
        name
        for name in sorted(requests.keys() - names)
        if not (_is_extended(name) and (name in ignored or name.partition("/")[0] in ignored_groups))
    ]

    def check(node: NodeInfo) -> Verdict:
        if node.node is None:
            return broken("node not found")
        allocatable, usage = node.allocatable, node.usage
        short = [name for name in names if requests[name] + usage.requested[name] > allocatable[name]]
        reasons = ["Too many pods"] if usage.pod_count >= allocatable["pods"] else []
        reasons += [f"Insufficient {name}" for name in short]
        if not reasons:
            return FITS
        too_big = any(requests[name] > allocatable[name] for name in short)
        return unresolvable(*reasons) if too_big else unfit(*reasons)

    return PerClass(check, by_resources, state.memos.of(__name__, *((name, requests[name]) for name in names)))


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name
