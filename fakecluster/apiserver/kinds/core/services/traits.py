"""What the type of a Service implies. Each function takes a defaulted spec."""

from schedcore.model.objects import Obj


def has_cluster_ip(spec: Obj) -> bool:
    """Also true for a headless Service, whose cluster IP is `None`."""
    return bool(spec["type"] != "ExternalName")


def is_headless(spec: Obj) -> bool:
    return spec.get("clusterIPs") == ["None"]


def is_load_balancer(spec: Obj) -> bool:
    return bool(spec["type"] == "LoadBalancer")


def may_have_node_ports(spec: Obj) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer")


def allocates_node_ports(spec: Obj) -> bool:
    return bool(spec["type"] == "NodePort" or (is_load_balancer(spec) and spec["allocateLoadBalancerNodePorts"]))


def needs_health_check(spec: Obj) -> bool:
    return is_load_balancer(spec) and spec.get("externalTrafficPolicy") == "Local"


def is_externally_accessible(spec: Obj) -> bool:
    return may_have_node_ports(spec) or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def node_ports(spec: Obj) -> set[int]:
    return {port["nodePort"] for port in spec.get("ports", ()) if "nodePort" in port}
