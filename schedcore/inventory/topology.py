"""Which volumes lie on the disks of a host, as opposed to those that a host only reaches over the network."""

import re

from schedcore.cache.node_info import NodeInfo
from schedcore.model import selectors, volumes
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Obj

_NAMING_KEYS = (HOSTNAME, "metadata.name")
_NAMES_A_HOST = re.compile(r"(^|[/.])(host|node)[-_]?(name|id)?$|^metadata\.name$", re.IGNORECASE)
"""A CSI driver labels each node with a key of its own, such as `topology.topolvm.io/node`."""
_WIDER_THAN_A_HOST = re.compile(r"(zone|region)[^/]*$|kubernetes\.io/(os|arch|instance-type)$", re.IGNORECASE)
_NETWORK_SOURCES = frozenset(
    ("awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc", "gcePersistentDisk", "glusterfs")
) | {
    "iscsi",
    "nfs",
    "photonPersistentDisk",
    "portworxVolume",
    "quobyte",
    "rbd",
    "scaleIO",
    "storageos",
    "vsphereVolume",
}


def pins_of_node(node: NodeInfo) -> list[str]:
    """Each `key=value` by which a volume could be pinned to the node."""
    labels = {**node.labels, "metadata.name": node.name}
    return [f"{key}={value}" for key, value in labels.items()]


def pins_of_volume(volume: Obj) -> list[str]:
    """The `key=value` by which the volume's node affinity picks out hosts. A zone or a region picks out none."""
    return [f"{pin.key}={value}" for pin in _pins(volume) for value in pin.values]


def is_on_a_host(volume: Obj, local_class: str) -> bool:
    """Whether the volume takes local storage on the hosts that it is pinned to."""
    sources, pins = (volume.get("spec") or {}).keys(), _pins(volume)
    if not pins or sources & _NETWORK_SOURCES:
        return False
    if storage_class := volumes.class_of(volume):
        return storage_class == local_class
    # An API server stores the empty class of a volume as no class, so only its source and its affinity can tell.
    names_one_host = all(_NAMES_A_HOST.search(pin.key) for pin in pins) and len(set(pins_of_volume(volume))) == 1
    return names_one_host or bool(sources & {"local", "hostPath"})


def _pins(volume: Obj) -> list[selectors.Requirement]:
    """For each term of the affinity, the requirement that names its hosts most closely, if it has one."""
    pins = []
    for term in (volumes.affinity_of(volume) or {}).get("nodeSelectorTerms") or ():
        stated = selectors.expressions([*(term.get("matchExpressions") or ()), *(term.get("matchFields") or ())])
        narrow = [each for each in stated if each.operator == "In" and not _WIDER_THAN_A_HOST.search(each.key)]
        pins += sorted(narrow, key=lambda each: each.key not in _NAMING_KEYS)[:1]
    return pins
