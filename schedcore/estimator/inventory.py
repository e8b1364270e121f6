"""How many replicas the addresses and the local storage of a member allow, by the extender's rules."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

from schedcore.cache.node_info import NodeInfo
from schedcore.estimator.replica import Replica
from schedcore.inventory import pools
from schedcore.inventory.address_space import Pool
from schedcore.inventory.catalog import Unusable
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj, annotations_of
from schedcore.model.quantity import MIB
from schedcore.predicates.network import Wish
from schedcore.state import ClusterState

_MOST_SEARCHED = 100
"""Packing a host with several pools takes milliseconds, and Karmada waits 3 s. Further hosts get a safe bound."""


def replicas_within(state: ClusterState, replica: Replica, rooms: Iterable[tuple[NodeInfo, int]]) -> int:
    """`rooms` has how many replicas each node could take, were it not for the inventory."""
    storage = _Storage(state, replica)
    rooms = [(node, storage.room(node, most)) for node, most in rooms if most]
    wish = Wish(replica.pod, state)
    if storage.needs_one_node:
        return max((_addressed(wish, [room]) for room in rooms), default=0)
    return _addressed(wish, rooms)


def _addressed(wish: Wish, rooms: Iterable[tuple[NodeInfo, int]]) -> int:
    """Hosts share their networks, so an address that one has counted is lost to the others."""
    if not (wish.network or wish.ip):
        return sum(most for _, most in rooms)
    offers = [(found, most) for node, most in rooms if isinstance(found := wish.pools_on(node), list)]
    if not wish:  # The pod is on the host's network.
        return sum(most for _, most in offers)
    if wish.ip:
        return int(any(most for _, most in offers))
    given: Counter[Pool] = Counter()
    for offered, most in sorted(offers, key=lambda offer: len(offer[0])):  # The hosts with a choice go last.
        for pool in offered:
            gone = sum(count for other, count in given.items() if other.overlaps(pool))
            count = max(min(most, pool.free - gone), 0)
            given[pool] += count
            most -= count
    return given.total()


class _Storage:
    """Each replica has volumes of its own, and all share the claims that the pod names.

    A named claim that the member lacks is taken to come with the workload, and limits nothing.
    """

    def __init__(self, state: ClusterState, replica: Replica) -> None:
        book = state.storage

        def pending(sources: Iterable[Obj]) -> dict[Key, Obj]:
            mounted = [{"name": str(number), **source} for number, source in enumerate(sources)]
            return book.pending_claims({"metadata": replica.pod["metadata"], "spec": {"volumes": mounted}})

        named = {key: book.claims[key] for key in volumes.named_claims(replica.pod) if key in book.claims}
        self._state = state
        self._bound = [volume for claim in named.values() if (volume := book.volume_of(claim))]
        self._shared = pending({"persistentVolumeClaim": {"claimName": key.name}} for key in named)
        self._own = [*pending({"ephemeral": {"volumeClaimTemplate": each}} for each in replica.claims).values()]
        self._searched: set[pools.Room] = set()
        self._new_volumes = cache(self._new_volumes_for)

    @property
    def needs_one_node(self) -> bool:
        """A shared claim gets its local volume where the first replica goes, and the others have to follow."""
        return bool(self._shared)

    def room(self, node: NodeInfo, most: int) -> int:
        marks = (annotations_of(claim).get(volumes.SELECTED_NODE, node.name) for claim in self._shared.values())
        reaches = all(volumes.is_reachable(volume, node.name, node.labels) for volume in self._bound)
        if not reaches or any(mark != node.name for mark in marks):
            return 0
        if not (self._own or self._shared):
            return most
        room = self._state.room_of(node, besides=self._shared.keys())
        if isinstance(room, pools.Room) and len(room.pools) > 1:
            if len(self._searched) < _MOST_SEARCHED:
                self._searched.add(room)
            if room not in self._searched:
                room = _as_one_pool(room, map(volumes.requested_bytes, (*self._own, *self._shared.values())))

        def is_short(replica: int) -> bool:
            """Whether this replica is refused, once those before it have their volumes."""
            earlier = self._new_volumes(replica - 1)(node) if replica > 1 else ()
            sizes = tuple((Counter(self._new_volumes(replica)(node)) - Counter(earlier)).elements())
            if not sizes:  # It has no volume of its own to make, so it fits if the first one does.
                return replica > 1 and is_short(1)
            if isinstance(room, Unusable):
                return True
            left = pools.Room.of(room.pools, room.volumes, (*room.promised, *earlier))
            return pools.shortage(left, sizes) is not None

        return bisect_left(range(1, most), True, key=is_short) if is_short(most) else most

    def _new_volumes_for(self, replicas: int) -> Callable[[NodeInfo], tuple[int, ...]]:
        return self._state.storage.new_volumes([*self._shared.values(), *self._own * replicas])


def _as_one_pool(room: pools.Room, sizes: Iterable[int]) -> pools.Room:
    """A room that holds no more than this one. A pool wastes less than the largest volume, however it is filled."""
    margin = max((*sizes, *room.volumes, *room.promised)) + MIB
    return pools.Room.of([sum(max(pool - margin, 0) for pool in room.pools)], room.volumes, room.promised)
