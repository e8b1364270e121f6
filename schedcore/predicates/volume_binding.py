"""The node must reach the pod's volumes, and its unbound claims must be able to get one there."""

from collections.abc import Iterable

from schedcore.model import volumes
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Key, Obj, annotations_of, dig, is_deleting, key_of, name_of
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    claims = []
    for key, template in volumes.claims_of(pod):
        claim = state.storage.claims.get(key)
        if claim is None:
            waiting = f'waiting for ephemeral volume controller to create the persistentvolumeclaim "{key.name}"'
            return unresolvable(waiting if template else f'persistentvolumeclaim "{key.name}" not found')
        if dig(claim, "status", "phase") == "Lost":
            lost = f'bound to non-existent persistentvolume "{volumes.volume_name_of(claim)}"'
            return unresolvable(f'persistentvolumeclaim "{key.name}" {lost}')
        if is_deleting(claim):
            return unresolvable(f'persistentvolumeclaim "{key.name}" is being deleted')
        claims.append(claim)
    if not claims:
        return FITS
    bound = [state.storage.volume_of(claim) for claim in claims if volumes.is_bound(claim)]
    unbound = [claim for claim in claims if not volumes.is_bound(claim)]
    if any(volumes.volume_name_of(c) or not volumes.waits_for_consumer(_class(c, state)) for c in unbound):
        return unresolvable("pod has unbound immediate PersistentVolumeClaims")

    def check(node: NodeState) -> Verdict:
        reasons = []
        if any(volume and not volumes.is_reachable(volume, node.name, node.labels) for volume in bound):
            reasons.append("node(s) didn't match PersistentVolume's node affinity")
        if plan(unbound, node, state) is None:
            reasons.append("node(s) didn't find available persistent volumes to bind")
        if None in bound:
            reasons.append("node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)")
        return unresolvable(*reasons) if reasons else FITS

    return check


def plan(unbound: Iterable[Obj], node: NodeState, state: ClusterState) -> dict[Key, Obj | None] | None:
    """For each claim, the existing volume that it would take on this node, or None to have one made.

    The whole answer is None if some claim can get neither.
    """
    choices: dict[Key, Obj | None] = {}
    for claim in sorted(unbound, key=volumes.requested_bytes):
        marked = annotations_of(claim).get(volumes.SELECTED_NODE)
        if marked not in (None, node.name):
            return None
        chosen = {name_of(volume) for volume in choices.values() if volume}
        existing = [
            volume
            for volume in (() if marked else state.storage.volumes.values())
            if (volumes.is_reserved_for(volume, claim) or volumes.can_serve(volume, claim))
            and name_of(volume) not in chosen
            and volumes.is_reachable(volume, node.name, node.labels)
        ]
        if not existing and not _can_provision(_class(claim, state) or {}, node):
            return None
        choices[key_of(claim)] = min(
            existing, key=lambda v: (volumes.claimant_of(v) is None, volumes.capacity_bytes(v)), default=None
        )
    return choices


def _class(claim: Obj, state: ClusterState) -> Obj | None:
    return state.storage_classes.get(volumes.class_of(claim) or "")


def _can_provision(storage_class: Obj, node: NodeState) -> bool:
    topologies = storage_class.get("allowedTopologies")
    return storage_class.get("provisioner") != volumes.NO_PROVISIONER and (
        not topologies
        or any(
            all(
                node.labels.get(rule["key"]) in rule.get("values", ()) for rule in term.get("matchLabelExpressions", ())
            )
            for term in topologies
        )
    )
