"""The columns of Services, endpoints and the networking kinds."""

from fakecluster.apiserver.printers import cells
from fakecluster.apiserver.printers.cells import (
    NONE,
    UNSET,
    abridged,
    at,
    computed,
    field,
    formatted,
    items,
    joined,
    wide,
)
from fakecluster.apiserver.printers.column import AGE, NAME, Columns
from schedcore.model.objects import Obj


def _load_balancers(obj: Obj) -> list[str]:
    points = items(obj, "status.loadBalancer.ingress")
    return sorted({point.get("ip") or point.get("hostname", "") for point in points} - {""})


def _external_addresses(service: Obj) -> str:
    kind, own = at(service, "spec.type"), items(service, "spec.externalIPs")
    if kind == "ExternalName":
        return at(service, "spec.externalName") or ""
    return joined(_load_balancers(service) + own, "<pending>") if kind == "LoadBalancer" else joined(own)


def _service_ports(ports: list[Obj] | None) -> str:
    def spell(port: Obj) -> str:
        numbers = f"{port['port']}:{port['nodePort']}" if "nodePort" in port else port["port"]
        return f"{numbers}/{port.get('protocol')}"

    return joined(map(spell, ports or ()))


def _endpoints(subsets: list[Obj] | None) -> str:
    texts: list[str] = []
    for subset in subsets or ():
        addresses = [each["ip"] for each in subset.get("addresses", ())]
        hosts = [f"[{address}]" if ":" in address else address for address in addresses]
        texts += (
            [f"{host}:{port['port']}" for port in subset["ports"] for host in hosts] if "ports" in subset else addresses
        )
    return abridged(texts, "" if subsets else NONE)


def _slice_ports(ports: list[Obj] | None) -> str:
    return abridged([port.get("port", port.get("name", "*")) for port in ports or ()], UNSET)


def _slice_addresses(endpoints: list[Obj] | None) -> str:
    return abridged([address for each in endpoints or () for address in items(each, "addresses")], UNSET)


def _hosts(rules: list[Obj] | None) -> str:
    """The real server counts the rules without a host among those that it leaves out."""
    named = [(position, rule["host"]) for position, rule in enumerate(rules or ()) if "host" in rule][:3]
    text = joined((host for _, host in named), "*")
    return f"{text} + {len(rules) - 3} more..." if rules and len(named) == 3 and named[-1][0] < len(rules) - 1 else text


def _parameters(reference: Obj | None) -> str:
    if reference is None:
        return NONE
    group = f".{reference['apiGroup']}" if reference.get("apiGroup") is not None else ""
    return f"{reference['kind']}{group}/{reference['name']}"


def _parent(reference: Obj | None) -> str:
    if reference is None:
        return NONE
    resource = f"{reference.get('resource', '')}.{reference.get('group', '')}".rstrip(".").lower()
    return "/".join(filter(None, (resource, reference.get("namespace"), reference.get("name"))))


COLUMNS: Columns = {
    "services": (
        NAME,
        field("Type", "spec.type"),
        field("Cluster-IP", "spec.clusterIP", NONE),
        computed("External-IP", _external_addresses),
        formatted("Port(s)", "spec.ports", _service_ports),
        AGE,
        *wide(formatted("Selector", "spec.selector", cells.labels)),
    ),
    "endpoints": (NAME, formatted("Endpoints", "subsets", _endpoints), AGE),
    "endpointslices.discovery.k8s.io": (
        NAME,
        field("AddressType", "addressType"),
        formatted("Ports", "ports", _slice_ports),
        formatted("Endpoints", "endpoints", _slice_addresses),
        AGE,
    ),
    "ingresses.networking.k8s.io": (
        NAME,
        field("Class", "spec.ingressClassName", NONE),
        formatted("Hosts", "spec.rules", _hosts),
        computed("Address", lambda ingress: ",".join(_load_balancers(ingress))),
        formatted("Ports", "spec.tls", lambda tls: "80, 443" if tls else "80"),
        AGE,
    ),
    "ingressclasses.networking.k8s.io": (
        NAME,
        field("Controller", "spec.controller"),
        formatted("Parameters", "spec.parameters", _parameters),
        AGE,
    ),
    "networkpolicies.networking.k8s.io": (NAME, formatted("Pod-Selector", "spec.podSelector", cells.selector), AGE),
    "servicecidrs.networking.k8s.io": (NAME, formatted("CIDRs", "spec.cidrs", joined), AGE),
    "ipaddresses.networking.k8s.io": (NAME, formatted("ParentRef", "spec.parentRef", _parent)),
}
