"""The pod may not share a disk, or a ReadWriteOncePod claim, that allows only one user."""

from schedcore.model import volumes
from schedcore.model.disks import inline_disks
from schedcore.model.nodes import NodeState
from schedcore.model.objects import Key, Obj, dig
from schedcore.predicates.verdict import FITS, Check, Verdict, unfit, unresolvable
from schedcore.state import ClusterState

_DISK_IN_USE = unfit("node(s) had no available disk")
_CLAIM_IN_USE = unfit(
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
)
_IDENTITY = {
    "gcePersistentDisk": ("pdName",),
    "awsElasticBlockStore": ("volumeID",),
    "iscsi": ("iqn",),
    "rbd": ("pool", "image"),
}


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    exclusive: set[Key] = set()
    for key in volumes.named_claims(pod):
        if key not in state.storage.claims:
            return unresolvable(f'persistentvolumeclaim "{key.name}" not found')
        if "ReadWriteOncePod" in (dig(state.storage.claims[key], "spec", "accessModes") or ()):
            exclusive.add(key)
    in_use = sum(any(node in state.nodes for node in state.census.claims.get(key, ())) for key in exclusive)
    disks = inline_disks(pod)
    # As in kube-scheduler, a victim frees a claim of the same name in any namespace. Seed 9 of the comparison shows it.
    names = {key.name for key in exclusive}

    def check(node: NodeState) -> Verdict:
        if any(_clash(theirs, ours) for ours in disks for holder in node.load.holders for theirs in holder.disks):
            return _DISK_IN_USE
        shift = sum(change for other, change in node.shifts.items() for key in other.claims if key.name in names)
        return _CLAIM_IN_USE if in_use + shift > 0 else FITS

    return check if disks or in_use else FITS


def _clash(first: Obj, second: Obj) -> bool:
    kind = next((kind for kind in _IDENTITY if first.get(kind) and second.get(kind)), None)
    if kind is None:
        return False
    one, other = first[kind], second[kind]
    if kind == "rbd" and set(one.get("monitors") or ()).isdisjoint(other.get("monitors") or ()):
        return False
    shareable = kind != "awsElasticBlockStore" and one.get("readOnly") and other.get("readOnly")
    return not shareable and all(one.get(field) == other.get(field) for field in _IDENTITY[kind])
