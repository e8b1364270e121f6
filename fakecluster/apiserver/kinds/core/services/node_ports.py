"""Allocates node ports, including the health check's. As `pkg/registry/core/service/portallocator`."""

from fakecluster import errors
from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.core.services import traits
from fakecluster.apiserver.kinds.core.services.cluster_ips import search_order
from fakecluster.validation.field import Field
from schedcore.model.indexes import Index
from schedcore.model.objects import Obj
from schedcore.model.resources import SERVICES

_RANGE = range(30000, 32768)


def _held_by(service: Obj) -> list[str]:
    spec = service["spec"]
    held = [*traits.node_ports(spec), spec.get("healthCheckNodePort")] if traits.may_have_node_ports(spec) else []
    return [str(number) for number in held if number]


_HOLDERS = Index(SERVICES, _held_by)


class _Pool:
    """The ports as one request sees them: what it takes is not yet in the store."""

    def __init__(self, attributes: Attributes) -> None:
        self._attributes = attributes
        self._taken: set[int] = set()

    def take(self, number: int) -> str:
        """Allocate a port. Returns why it is not available, or an empty string."""
        if number not in _RANGE and not self._attributes.is_dry_run:
            return f"provided port is not in the valid range. The range of valid ports is {_RANGE[0]}-{_RANGE[-1]}"
        reservations, text = self._attributes.reservations, str(number)
        if number in self._taken or text in reservations or self._attributes.cluster.find(_HOLDERS, text):
            return "provided port is already allocated"
        self._taken.add(number)
        if not self._attributes.is_dry_run:
            reservations.add(text)
        return ""

    def take_any(self, avoided: set[int]) -> int:
        placeholders = range(max(self._taken, default=_RANGE.stop) + 1, 2**16)
        for number in placeholders if self._attributes.is_dry_run else search_order(_RANGE, self._attributes):
            if number not in avoided and not self.take(number):
                return number
        raise errors.internal("failed to allocate a nodePort: range is full")


def allocate_node_ports(spec: Field, before: Obj | None, attributes: Attributes) -> None:
    """Allocate the ports that are unset, and claim those that are set. Stops at the first that is not available."""
    pool = _Pool(attributes)
    if before is None:
        _allocate_first(spec, pool)
    else:
        _allocate_added(spec, traits.node_ports(before) if traits.may_have_node_ports(before) else set(), pool)
    if spec.causes or not traits.needs_health_check(spec.value) or (before and traits.needs_health_check(before)):
        return
    asked = spec["healthCheckNodePort"].value
    if asked is None:
        spec.value["healthCheckNodePort"] = pool.take_any(set())
    elif obstacle := pool.take(asked):
        raise errors.internal(f"failed to allocate requested HealthCheck NodePort {asked}: {obstacle}")


def _allocate_first(spec: Field, pool: _Pool) -> None:
    """Entries for one port, such as its TCP and its UDP, share a node port. Later additions do not."""
    ports, named = spec["ports"].value or [], traits.node_ports(spec.value)
    asked = {port["port"]: port["nodePort"] for port in reversed(ports) if "nodePort" in port}
    given: dict[int, int] = {}
    for entry in spec["ports"]:
        port = entry.value["port"]
        if not entry["nodePort"] and not traits.allocates_node_ports(spec.value):
            continue
        number = entry["nodePort"].value or given.get(port) or asked.get(port)
        if number is None:
            number = pool.take_any(named)
        elif number != given.get(port) and (obstacle := pool.take(number)):
            entry["nodePort"].invalid(obstacle, number)
            return
        entry.value["nodePort"] = number
        given.setdefault(port, number)


def _allocate_added(spec: Field, held: set[int], pool: _Pool) -> None:
    named = traits.node_ports(spec.value)
    for entry in spec["ports"]:
        number = entry["nodePort"]
        if not number and traits.allocates_node_ports(spec.value):
            entry.value["nodePort"] = pool.take_any(named)
        elif number and number.value not in held and (obstacle := pool.take(number.value)):
            number.invalid(obstacle)
            return
        held.add(number.value)
