"""Every plugin, in the order of kube-scheduler's default profile."""

from fakecluster.scheduler.plugins import (
    default_binder,
    default_preemption,
    dynamic_resources,
    image_locality,
    inter_pod_affinity,
    node_affinity,
    node_name,
    node_ports,
    node_resources_balanced_allocation,
    node_resources_fit,
    node_unschedulable,
    node_volume_limits,
    pod_topology_spread,
    priority_sort,
    scheduling_gates,
    taint_toleration,
    volume_binding,
    volume_restrictions,
    volume_zone,
)

PLUGINS = {
    plugin.name: plugin
    for plugin in (
        scheduling_gates.PLUGIN,
        priority_sort.PLUGIN,
        node_unschedulable.PLUGIN,
        node_name.PLUGIN,
        taint_toleration.PLUGIN,
        node_affinity.PLUGIN,
        node_ports.PLUGIN,
        node_resources_fit.PLUGIN,
        volume_restrictions.PLUGIN,
        node_volume_limits.PLUGIN,
        volume_binding.PLUGIN,
        volume_zone.PLUGIN,
        pod_topology_spread.PLUGIN,
        inter_pod_affinity.PLUGIN,
        dynamic_resources.PLUGIN,
        default_preemption.PLUGIN,
        node_resources_balanced_allocation.PLUGIN,
        image_locality.PLUGIN,
        default_binder.PLUGIN,
    )
}
