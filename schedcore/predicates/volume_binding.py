"""The node must reach the pod's volumes, and its unbound claims must be able to get one there.

As the VolumeBinding filter.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from schedcore.cache.node_info import NodeInfo
from schedcore.model import disks, quantity, selectors, volumes
from schedcore.model.objects import Key, Obj, annotations_of, controller_of, dig, is_deleting, key_of, name_of, uid_of
from schedcore.model.resources import CSI_DRIVERS, CSI_NODES, STORAGE_CAPACITIES
from schedcore.model.selectors import NodeTest, Selector
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

Plan: TypeAlias = dict[Key, Obj | None]
"""For each claim, the existing volume that it would take, or None to have one made."""

_NODE_CONFLICT = "node(s) didn't match PersistentVolume's node affinity"
_NO_VOLUME = "node(s) didn't find available persistent volumes to bind"
_NO_SPACE = "node(s) did not have enough free storage"
_VOLUME_GONE = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    claims = []
    for key, template in volumes.claims_of(pod):
        claim = state.storage.claims.get(key)
        if claim is None:
            no_claim_yet = f'waiting for ephemeral volume controller to create the persistentvolumeclaim "{key.name}"'
            return unresolvable(no_claim_yet if template else f'persistentvolumeclaim "{key.name}" not found')
        if fault := _fault(claim, owner=pod if template else None):
            return unresolvable(fault)
        claims.append(claim)
    if not claims:
        return FITS
    unbound = [claim for claim in claims if not volumes.is_bound(claim)]
    if any(volumes.volume_name_of(c) or not volumes.waits_for_consumer(_class(c, state)) for c in unbound):
        return unresolvable("pod has unbound immediate PersistentVolumeClaims")
    bound = [state.storage.volume_of(claim) for claim in claims if volumes.is_bound(claim)]
    affinities = [_bound_node_affinity(volume, state) if volume else None for volume in bound]
    waiting = _unbound_claims(unbound, state)

    def check(node: NodeInfo) -> Verdict:
        # Only the first bound claim that fails is reported.
        conflicts = [test for test in affinities if test is None or not test(node.name, node.labels)][:1]
        reasons = [_NODE_CONFLICT] if any(conflicts) else []
        if isinstance(outcome := _plan(waiting, node), str):
            reasons.append(outcome)
        if None in conflicts:
            reasons.append(_VOLUME_GONE)
        return unresolvable(*reasons) if reasons else FITS

    return check


def plan(unbound: Iterable[Obj], node: NodeInfo, state: ClusterState) -> Plan | None:
    """How the claims would get their volumes on this node. None if one of them cannot."""
    outcome = _plan(_unbound_claims(unbound, state), node)
    return None if isinstance(outcome, str) else outcome


def _fault(claim: Obj, owner: Obj | None) -> str | None:
    name = name_of(claim)
    if dig(claim, "status", "phase") == "Lost":
        return (
            f'persistentvolumeclaim "{name}" bound to non-existent persistentvolume "{volumes.volume_name_of(claim)}"'
        )
    if is_deleting(claim):
        return f'persistentvolumeclaim "{name}" is being deleted'
    if owner and dig(controller_of(claim), "uid") != uid_of(owner):
        return f"PVC {key_of(claim)} was not created for pod {key_of(owner)} (pod is not owner)"
    return None


class _UnboundClaim:
    """An unbound claim, with the volumes and the provisioner that could satisfy it on some node."""

    def __init__(self, claim: Obj, state: ClusterState) -> None:
        self.key = key_of(claim)
        self.selected_node = annotations_of(claim).get(volumes.SELECTED_NODE)
        matching = [] if self.selected_node else _matching_volumes(claim, state)
        self.matching = [(volume, _node_affinity(volume)) for volume in matching]
        self._class = _class(claim, state) or {}
        self._with_room = _topologies_with_room(claim, self._class, state)

    def why_not_provisioned(self, node: NodeInfo) -> str | None:
        allowed = volumes.allows_topology(self._class, node.labels)
        if not allowed or self._class.get("provisioner") == volumes.NO_PROVISIONER:
            return _NO_VOLUME
        if self._with_room is not None and not any(
            selectors.matches_all(pool, node.labels) for pool in self._with_room
        ):
            return _NO_SPACE
        return None


def _unbound_claims(unbound: Iterable[Obj], state: ClusterState) -> list[_UnboundClaim]:
    return [_UnboundClaim(claim, state) for claim in sorted(unbound, key=volumes.requested_bytes)]


def _plan(waiting: Sequence[_UnboundClaim], node: NodeInfo) -> Plan | str:
    """The plan, or the reason why there is none."""
    if any(claim.selected_node not in (None, node.name) for claim in waiting):
        return _NO_VOLUME
    choices: Plan = {}
    for claim in waiting:
        free = (volume for volume, affinity in claim.matching if affinity(node.name, node.labels))
        choices[claim.key] = next((volume for volume in free if volume not in choices.values()), None)
        if choices[claim.key] is None and (reason := claim.why_not_provisioned(node)):
            return reason
    return choices


def _matching_volumes(claim: Obj, state: ClusterState) -> list[Obj]:
    """The volume that is reserved for the claim, or else the free ones that would serve, smallest first."""
    if reserved := state.storage.volume_of(claim):
        return [reserved]
    available = (volume for volume in state.storage.volumes.values() if dig(volume, "status", "phase") == "Available")
    return sorted((volume for volume in available if volumes.can_serve(volume, claim)), key=volumes.capacity_bytes)


def _topologies_with_room(claim: Obj, storage_class: Obj, state: ClusterState) -> list[Selector] | None:
    """Selects the nodes where the driver reports room for the claim. None if it does not track its capacity."""
    if not dig(state.named(CSI_DRIVERS).get(storage_class.get("provisioner", "")), "spec", "storageCapacity"):
        return None
    return [
        selectors.label_selector(pool.get("nodeTopology"))
        for pool in state.every(STORAGE_CAPACITIES)
        if pool.get("storageClassName") == name_of(storage_class)
        and quantity.units(pool.get("maximumVolumeSize") or pool.get("capacity") or 0) >= volumes.requested_bytes(claim)
    ]


def _node_affinity(volume: Obj) -> NodeTest:
    affinity = volumes.affinity_of(volume)
    return selectors.node_test(affinity.get("nodeSelectorTerms")) if affinity else lambda name, labels: True


def _bound_node_affinity(volume: Obj, state: ClusterState) -> NodeTest:
    """On a node that has handed its kind of disk over to a driver, the volume's zone goes by the driver's label."""
    plain, disk = _node_affinity(volume), disks.in_tree_disk(volume)
    terms = disks.affinity_under_driver(volume, disk) if disk else None
    if disk is None or terms is None:
        return plain
    migrated, csi_nodes = selectors.node_test(terms), state.named(CSI_NODES)
    return lambda name, labels: (migrated if disks.is_migrated(disk, csi_nodes.get(name, {})) else plain)(name, labels)


def _class(claim: Obj, state: ClusterState) -> Obj | None:
    return state.storage_classes.get(volumes.class_of(claim) or "")
