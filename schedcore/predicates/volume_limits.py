"""A node takes no more volumes of a CSI driver than its CSINode allows. As the NodeVolumeLimits filter."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from schedcore.cache.node_info import NodeInfo
from schedcore.model import volumes
from schedcore.model.disks import IN_TREE_DISKS, inline_disks
from schedcore.model.objects import Key, Obj, dig
from schedcore.model.resources import CSI_NODES, VOLUME_ATTACHMENTS
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit
from schedcore.state import ClusterState

_REFUSAL = unfit("node(s) exceed max volume count")
_DRIVER_OF_PLUGIN = {disk.plugin: disk.driver for disk in IN_TREE_DISKS.values()}


class _Attachable(NamedTuple):
    driver: str
    handle: str | Key
    """The claim stands for a volume that is yet to be made."""


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wanted = set(_attachables((key for key, _ in volumes.claims_of(pod)), inline_disks(pod), state))
    csi_nodes = state.named(CSI_NODES)
    if not wanted or not csi_nodes:
        return FITS
    attached = _attached(state)

    def check(node: NodeInfo) -> Verdict:
        limits = _limits(csi_nodes.get(node.name, {}))
        if not limits:
            return FITS
        used = {each for holder in node.usage.holders for each in _attachables(holder.claims, holder.disks, state)}
        new = wanted - used
        # A volume that is still attached with no pod counts again if this pod wants it, as in kube-scheduler.
        totals = Counter(driver for driver, _ in (*new, *used.union(attached.get(node.name, ()))))
        return _REFUSAL if any(driver in limits and totals[driver] > limits[driver] for driver, _ in new) else FITS

    return check


def _limits(csi_node: Obj) -> dict[str, int]:
    counts = {each["name"]: dig(each, "allocatable", "count") for each in dig(csi_node, "spec", "drivers") or ()}
    return {driver: count for driver, count in counts.items() if count is not None}


def _attached(state: ClusterState) -> dict[str, list[_Attachable]]:
    """For each node, the volumes of its VolumeAttachments, which can outlast their pods."""
    by_node: dict[str, list[_Attachable]] = {}
    for attachment in state.every(VOLUME_ATTACHMENTS):
        spec = attachment["spec"]
        volume = state.storage.volumes.get(Key("", dig(spec, "source", "persistentVolumeName") or ""))
        if handle := dig(volume, "spec", "csi", "volumeHandle"):
            by_node.setdefault(spec["nodeName"], []).append(_Attachable(spec["attacher"], handle))
    return by_node


def _attachables(claims: Iterable[Key], disks: Iterable[Obj], state: ClusterState) -> Iterator[_Attachable]:
    for disk in disks:
        yield from _in_tree(disk)
    for key in claims:
        claim = state.storage.claims.get(key, {})
        volume = state.storage.volumes.get(Key("", volumes.volume_name_of(claim)))
        if csi := dig(volume, "spec", "csi"):
            yield _Attachable(csi["driver"], csi["volumeHandle"])
        elif volume:
            yield from _in_tree(volume["spec"])
        elif provisioner := dig(state.storage_classes.get(volumes.class_of(claim) or ""), "provisioner"):
            yield _Attachable(_DRIVER_OF_PLUGIN.get(provisioner, provisioner), key)


def _in_tree(source: Obj) -> Iterator[_Attachable]:
    for kind, disk in IN_TREE_DISKS.items():
        if source.get(kind):
            yield _Attachable(disk.driver, source[kind].get(disk.id_field, ""))
