"""Gets volumes for the claims of a pod that has its node, before the pod is bound."""

from fakecluster.runtime.edits import with_annotations, with_fields
from schedcore.kube.api import Api
from schedcore.model import pods, volumes
from schedcore.model.objects import Obj, annotations_of, key_of, name_of, reference_to
from schedcore.model.resources import CLAIMS, VOLUMES
from schedcore.predicates import volume_binding
from schedcore.state import ClusterState

_BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"


class VolumeError(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(f'running PreBind plugin "VolumeBinding": binding volumes: {cause}')


async def ask_for_volumes(pod: Obj, state: ClusterState, api: Api) -> None:
    """Reserve an existing volume for each unbound claim, or mark it for a provisioner. Raises VolumeError."""
    node = pods.node_of(pod)
    unbound = {key_of(claim): claim for claim in _unbound(pod, state)}
    plan = volume_binding.plan(unbound.values(), state.node(node), state)
    if plan is None:
        raise VolumeError(f"the claims of the pod can no longer be bound on node {node}")
    for key, volume in plan.items():
        if volume is None:
            await api.update(CLAIMS, with_annotations(unbound[key], {volumes.SELECTED_NODE: node}))
        else:
            marked = volume if volumes.claimant_of(volume) else with_annotations(volume, {_BOUND_BY_CONTROLLER: "yes"})
            await api.update(VOLUMES, with_fields(marked, "spec", claimRef=reference_to(unbound[key])))


def are_bound(pod: Obj, state: ClusterState) -> bool:
    """Raises VolumeError if they no longer can be."""
    node, unbound = pods.node_of(pod), _unbound(pod, state)
    if unbound and node not in state.nodes:
        raise VolumeError(f'failed to get node "{node}": node "{node}" not found')
    for claim in unbound:
        if annotations_of(claim).get(volumes.SELECTED_NODE) != node and state.storage.volume_of(claim) is None:
            raise VolumeError(f'provisioning failed for PVC "{name_of(claim)}"')
    return not unbound


def _unbound(pod: Obj, state: ClusterState) -> list[Obj]:
    try:
        claims = [state.storage.claims[key] for key, _ in volumes.claims_of(pod)]
    except KeyError as missing:
        raise VolumeError(f'persistentvolumeclaim "{missing.args[0].name}" not found') from None
    return [claim for claim in claims if not volumes.is_bound(claim)]
