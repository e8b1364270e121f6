"""A node takes only so many EBS, GCE, Azure or Cinder disks. This is the limit from before CSINode, by type of disk."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from schedcore.cache.node_info import NodeInfo
from schedcore.model import volumes
from schedcore.model.disks import IN_TREE_DISKS, inline_disks
from schedcore.model.objects import Key, Obj, dig
from schedcore.predicates.verdict import FITS, Check, Verdict, broken, unfit
from schedcore.state import ClusterState

_REFUSAL = unfit("node(s) exceed max volume count")


class _Type(NamedTuple):
    id_field: str
    allocatable: str
    limit: int


_TYPES = {
    "awsElasticBlockStore": _Type("volumeID", "attachable-volumes-aws-ebs", 39),
    "gcePersistentDisk": _Type("pdName", "attachable-volumes-gce-pd", 16),
    "azureDisk": _Type("diskName", "attachable-volumes-azure-disk", 16),
    "cinder": _Type("volumeID", "attachable-volumes-cinder", 256),
}
_TYPE_OF_PROVISIONER = {IN_TREE_DISKS[kind].plugin: kind for kind in _TYPES}
_INSTANCE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
_NITRO, _NITRO_LIMIT = re.compile("^[cmr]5.*|t3|z1d"), 25


class _Disk(NamedTuple):
    type: str
    identity: str | Key
    """The claim stands for a disk that is not known yet."""


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    claims = {key: state.storage.claims.get(key, template) for key, template in volumes.claims_of(pod)}
    for key, claim in claims.items():
        if not key.name:
            return broken("PersistentVolumeClaim had no name")
        if claim is None:
            return broken(f'looking up PVC {key}: persistentvolumeclaim "{key.name}" not found')
    wanted = set(_disks(inline_disks(pod), claims.items(), state))

    def check(node: NodeInfo) -> Verdict:
        disks = set(wanted)
        for holder in node.usage.holders:
            disks.update(_disks(holder.disks, ((key, state.storage.claims.get(key)) for key in holder.claims), state))
        over = (sum(disk.type == kind for disk in disks) > _limit(kind, node, state) for kind, _ in wanted)
        return _REFUSAL if any(over) else FITS

    return check if wanted else FITS


def _disks(inline: Iterable[Obj], claims: Iterable[tuple[Key, Obj | None]], state: ClusterState) -> Iterator[_Disk]:
    sources = list(inline)
    for key, claim in claims:
        if claim is None:
            continue
        if volume := state.storage.volumes.get(Key("", volumes.volume_name_of(claim))):
            sources.append(volume["spec"])
        elif kind := _TYPE_OF_PROVISIONER.get(dig(state.storage_classes, volumes.class_of(claim) or "", "provisioner")):
            yield _Disk(kind, key)
    for source in sources:
        yield from (
            _Disk(kind, source[kind].get(each.id_field, "")) for kind, each in _TYPES.items() if source.get(kind)
        )


def _limit(kind: str, node: NodeInfo, state: ClusterState) -> int:
    if _TYPES[kind].allocatable in node.allocatable:
        return node.allocatable[_TYPES[kind].allocatable]
    is_nitro = any(_NITRO.search(node.labels.get(label, "")) for label in _INSTANCE_LABELS)
    usual = _NITRO_LIMIT if kind == "awsElasticBlockStore" and is_nitro else _TYPES[kind].limit
    return state.settings.max_volumes or usual
