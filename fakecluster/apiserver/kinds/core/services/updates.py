"""What an update of a Service keeps, loses and may not change. Each function takes the new spec and the old."""

from fakecluster.apiserver.kinds.core.services import traits
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj

_DEPENDENT_FIELDS = (
    (traits.has_cluster_ip, ("clusterIP", "clusterIPs")),
    (traits.has_cluster_ip, ("ipFamilies",)),
    (traits.has_cluster_ip, ("ipFamilyPolicy",)),
    (traits.needs_health_check, ("healthCheckNodePort",)),
    (traits.is_load_balancer, ("allocateLoadBalancerNodePorts",)),
    (traits.is_load_balancer, ("loadBalancerClass",)),
    (traits.is_externally_accessible, ("externalTrafficPolicy",)),
)


def keep_allocations(spec: Obj, before: Obj) -> None:
    """Copy what the server allocated from the old spec, since a client may send its manifest again without it."""
    for applies, fields in (
        (traits.has_cluster_ip, ("clusterIP", "clusterIPs")),
        (traits.needs_health_check, ("healthCheckNodePort",)),
    ):
        if applies(spec) and applies(before):
            spec |= {name: before[name] for name in fields if name in before and name not in spec}
    if traits.allocates_node_ports(spec) and traits.allocates_node_ports(before):
        asked = traits.node_ports(spec)
        given = {port.get("name"): port.get("nodePort") for port in before.get("ports", ())}
        for port in spec.get("ports", ()):
            if (number := given.get(port.get("name"))) and number not in asked:
                port.setdefault("nodePort", number)
    _follow_single_ip(spec, before)


def _follow_single_ip(spec: Obj, before: Obj) -> None:
    """For clients that know `clusterIP` but not `clusterIPs`."""
    if spec.get("clusterIP") == before.get("clusterIP"):
        if "clusterIPs" in before:
            spec.setdefault("clusterIPs", before["clusterIPs"])
    elif spec.get("clusterIPs") == before.get("clusterIPs"):
        spec.pop("clusterIPs", None)
        if "clusterIP" in spec:
            spec["clusterIPs"] = [spec["clusterIP"]]


def drop_type_dependent_fields(spec: Obj, before: Obj) -> None:
    """Drop the fields that only the old type allows, unless the client changed them too."""
    for applies, fields in _DEPENDENT_FIELDS:
        if applies(before) and not applies(spec) and all(spec.get(name) == before.get(name) for name in fields):
            for name in fields:
                spec.pop(name, None)
    loses_node_ports = traits.may_have_node_ports(before) and not traits.may_have_node_ports(spec)
    if loses_node_ports and traits.node_ports(spec) <= traits.node_ports(before):
        for port in spec.get("ports", ()):
            port.pop("nodePort", None)


def validate_change(spec: Field, before: Obj) -> None:
    after = spec.value
    if traits.has_cluster_ip(after) and traits.has_cluster_ip(before):
        for address, old in zip(spec["clusterIPs"], before["clusterIPs"], strict=False):
            if address.value != old:
                address.invalid("may not change once set", after["clusterIPs"])
    balancer, health_port = spec["loadBalancerClass"], spec["healthCheckNodePort"]
    if (
        traits.is_load_balancer(after)
        and traits.is_load_balancer(before)
        and balancer.value != before.get("loadBalancerClass")
    ):
        balancer.invalid("may not change once set")
    keeps_check = traits.needs_health_check(after) and traits.needs_health_check(before)
    if keeps_check and health_port.value != before["healthCheckNodePort"]:
        health_port.forbidden("field is immutable")
