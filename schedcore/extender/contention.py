"""Which nodes have room for a pod only if other pods do not take up their reservations."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from schedcore.cache.node_info import NodeInfo
from schedcore.inventory.address_space import Pool
from schedcore.inventory.networks import Network
from schedcore.model import volumes
from schedcore.model.objects import Key, Obj
from schedcore.predicates import local_volume
from schedcore.predicates.network import Wish, per_wiring
from schedcore.predicates.node_set import NodeSet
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
    pod: Obj, nodes: NodeSet, reservations: Iterable[Reservation], state: ClusterState
) -> Iterator[tuple[str, Contest]]:
    everyone = [each for each in reservations if each.claims]
    # Most nodes have room for all reservations at once, and need no closer look.
    groups: dict[tuple[Reservation, ...], list[str]] = {}
    for name in _too_small(pod, nodes, everyone, state):
        groups.setdefault(tuple(each for each in everyone if name in each.nodes), []).append(name)
    for rivals, group in groups.items():
        contest = Contest(f"Out of local storage for volume: the rest is {_RESERVED}", rivals)
        yield from ((name, contest) for name in _too_small(pod, nodes.only(group), rivals, state))


def for_addresses(
    pod: Obj, needs: Reservation, nodes: NodeSet, reservations: Iterable[Reservation], state: ClusterState
) -> Iterator[tuple[str, Contest]]:
    """Among pods that make no volumes, bind decides. If one makes some, each of the others could strand it."""
    rivals = [each for each in reservations if each.network]
    if not (rivals and _ties(needs, *rivals)):
        return iter(())
    wish = Wish(pod, state)

    def contest_on(node: NodeInfo) -> Contest | None:
        pool = wish.pool_on(node)
        if not isinstance(pool, Pool) or pool.free > len(rivals):
            return None
        near = tuple(each for each in rivals if _draws_on(each, pool.network, state))
        reason = f"Network {pool.network.name} no free IPs: the rest are {_RESERVED}"
        return Contest(reason, near) if pool.free <= len(near) and _ties(needs, *near) else None

    contests = nodes.unlike(per_wiring(contest_on, state), None)
    return ((name, contest) for contest, names in contests if contest for name in names)


def _ties(*reservations: Reservation) -> bool:
    return any(each.makes_volumes for each in reservations)


def _too_small(pod: Obj, nodes: NodeSet, rivals: Iterable[Reservation], state: ClusterState) -> list[str]:
    """The storage rule judges a pod that has the rivals' claims as well as its own."""
    own = dict(volumes.claims_of(pod))
    claims = {key: claim for each in rivals for key, claim in each.claims.items() if key not in own}
    if not claims:
        return []
    added = ({"name": f"reserved/{key}", "ephemeral": {"volumeClaimTemplate": claim}} for key, claim in claims.items())
    together = pod | {"spec": pod["spec"] | {"volumes": [*pod["spec"]["volumes"], *added]}}
    refused: dict[str, object] = {}
    nodes.only(nodes.names).sift(local_volume.prepare(together, state), refused, lambda verdict: verdict)
    return list(refused)


def _draws_on(reservation: Reservation, network: Network, state: ClusterState) -> bool:
    catalog = state.catalog
    reachable = catalog.networks_of(*reservation.nodes) if len(reservation.nodes) == 1 else catalog.networks.values()
    return any(
        isinstance(other, Network) and other.answers_to(reservation.network) and other.span.overlaps(network.span)
        for other in reachable
    )
