"""The kinds of disk that Kubernetes once attached itself, and now leaves to CSI drivers.

As `k8s.io/csi-translation-lib`.
"""

from typing import NamedTuple

from schedcore.model import volumes
from schedcore.model.objects import Obj, annotations_of, dig, labels_of

_MIGRATED = "storage.alpha.kubernetes.io/migrated-plugins"
_ZONE_LABELS = ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone")


class InTreeDisk(NamedTuple):
    plugin: str
    driver: str
    id_field: str
    zone_label: str = ""
    """The label by which the CSI driver names a zone."""


IN_TREE_DISKS = {
    "awsElasticBlockStore": InTreeDisk(
        "kubernetes.io/aws-ebs", "ebs.csi.aws.com", "volumeID", "topology.ebs.csi.aws.com/zone"
    ),
    "azureDisk": InTreeDisk("kubernetes.io/azure-disk", "disk.csi.azure.com", "diskURI"),
    "cinder": InTreeDisk(
        "kubernetes.io/cinder", "cinder.csi.openstack.org", "volumeID", "topology.cinder.csi.openstack.org/zone"
    ),
    "gcePersistentDisk": InTreeDisk("kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "pdName", "topology.gke.io/zone"),
    "portworxVolume": InTreeDisk("kubernetes.io/portworx-volume", "pxd.portworx.com", "volumeID"),
}
_DISKS = frozenset({*IN_TREE_DISKS, "iscsi", "rbd"})


def inline_disks(pod: Obj) -> tuple[Obj, ...]:
    """The volumes that name a disk themselves, and not through a claim."""
    return tuple(volume for volume in dig(pod, "spec", "volumes") or () if not _DISKS.isdisjoint(volume))


def in_tree_disk(volume: Obj) -> InTreeDisk | None:
    return next((disk for kind, disk in IN_TREE_DISKS.items() if dig(volume, "spec", kind)), None)


def is_migrated(disk: InTreeDisk, csi_node: Obj) -> bool:
    return disk.plugin in annotations_of(csi_node).get(_MIGRATED, "").split(",")


def affinity_under_driver(volume: Obj, disk: InTreeDisk) -> list[Obj] | None:
    """The node selector terms that say the volume's zones with the driver's label. None if it names no zone."""
    if not disk.zone_label:
        return None
    terms = dig(volumes.affinity_of(volume), "nodeSelectorTerms") or [{}]
    lists = [term.get("matchExpressions") or [] for term in terms]
    keys = {rule["key"] for rules in lists for rule in rules}
    if label := next((each for each in _ZONE_LABELS if each in keys), None):
        lists = [
            [rule | {"key": disk.zone_label} if rule["key"] == label else rule for rule in rules] for rules in lists
        ]
    elif zones := next(filter(None, map(labels_of(volume).get, _ZONE_LABELS)), None):
        lists = [[*rules, {"key": disk.zone_label, "operator": "In", "values": zones.split("__")}] for rules in lists]
    else:
        return None
    return [term | {"matchExpressions": rules} for term, rules in zip(terms, lists, strict=True)]
