"""Claims and volumes, and how much of each host's local storage they take."""

from collections.abc import Container, Hashable, Iterator

from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.settings import Settings
from schedcore.model import selectors, volumes
from schedcore.model.indexes import Indexer
from schedcore.model.nodes import HOSTNAME
from schedcore.model.objects import Key, Obj, annotations_of, key_of

_ELSEWHERE = "*"


def _pins(volume: Obj) -> Iterator[str]:
    """The host names or node names that each affinity term is limited to; `*` for a term without."""
    for term in (volumes.affinity_of(volume) or {}).get("nodeSelectorTerms") or ():
        requirements = selectors.expressions([*term.get("matchExpressions", ()), *term.get("matchFields", ())])
        pins = [r for r in requirements if r.operator == "In" and r.key in (HOSTNAME, "metadata.name")]
        yield from pins[0].values if pins else [_ELSEWHERE]


def _claimants(volume: Obj) -> list[str]:
    claimant = volumes.claimant_of(volume)
    return [str(claimant)] if claimant else []


def _marks(claim: Obj) -> list[str]:
    node = annotations_of(claim).get(volumes.SELECTED_NODE)
    return [node] if node else []


class StorageBook:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.claims: dict[Key, Obj] = {}
        self.volumes: dict[Key, Obj] = {}
        self._claims_by_mark = Indexer(_marks)
        self._marked_by_volume = Indexer(lambda claim: [volumes.volume_name_of(claim)] if _marks(claim) else [])
        self._volumes_by_pin = Indexer(_pins)
        self._volumes_by_claimant = Indexer(_claimants)
        self.rooms: dict[str, Hashable] = {}
        """A place to note what is left on each node. An entry is dropped as soon as a change could bear on it."""
        self._aliases: dict[str, set[str]] = {}
        """The nodes whose host name differs from their own name, by that host name."""

    def set_claim(self, key: Key, claim: Obj | None) -> None:
        old = self.claims.pop(key, None)
        self._claims_by_mark.update(key, old, claim)
        self._marked_by_volume.update(key, old, claim)
        if claim:
            self.claims[key] = claim
        for node in (node for each in (old, claim) if each for node in _marks(each)):
            self.forget_node(node)

    def set_volume(self, key: Key, volume: Obj | None) -> None:
        old = self.volumes.pop(key, None)
        self._volumes_by_pin.update(key, old, volume)
        self._volumes_by_claimant.update(key, old, volume)
        if volume:
            self.volumes[key] = volume
        for each in filter(None, (old, volume)) if self.rooms else ():
            self._forget_around(key, each)

    def note_room(self, node: NodeInfo, room: Hashable) -> None:
        self.rooms[node.name] = room
        if (alias := node.labels.get(HOSTNAME, node.name)) != node.name:
            self._aliases.setdefault(alias, set()).add(node.name)

    def forget_node(self, name: str) -> None:
        self.rooms.pop(name, None)

    def is_marked(self, claim: Key) -> bool:
        return claim in self.claims and bool(_marks(self.claims[claim]))

    def _forget_around(self, key: Key, volume: Obj) -> None:
        """Its own nodes, and those that its claim was promised to."""
        pins, claimant = set(_pins(volume)), volumes.claimant_of(volume)
        claims = [*self._marked_by_volume.find(key.name), *([claimant] if claimant in self.claims else [])]
        marks = (node for claim in claims if claim for node in _marks(self.claims[claim]))
        for name in (
            list(self.rooms)
            if _ELSEWHERE in pins
            else (*pins, *marks, *(n for p in pins for n in self._aliases.get(p, ())))
        ):
            self.forget_node(name)

    def is_local(self, claim_or_volume: Obj) -> bool:
        """An absent class counts as the local one; the empty name does not."""
        return volumes.class_of(claim_or_volume) in (None, self._settings.storage_class)

    def volume_of(self, claim: Obj) -> Obj | None:
        """The volume that the claim names, or one that has been made for it and is not bound yet."""
        if name := volumes.volume_name_of(claim):
            return self.volumes.get(Key("", name))
        made = (self.volumes[key] for key in self._volumes_by_claimant.find(str(key_of(claim))))
        return next((volume for volume in made if volumes.is_reserved_for(volume, claim)), None)

    def volume_bytes(self, node: NodeInfo) -> int:
        """The size of the local volumes whose node affinity puts them on this node."""
        pins = {node.name, node.labels.get(HOSTNAME, node.name), _ELSEWHERE}
        nearby = (self.volumes[key] for key in {key for pin in pins for key in self._volumes_by_pin.find(pin)})
        return sum(
            volumes.capacity_bytes(volume)
            for volume in nearby
            if self.is_local(volume) and volumes.is_reachable(volume, node.name, node.labels)
        )

    def taken_bytes(self, node: NodeInfo, besides: Container[Key] = ()) -> int:
        """The node's volumes, plus the claims marked for it that have no volume yet."""
        if not (self.volumes or self._claims_by_mark.find(node.name)):
            return 0
        marked = (self.claims[key] for key in self._claims_by_mark.find(node.name) if key not in besides)
        promised = (claim for claim in marked if self.is_local(claim) and self.volume_of(claim) is None)
        return self.volume_bytes(node) + sum(map(volumes.requested_bytes, promised))

    def demand(self, pod: Obj) -> dict[Key, int]:
        """The bytes of each new local volume that the pod needs. Raises LookupError for a missing claim."""
        demand = {}
        for key, template in volumes.claims_of(pod):
            claim = self.claims.get(key, template)
            if claim is None:
                raise LookupError(f'persistentvolumeclaim "{key.name}" not found')
            if self.is_local(claim) and self.volume_of(claim) is None:
                demand[key] = volumes.requested_bytes(claim)
        return demand
