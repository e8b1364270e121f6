"""Cluster IPs. They come from the ServiceCIDR objects, and each one in use has an IPAddress object.

As `pkg/registry/core/service/ipallocator`.
"""

from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network
from itertools import chain

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes, FollowUp, Prerequisite
from fakecluster.apiserver.kinds.strategy import not_modelled
from fakecluster.runtime.controller import Controller, Watch, only
from fakecluster.validation import addresses
from fakecluster.validation.field import Field
from schedcore.kube.api import ApiError, path_of
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, has_condition, is_deleting, labels_of, name_of
from schedcore.model.resources import SERVICES, Resource
from schedcore.model.times import parse_timestamp

DEFAULT_RANGE = IPv4Network("198.51.100.0/24")
IP_ADDRESSES = Resource("networking.k8s.io/v1", "ipaddresses", "IPAddress", namespaced=False)
SERVICE_CIDRS = Resource("networking.k8s.io/v1", "servicecidrs", "ServiceCIDR", namespaced=False)
_MANAGED_BY = "ipaddress.kubernetes.io/managed-by"
_LABELS = {
    "ipaddress.kubernetes.io/ip-family": "IPv4",
    _MANAGED_BY: "ipallocator.k8s.io",
}
_GRACE_SECONDS = 60
"""How long an IPAddress may wait for its Service to be stored."""
_FULL = "failed to allocate a serviceIP: range is full"


def _held_by(service: Obj | None) -> list[str]:
    address = addresses.parse_ip(service["spec"].get("clusterIP", "")) if service else None
    return [str(address)] if address else []


_HOLDERS = Index(SERVICES, _held_by)


def allocate(service: Key, spec: Field, attributes: Attributes) -> None:
    """Choose an address, or check the one that is asked for. A dry run checks nothing, and shows a placeholder."""
    asked = spec["clusterIP"].value
    if asked is None:
        chosen = str(DEFAULT_RANGE[0]) if attributes.is_dry_run else _free_address(attributes)
        spec.value.update(clusterIP=chosen, clusterIPs=[chosen])
    if attributes.is_dry_run or not (address := addresses.parse_ip(spec.value["clusterIP"])):
        return
    if asked and (obstacle := _obstacle(address, attributes)):
        spec["clusterIPs"].invalid(f"failed to allocate IP {asked}: {obstacle}")
        return

    def refusal(error: ApiError) -> ApiError:
        """A real server tries each address in turn, and so finds its range full."""
        if not asked:
            return errors.internal(_FULL)
        spec["clusterIPs"].invalid(f"failed to allocate IP {asked}: {error.message}")
        return errors.invalid(SERVICES, service.name, spec.causes)

    attributes.reservations.add(str(address))
    attributes.prerequisites.append(Prerequisite(IP_ADDRESSES, _address_object(str(address), service), refusal))


def _address_object(address: str, service: Key) -> Obj:
    parent = {"resource": SERVICES.plural, **service._asdict()}
    return {"metadata": {"name": address, "labels": _LABELS}, "spec": {"parentRef": parent}}


def release(service: Obj | None, old: Obj | None, attributes: Attributes) -> Iterator[FollowUp]:
    """Delete the IPAddress of an address that a Service has given up."""
    for name in _held_by(old):
        if name not in _held_by(service) and attributes.cluster.get(IP_ADDRESSES, Key("", name)):
            yield FollowUp("DELETE", path_of(IP_ADDRESSES, name=name))


class IPAddressRepair(Controller):
    """Deletes an IPAddress that is left without its Service, as after a refusal by a webhook. As `repairip.go`."""

    program = "kube-apiserver"

    def watches(self) -> Iterable[Watch]:
        def given_up(old: Obj | None, new: Obj | None) -> list[Key]:
            return [Key("", name) for name in _held_by(old) if name not in _held_by(new)]

        return only(IP_ADDRESSES, self._is_leaked), Watch(SERVICES, given_up, replays=False)

    def _is_leaked(self, address: Obj) -> bool:
        is_ours = labels_of(address).get(_MANAGED_BY) == _LABELS[_MANAGED_BY]
        return is_ours and not self.lister.count(_HOLDERS, name_of(address))

    async def reconcile(self, key: Key) -> float | None:
        address = self.lister.get(IP_ADDRESSES, key)
        if address is None or not self._is_leaked(address):
            return None
        left = parse_timestamp(address["metadata"]["creationTimestamp"]) + _GRACE_SECONDS - self.clock.now()
        if left > 0:
            return left
        await self.api.delete(IP_ADDRESSES, address)
        return None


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
    raise errors.internal(_FULL)


def search_order(pool: range, attributes: Attributes) -> Iterator[int]:
    """Every value, from a random start. The lowest come last, because Kubernetes keeps them for static requests."""
    spared = min(max(len(pool) // 32, 16), 256) if len(pool) > 16 else 0
    low, high = pool[:spared], pool[spared:]
    start = attributes.rng.randrange(len(high) or 1)
    return chain(high[start:], high[:start], low)
