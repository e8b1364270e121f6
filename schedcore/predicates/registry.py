"""Every predicate, by the name that the extender's settings, `explain` and `drain` use."""

from collections.abc import Iterable
from importlib.metadata import entry_points

from schedcore.errors import InputError
from schedcore.predicates import (
    cordon,
    disk_conflict,
    host_ports,
    host_status,
    local_volume,
    max_volume_count,
    network,
    node_affinity,
    pod_affinity,
    resource_fit,
    taints,
    topology_spread,
    volume_binding,
    volume_limits,
    volume_restrictions,
    volume_zone,
)
from schedcore.predicates.verdict import Predicate

PREDICATES: dict[str, Predicate] = {
    "host-status": host_status.prepare,
    "network": network.prepare,
    "local-volume": local_volume.prepare,
    "resources": resource_fit.prepare,
    "host-ports": host_ports.prepare,
    "disk-conflict": disk_conflict.prepare,
    "max-volume-count": max_volume_count.prepare,
    "cordon": cordon.prepare,
    "taints": taints.prepare,
    "node-affinity": node_affinity.prepare,
    "volume-binding": volume_binding.prepare,
}

ENTRY_POINTS = "schedcore.predicates"
"""The group in which another package names predicates of its own."""

EXTENDER_DEFAULT = ("host-status", "network", "local-volume")

SCHEDULER: dict[str, Predicate] = {
    "cordon": cordon.prepare,
    "taints": taints.prepare,
    "node-affinity": node_affinity.prepare,
    "host-ports": host_ports.prepare,
    "resources": resource_fit.prepare,
    "volume-restrictions": volume_restrictions.prepare,
    "volume-limits": volume_limits.prepare,
    "volume-binding": volume_binding.prepare,
    "volume-zone": volume_zone.prepare,
    "topology-spread": topology_spread.prepare,
    "pod-affinity": pod_affinity.prepare,
}
"""What kube-scheduler checks, for explain and drain. Those not in PREDICATES read more than the extender follows."""


def usual(has_inventory: bool) -> list[str]:
    """All that a pod must pass in a cluster: kube-scheduler's rules, and the extender's if it has one."""
    return [*SCHEDULER, *(EXTENDER_DEFAULT if has_inventory else ())]


def named(names: Iterable[str], *, with_scheduler: bool = False) -> dict[str, Predicate]:
    """The named predicates, in order and once each. Raises InputError."""
    own = PREDICATES | (SCHEDULER if with_scheduler else {})
    return {name: own.get(name) or _plugin(name, own) for name in names}


def select(names: Iterable[str]) -> list[Predicate]:
    return list(named(names).values())


def _plugin(name: str, own: Iterable[str]) -> Predicate:
    offered = entry_points(group=ENTRY_POINTS)
    if name not in offered.names:
        raise InputError(f"unknown predicate {name!r}; choose from {', '.join([*own, *sorted(offered.names)])}")
    try:
        predicate: Predicate = offered[name].load()
    except Exception as error:
        raise InputError(f"the predicate {name!r} cannot be loaded from {offered[name].value}: {error!r}") from None
    if not callable(predicate):
        raise InputError(f"the predicate {name!r}, {offered[name].value}, is not a function")
    return predicate
