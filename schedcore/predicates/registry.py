"""Every predicate, by the name that settings use."""

from collections.abc import Iterable

from schedcore.errors import InputError
from schedcore.predicates import (
    cordon,
    host_status,
    local_volume,
    network,
    node_affinity,
    resource_fit,
    taints,
    volume_binding,
)
from schedcore.predicates.verdict import Predicate

PREDICATES: dict[str, Predicate] = {
    "host-status": host_status.prepare,
    "network": network.prepare,
    "local-volume": local_volume.prepare,
    "cordon": cordon.prepare,
    "taints": taints.prepare,
    "node-affinity": node_affinity.prepare,
    "resources": resource_fit.prepare,
    "volume-binding": volume_binding.prepare,
}

EXTENDER_DEFAULT = ("host-status", "network", "local-volume")


def select(names: Iterable[str]) -> list[Predicate]:
    """The named predicates, in order and once each."""
    try:
        return [PREDICATES[name] for name in dict.fromkeys(names)]
    except KeyError as error:
        raise InputError(f"unknown predicate {error}; choose from {', '.join(PREDICATES)}") from None
