"""Claims and volumes, and how much of each host's local storage they take."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Set
from functools import partial
from itertools import compress

from schedcore.cache.equivalence import Partition
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory import topology
from schedcore.inventory.hosts import Host
from schedcore.inventory.pools import Room
from schedcore.inventory.settings import Settings
from schedcore.model import volumes
from schedcore.model.indexes import Indexer
from schedcore.model.objects import Key, Obj, annotations_of, dig, is_deleting, key_of, name_of

POOL = "schedcore.dev/pool"
"""This annotation on a volume names the pool of its host that it lies in."""
_UNPINNED = "*"


def _claimants(volume: Obj) -> list[str]:
    claimant = volumes.claimant_of(volume)
    return [str(claimant)] if claimant else []


def _marks(claim: Obj) -> list[str]:
    node = annotations_of(claim).get(volumes.SELECTED_NODE)
    return [node] if node else []


def _pins_if_local(local_class: str, volume: Obj) -> list[str]:
    return topology.pins_of_volume(volume) if topology.is_on_a_host(volume, local_class) else []


def _pins_if_unclaimed(local_class: str, volume: Obj) -> list[str]:
    if volumes.claimant_of(volume) or (volumes.class_of(volume) or local_class) != local_class:
        return []
    pins, terms = topology.pins_of_volume(volume), dig(volumes.affinity_of(volume), "nodeSelectorTerms") or ()
    return pins if pins and len(terms) == 1 else [_UNPINNED]


class StorageBook:
    def __init__(self, settings: Settings, storage_classes: Mapping[str, Obj]) -> None:
        self._local_class = settings.storage_class
        self._storage_classes = storage_classes
        self._default_class: str | None = None
        self.claims: dict[Key, Obj] = {}
        self.volumes: dict[Key, Obj] = {}
        self._claims_by_mark = Indexer(_marks)
        self._marked_by_volume = Indexer(lambda claim: [volumes.volume_name_of(claim)] if _marks(claim) else [])
        self._local_by_pin = Indexer(partial(_pins_if_local, self._local_class))
        self._unclaimed_by_pin = Indexer(partial(_pins_if_unclaimed, self._local_class))
        self._volumes_by_claimant = Indexer(_claimants)
        self.rooms: Partition[Room] = Partition()
        """The room of each node that was asked about, until a change bears on it."""
        self._nodes_by_pin: dict[str, set[str]] = {}
        self._pins_by_node: dict[str, list[str]] = {}

    def set_claim(self, key: Key, claim: Obj | None) -> None:
        old = self.claims.pop(key, None)
        self._claims_by_mark.update(key, old, claim)
        self._marked_by_volume.update(key, old, claim)
        if claim:
            self.claims[key] = claim
        for each in filter(None, (old, claim)) if self.rooms.classes else ():
            self._forget(self.volumes.get(Key("", volumes.volume_name_of(each))), [each])

    def set_volume(self, key: Key, volume: Obj | None) -> None:
        old = self.volumes.pop(key, None)
        for index in (self._local_by_pin, self._unclaimed_by_pin, self._volumes_by_claimant):
            index.update(key, old, volume)
        if volume:
            self.volumes[key] = volume
        for each in filter(None, (old, volume)) if self.rooms.classes else ():
            claimants = (*self._marked_by_volume.find(key.name), volumes.claimant_of(each))
            self._forget(each, [self.claims[claim] for claim in claimants if claim in self.claims])

    def classes_changed(self) -> None:
        self._default_class = volumes.default_class(self._storage_classes.values(), *volumes.DEFAULT_CLASS_MARKS)
        for name in list(self.rooms.classes):
            self.forget_node(name)

    def note_room(self, node: NodeInfo, room: Room) -> Room:
        self.rooms.put(node.name, room)
        self._pins_by_node[node.name] = topology.pins_of_node(node)
        for pin in self._pins_by_node[node.name]:
            self._nodes_by_pin.setdefault(pin, set()).add(node.name)
        return room

    def forget_node(self, name: str) -> None:
        self.rooms.put(name, None)
        for pin in self._pins_by_node.pop(name, ()):
            self._nodes_by_pin[pin].remove(name)
            if not self._nodes_by_pin[pin]:
                del self._nodes_by_pin[pin]

    def _forget(self, volume: Obj | None, claims: Collection[Obj]) -> None:
        """Drop the rooms of the nodes that the volume is on, and of those that the claims are marked for."""
        pins = _pins_if_local(self._local_class, volume) if volume else ()
        pinned = [name for pin in pins for name in self._nodes_by_pin.get(pin, ())]
        for name in (*pinned, *(name for claim in claims for name in _marks(claim))):
            self.forget_node(name)

    def is_marked(self, claim: Key) -> bool:
        return claim in self.claims and bool(_marks(self.claims[claim]))

    def has_marked(self, node: str, claims: Set[Key]) -> bool:
        """Whether one of the claims is marked for the node."""
        return not claims.isdisjoint(self._claims_by_mark.find(node))

    def volume_of(self, claim: Obj) -> Obj | None:
        """The volume that the claim names, or one that is reserved for it and can hold it."""
        if name := volumes.volume_name_of(claim):
            return self.volumes.get(Key("", name))
        reserved = (self.volumes[key] for key in self._volumes_by_claimant.find(str(key_of(claim))))
        mine = (volume for volume in reserved if volumes.is_reserved_for(volume, claim))
        return next((volume for volume in mine if volumes.can_hold(volume, claim)), None)

    def room(self, node: NodeInfo, host: Host, besides: Container[Key] = ()) -> Room:
        """The host's pools, the volumes on it, and the claims other than these that are marked for it."""
        pools, names = [pool.free for pool in host.pools], [pool.name for pool in host.pools]
        unplaced = []
        for volume in self._near(self._local_by_pin, node):
            if (name := annotations_of(volume).get(POOL)) and name in names:
                pools[names.index(name)] -= self._size_of(volume)
            else:
                unplaced.append(self._size_of(volume))
        marked = (self.claims[key] for key in self._claims_by_mark.find(node.name) if key not in besides)
        return Room.of(pools, unplaced, [volumes.requested_bytes(claim) for claim in marked if self._is_due(claim)])

    def pending_claims(self, pod: Obj) -> dict[Key, Obj]:
        """The pod's local claims that have no volume yet. Raises LookupError for a missing claim."""
        pending = {}
        for key, template in volumes.claims_of(pod):
            claim = self.claims.get(key, template)
            if claim is None:
                raise LookupError(f'persistentvolumeclaim "{key.name}" not found')
            if self._lacks_local_volume(claim):
                pending[key] = claim
        return pending

    @property
    def has_unclaimed_volumes(self) -> bool:
        return bool(self._unclaimed_by_pin)

    def new_volumes(self, claims: Iterable[Obj]) -> Callable[[NodeInfo], tuple[int, ...]]:
        """For a node, the sizes of the volumes that would be made there for these claims, smallest first.

        As in kube-scheduler, each claim first takes the smallest unclaimed volume that serves it, which counts already.
        """
        ordered = sorted(claims, key=volumes.requested_bytes)
        sizes = tuple(map(volumes.requested_bytes, ordered))

        def on(node: NodeInfo) -> tuple[int, ...]:
            unclaimed = sorted(self._near(self._unclaimed_by_pin, node), key=volumes.capacity_bytes)
            return (
                tuple(compress(sizes, [not self._take(claim, unclaimed) for claim in ordered])) if unclaimed else sizes
            )

        return on

    def _take(self, claim: Obj, unclaimed: list[Obj]) -> Obj | None:
        """Remove the first volume that the claim could be bound to from the list, and return it."""
        if _marks(claim) or volumes.volume_name_of(claim):
            return None
        classed = claim | {"spec": (claim.get("spec") or {}) | {"storageClassName": self._class_of(claim)}}
        serving = (index for index, volume in enumerate(unclaimed) if volumes.can_serve(volume, classed))
        return next(map(unclaimed.pop, serving), None)

    def _near(self, index: Indexer, node: NodeInfo) -> list[Obj]:
        """The volumes of the index that the node can reach."""
        pins = (*topology.pins_of_node(node), _UNPINNED) if index else ()
        found = map(self.volumes.__getitem__, sorted({key for pin in pins for key in index.find(pin)}))
        return [volume for volume in found if volumes.is_reachable(volume, node.name, node.labels)]

    def _class_of(self, claim: Obj) -> str | None:
        """A claim with no class is about to get the default one, if the cluster has one."""
        stated = volumes.class_of(claim)
        return self._default_class if stated is None else stated

    def _lacks_local_volume(self, claim: Obj) -> bool:
        """A claim that stays without a class counts as local. One with the empty name does not."""
        return self._class_of(claim) in (None, self._local_class) and not self.volume_of(claim)

    def _is_due(self, claim: Obj) -> bool:
        """Whether a volume is on its way for a marked claim. The mark stays on a claim that has lost its volume."""
        return self._lacks_local_volume(claim) and not is_deleting(claim) and dig(claim, "status", "phase") != "Lost"

    def _size_of(self, volume: Obj) -> int:
        """Its capacity, or the size that its claim has asked it to grow to, unless the driver has turned that down."""
        capacity, claimant = volumes.capacity_bytes(volume), volumes.claimant_of(volume)
        claim = self.claims.get(claimant) if claimant else None
        if not (claim and volumes.volume_name_of(claim) == name_of(volume) and volumes.is_reserved_for(volume, claim)):
            return capacity
        is_refused = dig(claim, "status", "allocatedResourceStatuses", "storage") == "ControllerResizeInfeasible"
        return capacity if is_refused else max(capacity, volumes.requested_bytes(claim))
