"""Counts how many more replicas a cluster has room for."""

from schedcore.cache.node_info import NodeInfo
from schedcore.model import pods
from schedcore.model.affinity import REQUIRED
from schedcore.model.objects import Obj, dig
from schedcore.predicates import cordon, node_affinity, taints
from schedcore.predicates.verdict import chain
from schedcore.state import ClusterState

_MOST = 2**31 - 1


def available_replicas(state: ClusterState, requirements: Obj) -> int:
    """`requirements` is a binding's `spec.replicaRequirements`. Raises ValueError for a malformed quantity."""
    claim = requirements.get("nodeClaim") or {}
    spec = {
        "nodeSelector": claim.get("nodeSelector"),
        "tolerations": claim.get("tolerations"),
        "affinity": {"nodeAffinity": {REQUIRED: claim.get("hardNodeAffinity")}},
    }
    check = chain((cordon.prepare, taints.prepare, node_affinity.prepare), {"metadata": {}, "spec": spec}, state)
    requests = +pods.amounts(requirements.get("resourceRequest"))

    def room(node: NodeInfo) -> int:
        times = ((node.allocatable[name] - node.usage.requested[name]) // each for name, each in requests.items())
        return max(min([node.allocatable["pods"] - node.usage.pod_count, *times]), 0)

    return min(sum(room(node) for node in state.node_states.values() if check(node).fits), _MOST)


def requirements_of(template: Obj) -> Obj:
    """What one pod of the template asks of a node, as a binding states it."""
    spec = template.get("spec") or {}
    claim = {
        "nodeSelector": spec.get("nodeSelector"),
        "hardNodeAffinity": dig(spec, "affinity", "nodeAffinity", REQUIRED),
        "tolerations": spec.get("tolerations"),
    }
    amounts = pods.requests(template).items()
    requirements = {
        "nodeClaim": {name: value for name, value in claim.items() if value},
        "resourceRequest": {name: f"{amount}m" if name == "cpu" else str(amount) for name, amount in amounts},
    }
    return {name: value for name, value in requirements.items() if value}
