"""Cluster IPs. They come from the ServiceCIDR objects, and each one in use has an IPAddress object.

As `pkg/registry/core/service/ipallocator`.
"""

from collections.abc import Iterator
from ipaddress import IPv4Network
from itertools import chain

from fakecluster.apiserver.attributes import Attributes, FollowUp
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError, path_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, has_condition, is_deleting, key_of
from schedcore.model.resources import SERVICES, Resource

DEFAULT_RANGE = IPv4Network("198.51.100.0/24")
IP_ADDRESSES = Resource("networking.k8s.io/v1", "ipaddresses", "IPAddress", namespaced=False)
SERVICE_CIDRS = Resource("networking.k8s.io/v1", "servicecidrs", "ServiceCIDR", namespaced=False)
_LABELS = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
}


def _held_by(service: Obj | None) -> list[str]:
    address = addresses.parse_ip(service["spec"].get("clusterIP", "")) if service else None
    return [str(address)] if address else []


_HOLDERS = Index(SERVICES, _held_by)


def allocate(spec: Field, attributes: Attributes) -> None:
    """Choose an address, or check the one that is asked for. A dry run checks nothing, and shows a placeholder."""
    asked = spec["clusterIP"].value
    if asked is None:
        chosen = str(DEFAULT_RANGE[0]) if attributes.is_dry_run else _free_address(attributes)
        spec.value.update(clusterIP=chosen, clusterIPs=[chosen])
    if attributes.is_dry_run or not (address := addresses.parse_ip(spec.value["clusterIP"])):
        return
    if asked and (obstacle := _obstacle(address, attributes)):
        spec["clusterIPs"].invalid(f"failed to allocate IP {asked}: {obstacle}")
    else:
        attributes.reservations.add(str(address))


def record(service: Obj | None, old: Obj | None, attributes: Attributes) -> Iterator[FollowUp]:
    """Create and delete IPAddress objects to match a change of a Service."""
    held, before = _held_by(service), _held_by(old)
    for name in before:
        if name not in held and attributes.cluster.get(IP_ADDRESSES, Key("", name)):
            yield FollowUp("DELETE", path_of(IP_ADDRESSES, name=name))
    for name in held:
        if service and name not in before:
            parent = {"resource": SERVICES.plural, **key_of(service)._asdict()}
            body = {"metadata": {"name": name, "labels": _LABELS}, "spec": {"parentRef": parent}}
            yield FollowUp("POST", path_of(IP_ADDRESSES), body)
            if not attributes.cluster.find(_HOLDERS, name):  # The Service went while that request waited in admission.
                yield FollowUp("DELETE", path_of(IP_ADDRESSES, name=name))


def internal_error(cause: str) -> ApiError:
    return ApiError(500, "InternalError", f"Internal error occurred: {cause}", {"causes": [{"message": cause}]})


def _ranges(attributes: Attributes) -> list[IPv4Network]:
    """A range with no condition counts as ready, so that it works without controllers."""
    ready = (
        each
        for each in attributes.cluster.all(SERVICE_CIDRS)
        if not is_deleting(each) and not has_condition(each, "Ready", "False")
    )
    listed = [IPv4Network(cidr) for each in ready for cidr in each["spec"]["cidrs"] if ":" not in cidr]
    return list(dict.fromkeys([DEFAULT_RANGE, *listed]))


def _is_taken(address: str, attributes: Attributes) -> bool:
    return address in attributes.reservations or bool(
        attributes.cluster.get(IP_ADDRESSES, Key("", address)) or attributes.cluster.find(_HOLDERS, address)
    )


def _obstacle(address: addresses.Address, attributes: Attributes) -> str:
    if not any(address in each and address not in (each[0], each[-1]) for each in _ranges(attributes)):
        return "the provided network does not match the current range"
    return "provided IP is already allocated" if _is_taken(str(address), attributes) else ""


def _free_address(attributes: Attributes) -> str:
    for network in _ranges(attributes):
        for offset in search_order(range(1, network.num_addresses - 1), attributes):
            if not _is_taken(str(network[offset]), attributes):
                return str(network[offset])
    attributes.warnings.append(
        not_modelled(f"a service range larger than {DEFAULT_RANGE}", "create a ServiceCIDR for more")
    )
    raise internal_error("failed to allocate a serviceIP: range is full")


def search_order(pool: range, attributes: Attributes) -> Iterator[int]:
    """Every value, from a random start. The lowest come last, because Kubernetes keeps them for static requests."""
    spared = min(max(len(pool) // 32, 16), 256) if len(pool) > 16 else 0
    low, high = pool[:spared], pool[spared:]
    start = attributes.rng.randrange(len(high) or 1)
    return chain(high[start:], high[:start], low)
