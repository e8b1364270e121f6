"""The rules for a Service whose addresses and ports are allocated."""

from fakecluster.apiserver.kinds.core.services import traits
from fakecluster.validation import addresses, names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_labels

TOPOLOGY, OLD_TOPOLOGY = "service.kubernetes.io/topology-mode", "service.kubernetes.io/topology-aware-hints"
_SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
_TYPES = ("ClusterIP", "ExternalName", "LoadBalancer", "NodePort")
_TRAFFIC_POLICIES = ("Cluster", "Local")
_ONLY_BALANCED = "may only be used when `type` is 'LoadBalancer'"
_LONGEST_AFFINITY = 86400


def validate_service(service: Field) -> None:
    spec, annotations = service["spec"], service["metadata"]["annotations"]
    mode, hints = annotations.key(TOPOLOGY), annotations.key(OLD_TOPOLOGY)
    if mode.is_set and hints.is_set and mode.value != hints.value:
        mode.invalid(f"must match annotations[{OLD_TOPOLOGY}] when both are specified")
    _validate_type(spec)
    _validate_ports(spec)
    validate_labels(spec["selector"])
    for address in spec["externalIPs"]:
        if address.matches(addresses.loose_ip):
            address.matches(addresses.reachable_ip)
    _validate_traffic(spec)
    _validate_balancer(spec, annotations.key(_SOURCE_RANGES))


def validate_status(service: Field) -> None:
    points = service["status"]["loadBalancer"]["ingress"]
    if points and not traits.is_load_balancer(service["spec"].value):
        points.forbidden("may only be used when `spec.type` is 'LoadBalancer'")
        return
    for point in points:
        validate_load_balancer_ingress(point)
        if point["ipMode"].is_set and not point["ip"]:
            point["ipMode"].forbidden("may not be specified when `ip` is not set")
        else:
            point["ipMode"].one_of(("Proxy", "VIP"))


def validate_load_balancer_ingress(point: Field) -> None:
    """Where a load balancer can be reached, as the status of a Service or an Ingress gives it."""
    if point["ip"]:
        point["ip"].matches(addresses.loose_ip)
    if hostname := point["hostname"]:
        hostname.matches(names.subdomain)
        if addresses.parse_ip(hostname.value):
            hostname.invalid("must be a DNS name, not an IP address")


def validate_port_entry(port: Field, needs_name: bool) -> None:
    """What the ports of a Service and of its Endpoints have in common."""
    if port["name"] or (needs_name and port["name"].require()):
        port["name"].matches(names.label)
    addresses.validate_port(port["port"])
    port["protocol"].one_of(addresses.PROTOCOLS)
    if port["appProtocol"].is_set:
        port["appProtocol"].matches(names.qualified_name)


def _validate_type(spec: Field) -> None:
    spec["type"].one_of(_TYPES)
    if not traits.has_cluster_ip(spec.value):
        for name in ("clusterIPs", "ipFamilies", "ipFamilyPolicy"):
            if spec[name].is_set:
                spec[name].forbidden("may not be set for ExternalName services")
        target = spec["externalName"].with_value((spec["externalName"].value or "").removesuffix("."))
        if target.require():
            target.matches(names.subdomain)
    elif not traits.is_headless(spec.value):
        spec["ports"].require()
    elif traits.may_have_node_ports(spec.value):
        next(iter(spec["clusterIPs"])).invalid(f"may not be set to 'None' for {spec['type'].value} services")


def _validate_ports(spec: Field) -> None:
    port_names: set[str] = set()
    ports, node_ports = set(), set()
    for port in spec["ports"]:
        validate_port_entry(port, needs_name=len(spec["ports"].value) > 1)
        if port["name"]:
            port["name"].unique_in(port_names)
        addresses.validate_port_or_name(port["targetPort"])
        protocol = port["protocol"].value
        if (protocol, port["port"].value) in ports:
            port.duplicate()
        ports.add((protocol, port["port"].value))
        if number := port["nodePort"]:
            if spec["type"].value == "ClusterIP":
                number.forbidden("may not be used when `type` is 'ClusterIP'")
            if (protocol, number.value) in node_ports:
                number.duplicate()
            node_ports.add((protocol, number.value))


def _validate_traffic(spec: Field) -> None:
    spec["sessionAffinity"].one_of(("ClientIP", "None"))
    timeout = spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"]
    if spec["sessionAffinity"].value == "ClientIP" and not 0 < timeout.value <= _LONGEST_AFFINITY:
        timeout.invalid(f"must be greater than 0 and less than {_LONGEST_AFFINITY}")
    if traits.is_externally_accessible(spec.value):
        spec["externalTrafficPolicy"].one_of(_TRAFFIC_POLICIES)
    elif spec["externalTrafficPolicy"]:
        spec["externalTrafficPolicy"].invalid("may only be set for externally-accessible services")
    if spec["healthCheckNodePort"] and not traits.needs_health_check(spec.value):
        condition = "`type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        spec["healthCheckNodePort"].invalid(f"may only be set when {condition}")
    elif spec["healthCheckNodePort"]:
        addresses.validate_port(spec["healthCheckNodePort"])
    spec["internalTrafficPolicy"].one_of(_TRAFFIC_POLICIES)
    spec["trafficDistribution"].one_of(("PreferClose", "PreferSameZone", "PreferSameNode"))


def _validate_balancer(spec: Field, annotation: Field) -> None:
    ranges = spec["LoadBalancerSourceRanges"].with_value(
        spec["loadBalancerSourceRanges"].value
    )  # Kubernetes' spelling.
    cidrs = list(ranges)
    if not ranges and annotation.is_set:
        ranges = annotation
        cidrs = [annotation.with_value(text) for text in annotation.value.split(",") if annotation.value.strip()]
    for cidr in cidrs:
        cidr.with_value(cidr.value.strip()).matches(addresses.loose_cidr)
    if not traits.is_load_balancer(spec.value):
        for field in (ranges, spec["allocateLoadBalancerNodePorts"], spec["loadBalancerClass"]):
            if field.is_set:
                field.forbidden(_ONLY_BALANCED)
    elif spec["loadBalancerClass"].is_set:
        spec["loadBalancerClass"].matches(names.qualified_name)
