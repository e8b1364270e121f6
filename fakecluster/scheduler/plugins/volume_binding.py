"""Places a pod where its claims can have volumes, and binds them before the pod. As `plugins/volumebinding`."""

from typing import Annotated

from msgspec import Meta

from fakecluster.runtime.edits import with_annotations, with_fields
from fakecluster.scheduler.framework import FILTERING, SCORING, Args, AssumedPod, Plugin, PluginError, Wait, Write
from schedcore.model import pods, volumes
from schedcore.model.objects import Obj, annotations_of, key_of, name_of, reference_to
from schedcore.model.resources import CLAIMS, CSI_DRIVERS, NODES, STORAGE_CAPACITIES, STORAGE_CLASSES, VOLUMES
from schedcore.predicates import volume_binding
from schedcore.state import ClusterState

_BOUND_BY_CONTROLLER = "pv.kubernetes.io/bound-by-controller"


class VolumeBindingArgs(Args, frozen=True):
    bind_timeout_seconds: Annotated[int, Meta(ge=0)] = 600


class _VolumeError(PluginError):
    def __init__(self, cause: str) -> None:
        super().__init__(f'running PreBind plugin "{PLUGIN.name}": binding volumes: {cause}')


def _reserve(assumed: AssumedPod, state: ClusterState) -> list[Write]:
    """Reserve an existing volume for each unbound claim, or mark it for a provisioner."""
    if not assumed.profile.runs(PLUGIN.name, "preBind"):  # kube-scheduler writes its choice only at that point.
        return []
    pod, node = assumed.pod, pods.node_of(assumed.pod)
    unbound = {key_of(claim): claim for claim in _unbound(pod, state)}
    plan = volume_binding.plan(unbound.values(), state.node(node), state)
    if plan is None:
        raise _VolumeError(f"the claims of the pod can no longer be bound on node {node}")
    writes = [_reservation(volume, unbound[key]) for key, volume in plan.items() if volume]
    writes += [_mark(unbound[key], node) for key, volume in plan.items() if volume is None]
    return [write for write in writes if write.new != write.old]


def _reservation(volume: Obj, claim: Obj) -> Write:
    marked = volume if volumes.claimant_of(volume) else with_annotations(volume, {_BOUND_BY_CONTROLLER: "yes"})
    return Write(PLUGIN.name, VOLUMES, volume, with_fields(marked, "spec", claimRef=reference_to(claim)))


def _mark(claim: Obj, node: str) -> Write:
    return Write(PLUGIN.name, CLAIMS, claim, with_annotations(claim, {volumes.SELECTED_NODE: node}))


def _pre_bind(assumed: AssumedPod, state: ClusterState, now: float) -> Wait | None:
    if _are_bound(assumed.pod, state):
        return None
    deadline = assumed.since + assumed.profile.args(VolumeBindingArgs).bind_timeout_seconds
    if now >= deadline:
        raise _VolumeError("context deadline exceeded")
    return Wait((NODES, *(key for key, _ in volumes.claims_of(assumed.pod))), deadline)


def _are_bound(pod: Obj, state: ClusterState) -> bool:
    """Whether all of the pod's claims are bound. Raises _VolumeError if one no longer can be."""
    node, unbound = pods.node_of(pod), _unbound(pod, state)
    if unbound and node not in state.nodes:
        raise _VolumeError(f'failed to get node "{node}": node "{node}" not found')
    for claim in unbound:
        if annotations_of(claim).get(volumes.SELECTED_NODE) != node and state.storage.volume_of(claim) is None:
            raise _VolumeError(f'provisioning failed for PVC "{name_of(claim)}"')
    return not unbound


def _unbound(pod: Obj, state: ClusterState) -> list[Obj]:
    try:
        claims = [state.storage.claims[key] for key, _ in volumes.claims_of(pod)]
    except KeyError as missing:
        raise _VolumeError(f'persistentvolumeclaim "{missing.args[0].name}" not found') from None
    return [claim for claim in claims if not volumes.is_bound(claim)]


PLUGIN = Plugin(
    "VolumeBinding",
    (*FILTERING, *SCORING, "reserve", "preBind"),
    args=VolumeBindingArgs,
    filter=volume_binding.prepare,
    reserve=_reserve,
    pre_bind=_pre_bind,
    events=(CLAIMS, VOLUMES, STORAGE_CLASSES, CSI_DRIVERS, STORAGE_CAPACITIES),
)
