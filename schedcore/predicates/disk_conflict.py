"""The pod may not share a GCE, EBS, RBD or iSCSI disk with a pod on the node. Claims are not looked into.

As the disk check of the VolumeRestrictions filter.
"""

from schedcore.cache.node_info import NodeInfo
from schedcore.model.disks import inline_disks
from schedcore.model.objects import Obj
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit
from schedcore.state import ClusterState

_REFUSAL = unfit("node(s) had no available disk")
_IDENTITY = {
    "gcePersistentDisk": ("pdName",),
    "awsElasticBlockStore": ("volumeID",),
    "iscsi": ("iqn",),
    "rbd": ("pool", "image"),
}


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    wanted = inline_disks(pod)

    def check(node: NodeInfo) -> Verdict:
        held = (disk for holder in node.usage.holders for disk in holder.disks)
        return _REFUSAL if any(_clash(theirs, ours) for theirs in held for ours in wanted) else FITS

    return check if wanted else FITS


def _clash(first: Obj, second: Obj) -> bool:
    kind = next((kind for kind in _IDENTITY if first.get(kind) and second.get(kind)), None)
    if kind is None:
        return False
    one, other = first[kind], second[kind]
    if kind == "rbd":
        if set(one.get("monitors") or ()).isdisjoint(other.get("monitors") or ()):
            return False
        one, other = ({"pool": "rbd"} | each for each in (one, other))  # A manifest may not have its defaults yet.
    shareable = kind != "awsElasticBlockStore" and one.get("readOnly") and other.get("readOnly")
    return not shareable and all(one.get(field) == other.get(field) for field in _IDENTITY[kind])
