"""Cluster IPs. They come from the ServiceCIDR objects, and each one in use has an IPAddress object."""

from collections.abc import Iterator
from ipaddress import IPv4Network
from itertools import chain

from fakecluster.apiserver.kinds.strategy import Attributes, not_modelled
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError, path_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, has_condition, is_deleting, key_of
from schedcore.model.resources import SERVICES, Resource

DEFAULT_RANGE = IPv4Network("198.51.100.0/24")
IP_ADDRESSES = Resource("networking.k8s.io/v1", "ipaddresses", "IPAddress", namespaced=False)
SERVICE_RANGES = Resource("networking.k8s.io/v1", "servicecidrs", "ServiceCIDR", namespaced=False)
_LABELS = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
}


def _held_by(service: Obj | None) -> list[str]:
    address = addresses.parse_ip(service["spec"].get("clusterIP", "")) if service else None
    return [str(address)] if address else []


_HOLDERS = Index(SERVICES, _held_by)


def allocate(spec: Field, call: Attributes) -> None:
    """Choose an address, or check the one that is asked for. A dry run checks nothing, and shows a placeholder."""
    asked = spec["clusterIP"].value
    if asked is None:
        chosen = str(DEFAULT_RANGE[0]) if call.is_dry_run else _free_address(call)
        spec.value.update(clusterIP=chosen, clusterIPs=[chosen])
    elif not call.is_dry_run and (address := addresses.parse_ip(asked)) and (obstacle := _obstacle(address, call)):
        spec["clusterIPs"].invalid(f"failed to allocate IP {asked}: {obstacle}")


def record(service: Obj | None, old: Obj | None, call: Attributes) -> None:
    """Make the IPAddress objects follow a change of a Service."""
    held, before = _held_by(service), _held_by(old)
    for name in before:
        if name not in held and call.cluster.get(IP_ADDRESSES, Key("", name)):
            call.send("DELETE", path_of(IP_ADDRESSES, name=name), None)
    for name in held:
        if service and name not in before:
            parent = {"resource": SERVICES.plural, **key_of(service)._asdict()}
            body = {"metadata": {"name": name, "labels": _LABELS}, "spec": {"parentRef": parent}}
            call.send("POST", path_of(IP_ADDRESSES), body)


def internal_error(cause: str) -> ApiError:
    return ApiError(500, "InternalError", f"Internal error occurred: {cause}", {"causes": [{"message": cause}]})


def _ranges(call: Attributes) -> list[IPv4Network]:
    """A range with no condition counts as ready, so that it works without controllers."""
    ready = (
        each
        for each in call.cluster.all(SERVICE_RANGES)
        if not is_deleting(each) and not has_condition(each, "Ready", "False")
    )
    listed = [IPv4Network(cidr) for each in ready for cidr in each["spec"]["cidrs"] if ":" not in cidr]
    return list(dict.fromkeys([DEFAULT_RANGE, *listed]))


def _is_taken(address: str, call: Attributes) -> bool:
    return bool(call.cluster.get(IP_ADDRESSES, Key("", address)) or call.cluster.find(_HOLDERS, address))


def _obstacle(address: addresses.Address, call: Attributes) -> str:
    if not any(address in each and address not in (each[0], each[-1]) for each in _ranges(call)):
        return "the provided network does not match the current range"
    return "provided IP is already allocated" if _is_taken(str(address), call) else ""


def _free_address(call: Attributes) -> str:
    for network in _ranges(call):
        for offset in search_order(range(1, network.num_addresses - 1), call):
            if not _is_taken(str(network[offset]), call):
                return str(network[offset])
    call.warnings.append(not_modelled(f"a service range larger than {DEFAULT_RANGE}", "create a ServiceCIDR for more"))
    raise internal_error("failed to allocate a serviceIP: range is full")


def search_order(pool: range, call: Attributes) -> Iterator[int]:
    """Every value, from a random start. The lowest come last: Kubernetes leaves them to those who ask by number."""
    spared = min(max(len(pool) // 32, 16), 256) if len(pool) > 16 else 0
    low, high = pool[:spared], pool[spared:]
    start = call.rng.randrange(len(high) or 1)
    return chain(high[start:], high[:start], low)
