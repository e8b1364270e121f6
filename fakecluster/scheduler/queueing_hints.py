"""Which changes in a cluster could help which of the refused pods. The others are left to wait."""

from collections.abc import Hashable, Iterable, Mapping

from fakecluster.scheduler.queue import QueueingHints
from schedcore.cache import spread
from schedcore.model import affinity, pods, resources, selectors, volumes
from schedcore.model.objects import Obj, annotations_of, dig, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import CLAIMS, CSI_NODES, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource
from schedcore.model.selectors import Selector
from schedcore.state import OBSERVED

ROOM = "room"
"""A pod has left a node, shrunk or changed its labels, or no longer has a node promised to it."""

_STORAGE = (CLAIMS, VOLUMES, STORAGE_CLASSES)
_SIBLINGS = (resources.SERVICES, resources.REPLICATION_CONTROLLERS, resources.REPLICA_SETS, resources.STATEFUL_SETS)
_CAUSES: Mapping[str, tuple[Hashable, ...]] = {
    "NodeUnschedulable": (),
    "NodeName": (),
    "TaintToleration": (),
    "NodeAffinity": (),
    "NodePorts": (ROOM,),
    "NodeResourcesFit": (ROOM,),
    "VolumeRestrictions": (ROOM, CLAIMS),
    "NodeVolumeLimits": (ROOM, *_STORAGE, CSI_NODES, resources.VOLUME_ATTACHMENTS),
    "VolumeBinding": (*_STORAGE, resources.CSI_DRIVERS, resources.STORAGE_CAPACITIES),
    "VolumeZone": _STORAGE,
    "PodTopologySpread": (ROOM,),
    "InterPodAffinity": (ROOM, resources.NAMESPACES),
}
"""By the plugin that refused. A change to a node could help whichever it was."""
_FOR_AN_EXTENDER = QueueingHints((NODES, ROOM, *_STORAGE, CSI_NODES), arrivals=((),))

FOLLOWED = tuple(each for each in OBSERVED if each not in (resources.HOSTS, resources.NETWORKS))
"""All that kube-scheduler's rules read."""


def hopes_of(pod: Obj, refusers: Iterable[str]) -> QueueingHints:
    causes: list[Hashable] = [NODES]
    arrivals: list[Selector] = []
    for refuser in refusers:
        if refuser not in _CAUSES:
            causes += _FOR_AN_EXTENDER.causes
            arrivals += _FOR_AN_EXTENDER.arrivals
        causes += _CAUSES.get(refuser, ())
        if refuser == "InterPodAffinity":
            arrivals += [term.selector for term in affinity.terms_of(pod).near]
        elif refuser == "PodTopologySpread":
            stated = [selectors.label_selector(entry.get("labelSelector")) for entry in spread.stated_by(pod)]
            arrivals += stated or [()]
    return QueueingHints(tuple(causes), tuple(arrivals))


def causes_in(resource: Resource, old: Obj | None, new: Obj | None) -> list[Hashable]:
    """What a change amounts to. A claim's key stands for any change to it or its volume."""
    if resource == PODS:
        return [ROOM] if _frees_room(old, new) else []
    if resource == NODES:
        return [NODES] if is_news(old, new) else []
    if resource == CLAIMS:
        return [CLAIMS, key_of(new or old or {})]
    if resource == VOLUMES:
        return [VOLUMES, *(volumes.claimant_of(volume) for volume in (old, new) if volume)]
    return [] if resource in (*_SIBLINGS, resources.BUDGETS) else [resource]


def is_arrival(old: Obj | None, new: Obj) -> bool:
    """Whether a pod with these labels is new on its node."""
    return pods.is_placed(new) and not (old and pods.is_placed(old) and labels_of(old) == labels_of(new))


def is_news(old: Obj | None, new: Obj | None) -> bool:
    """Whether a pod or a node has changed in what a scheduler reads, unlike by a heartbeat or our own report."""
    return old is None or new is None or _as_read(old) != _as_read(new)


def _as_read(obj: Obj) -> object:
    return uid_of(obj), labels_of(obj), annotations_of(obj), obj.get("spec"), dig(obj, "status", "allocatable")


def _frees_room(old: Obj | None, new: Obj | None) -> bool:
    if old is None:
        return False
    if not pods.is_placed(old):
        promised = pods.nominated_node(old)
        return bool(promised) and promised != (new and (pods.node_of(new) or pods.nominated_node(new)))
    return (
        new is None
        or not pods.is_placed(new)
        or (labels_of(old), is_deleting(old)) != (labels_of(new), is_deleting(new))
        or not pods.requests(old) <= pods.requests(new)
    )
