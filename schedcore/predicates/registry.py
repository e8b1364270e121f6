"""Every predicate: by the name that the extender's settings use, and by the name of kube-scheduler's plugin."""

from collections.abc import Iterable

from schedcore.errors import InputError
from schedcore.predicates import (
    cordon,
    host_ports,
    host_status,
    local_volume,
    network,
    node_affinity,
    node_name,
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
    "cordon": cordon.prepare,
    "taints": taints.prepare,
    "node-affinity": node_affinity.prepare,
    "resources": resource_fit.prepare,
    "volume-binding": volume_binding.prepare,
}

EXTENDER_DEFAULT = ("host-status", "network", "local-volume")

FILTERS: dict[str, Predicate] = {
    "NodeUnschedulable": cordon.prepare,
    "NodeName": node_name.prepare,
    "TaintToleration": taints.prepare,
    "NodeAffinity": node_affinity.prepare,
    "NodePorts": host_ports.prepare,
    "NodeResourcesFit": resource_fit.prepare,
    "VolumeRestrictions": volume_restrictions.prepare,
    "NodeVolumeLimits": volume_limits.prepare,
    "VolumeBinding": volume_binding.prepare,
    "VolumeZone": volume_zone.prepare,
    "PodTopologySpread": topology_spread.prepare,
    "InterPodAffinity": pod_affinity.prepare,
}
"""In kube-scheduler's order. Where a plugin has arguments, its function takes them as keywords."""


def select(names: Iterable[str]) -> list[Predicate]:
    """The named predicates, in order and once each."""
    try:
        return [PREDICATES[name] for name in dict.fromkeys(names)]
    except KeyError as error:
        raise InputError(f"unknown predicate {error}; choose from {', '.join(PREDICATES)}") from None
