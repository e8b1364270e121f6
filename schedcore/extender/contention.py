"""Which nodes have room for a pod only if other pods do not take up their reservations."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from schedcore.cache import equivalence
from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.address_space import Pool
from schedcore.inventory.networks import Network
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj
from schedcore.predicates import local_volume
from schedcore.predicates.network import Wish
from schedcore.predicates.verdict import sift
from schedcore.state import ClusterState

_RESERVED = "reserved for pods that are being placed"


@dataclass(eq=False)
class Reservation:
    """What a pod that has passed the filter is about to take."""

    claims: dict[Key, Obj]
    """Its new local claims whose marks have not shown yet."""
    network: str
    """The one from which it takes any free address, or the empty string."""
    makes_volumes: bool
    """If so, it will be tied to its host before it is bound."""
    nodes: frozenset[str] = frozenset()
    """Where its volumes may be made."""
    is_marked: bool = False
    is_contested: bool = False
    renewed: float = field(default_factory=time.monotonic)


class Contest(NamedTuple):
    reason: str
    rivals: tuple[Reservation, ...]


def for_storage(
    pod: Obj, nodes: Sequence[NodeInfo], reservations: Iterable[Reservation], state: ClusterState
) -> Iterator[tuple[str, Contest]]:
    everyone = [each for each in reservations if each.claims]
    # Most nodes have room for all reservations at once, and need no closer look.
    groups: dict[tuple[Reservation, ...], list[NodeInfo]] = {}
    for node in _too_small(pod, nodes, everyone, state):
        groups.setdefault(tuple(each for each in everyone if node.name in each.nodes), []).append(node)
    for rivals, group in groups.items():
        contest = Contest(f"Out of local storage for volume: the rest is {_RESERVED}", rivals)
        yield from ((node.name, contest) for node in _too_small(pod, group, rivals, state))


def for_addresses(
    pod: Obj, nodes: Sequence[NodeInfo], rivals: Collection[Reservation], state: ClusterState
) -> Iterator[tuple[str, Contest]]:
    wish = Wish(pod, state)

    def contest_on(node: NodeInfo) -> Contest | None:
        pool = wish.pool_on(node)
        if not isinstance(pool, Pool) or pool.free > len(rivals):
            return None
        near = tuple(each for each in rivals if _draws_on(each, pool.network, state))
        reason = f"Network {pool.network.name} no free IPs: the rest are {_RESERVED}"
        return Contest(reason, near) if pool.free <= len(near) else None

    contests = equivalence.each(equivalence.PerClass(contest_on, equivalence.by_name_in(state.catalog.wiring)), nodes)
    return ((node.name, contest) for node, contest in zip(nodes, contests, strict=True) if contest)


def _too_small(
    pod: Obj, nodes: Sequence[NodeInfo], rivals: Iterable[Reservation], state: ClusterState
) -> list[NodeInfo]:
    """The storage rule judges a pod that has the rivals' claims as well as its own."""
    own = dict(volumes.claims_of(pod))
    claims = {key: claim for each in rivals for key, claim in each.claims.items() if key not in own}
    if not claims:
        return []
    added = ({"name": f"reserved/{key}", "ephemeral": {"volumeClaimTemplate": claim}} for key, claim in claims.items())
    together = pod | {"spec": pod["spec"] | {"volumes": [*pod["spec"]["volumes"], *added]}}
    refused: dict[str, object] = {}
    sift(local_volume.prepare(together, state), nodes, refused, lambda verdict: verdict)
    return [node for node in nodes if node.name in refused] if refused else []


def _draws_on(reservation: Reservation, network: Network, state: ClusterState) -> bool:
    catalog = state.catalog
    reachable = catalog.networks_of(*reservation.nodes) if len(reservation.nodes) == 1 else catalog.networks.values()
    return any(
        isinstance(other, Network) and other.answers_to(reservation.network) and other.span.overlaps(network.span)
        for other in reachable
    )
