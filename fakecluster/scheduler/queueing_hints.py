"""Which changes in a cluster could help an unschedulable pod. As `pkg/scheduler/eventhandlers.go`."""

from collections.abc import Hashable, Iterable

from fakecluster.scheduler.framework import ROOM_FREED
from fakecluster.scheduler.profile import Profile
from fakecluster.scheduler.queue import QueueingHints
from schedcore.model import pods, resources, volumes
from schedcore.model.objects import Obj, annotations_of, dig, is_deleting, key_of, labels_of, uid_of
from schedcore.model.resources import CLAIMS, CSI_NODES, NODES, PODS, STORAGE_CLASSES, VOLUMES, Resource
from schedcore.model.selectors import Selector
from schedcore.state import OBSERVED

_SPREAD_OWNERS = (
    resources.SERVICES,
    resources.REPLICATION_CONTROLLERS,
    resources.REPLICA_SETS,
    resources.STATEFUL_SETS,
)
_EXTENDER_EVENTS = (ROOM_FREED, CLAIMS, VOLUMES, STORAGE_CLASSES, CSI_NODES)
"""An extender does not say what it reads, so these events and the placement of any pod count."""

FOLLOWED = tuple(each for each in OBSERVED if each not in (resources.HOSTS, resources.NETWORKS))
"""The resources that the plugins read."""


def hints_for(pod: Obj, profile: Profile, refused_by: Iterable[str]) -> QueueingHints:
    """`refused_by` names the plugins and extenders that refused some node."""
    events: list[Hashable] = [NODES]
    awaited: list[Selector] = []
    for name in refused_by:
        if plugin := profile.registry.get(name):
            events += plugin.events
            awaited += plugin.awaited_pods(pod) if plugin.awaited_pods else ()
        else:
            events += _EXTENDER_EVENTS
            awaited.append(())
    return QueueingHints(tuple(events), tuple(awaited))


def events_of(resource: Resource, old: Obj | None, new: Obj | None) -> list[Hashable]:
    """The events that a change raises. A claim's key is the event for any change to that claim or its volume."""
    if resource == PODS:
        return [ROOM_FREED] if _frees_room(old, new) else []
    if resource == NODES:
        return [NODES] if is_relevant(old, new) else []
    if resource == CLAIMS:
        return [CLAIMS, key_of(new or old or {})]
    if resource == VOLUMES:
        return [VOLUMES, *(volumes.claimant_of(volume) for volume in (old, new) if volume)]
    return [] if resource in (*_SPREAD_OWNERS, resources.BUDGETS) else [resource]


def is_newly_placed(old: Obj | None, new: Obj) -> bool:
    """Whether the pod has just got its node, or has a node and new labels."""
    return pods.is_placed(new) and not (old and pods.is_placed(old) and labels_of(old) == labels_of(new))


def is_relevant(old: Obj | None, new: Obj | None) -> bool:
    """Whether a pod or a node has changed in what a scheduler reads. A heartbeat or a condition does not count."""
    return old is None or new is None or _relevant_fields(old) != _relevant_fields(new)


def _relevant_fields(obj: Obj) -> object:
    return uid_of(obj), labels_of(obj), annotations_of(obj), obj.get("spec"), dig(obj, "status", "allocatable")


def _frees_room(old: Obj | None, new: Obj | None) -> bool:
    if old is None:
        return False
    if not pods.is_placed(old):
        nominated = pods.nominated_node(old)
        return bool(nominated) and nominated != (new and (pods.node_of(new) or pods.nominated_node(new)))
    return (
        new is None
        or not pods.is_placed(new)
        or (labels_of(old), is_deleting(old)) != (labels_of(new), is_deleting(new))
        or not pods.requests(old) <= pods.requests(new)
    )
