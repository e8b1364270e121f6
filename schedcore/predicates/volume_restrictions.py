"""The pod may not share a disk, or a ReadWriteOncePod claim, that allows only one user.

As the VolumeRestrictions filter.
"""

from schedcore.cache.node_info import NodeInfo
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj, dig
from schedcore.predicates import disk_conflict
from schedcore.predicates.verdict import FITS, Check, Verdict, all_of, unfit, unresolvable
from schedcore.state import ClusterState

_CLAIM_IN_USE = unfit(
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
)


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    exclusive: set[Key] = set()
    for key in volumes.named_claims(pod):
        if key not in state.storage.claims:
            return unresolvable(f'persistentvolumeclaim "{key.name}" not found')
        if "ReadWriteOncePod" in (dig(state.storage.claims[key], "spec", "accessModes") or ()):
            exclusive.add(key)
    in_use = sum(any(node in state.nodes for node in state.pod_counts.claims.get(key, ())) for key in exclusive)
    # As in kube-scheduler, a victim frees a claim of the same name in any namespace. Parity seed 9 shows it.
    names = {key.name for key in exclusive}

    def check(node: NodeInfo) -> Verdict:
        shift = sum(change for other, change in node.pod_changes.items() for key in other.claims if key.name in names)
        return _CLAIM_IN_USE if in_use + shift > 0 else FITS

    disks = disk_conflict.prepare(pod, state)
    return all_of([disks, check]) if in_use else disks
