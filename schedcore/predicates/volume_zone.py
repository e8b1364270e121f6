"""The node must be in the zone and the region that the labels of the pod's volumes name. As the VolumeZone filter."""

from schedcore.cache.node_info import NodeInfo
from schedcore.model import volumes
from schedcore.model.nodes import OLDER_LABELS
from schedcore.model.objects import Key, Obj, labels_of
from schedcore.predicates.verdict import FITS, Check, Verdict, unresolvable
from schedcore.state import ClusterState

_REFUSAL = unresolvable("node(s) had no available volume zone")
_LABELS = frozenset({*OLDER_LABELS, *OLDER_LABELS.values()})


def prepare(pod: Obj, state: ClusterState) -> Check | Verdict:
    try:
        bound = [volume for key in volumes.named_claims(pod) if (volume := _volume(key, state))]
    except LookupError as missing:
        return unresolvable(str(missing))
    wanted = [
        (label, places)
        for volume in bound
        for label, value in labels_of(volume).items()
        if label in _LABELS and all(places := value.split("__"))
    ]

    def check(node: NodeInfo) -> Verdict:
        labels = node.labels
        if _LABELS.isdisjoint(labels):  # A cluster of one zone need not label its nodes.
            return FITS
        within = all(
            labels.get(label, labels.get(OLDER_LABELS.get(label, label))) in places for label, places in wanted
        )
        return FITS if within else _REFUSAL

    return check if wanted else FITS


def _volume(key: Key, state: ClusterState) -> Obj | None:
    """None for a claim that waits for its first consumer. Raises LookupError."""
    claim = state.storage.claims.get(key)
    if claim is None:
        raise LookupError(f'persistentvolumeclaim "{key.name}" not found')
    if name := volumes.volume_name_of(claim):
        if volume := state.storage.volumes.get(Key("", name)):
            return volume
        raise LookupError(f'persistentvolume "{name}" not found')
    class_name = volumes.class_of(claim)
    if not class_name:
        raise LookupError("PersistentVolumeClaim had no pv name and storageClass name")
    if class_name not in state.storage_classes:
        raise LookupError(f'storageclass.storage.k8s.io "{class_name}" not found')
    if not volumes.waits_for_consumer(state.storage_classes[class_name]):
        raise LookupError("PersistentVolume had no name")
    return None
