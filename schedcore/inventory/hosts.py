"""The Host resource: a machine's state, networks and storage outside Kubernetes."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, NamedTuple

import msgspec

from schedcore.model import quantity
from schedcore.model.objects import Obj, name_of
from schedcore.model.quantity import MIB, Quantity


class _Storage(msgspec.Struct):
    capacity: Quantity
    name: str = ""
    type: str = "local"
    overcommit: Annotated[float, msgspec.Meta(gt=0)] = 1
    used: Quantity = 0

    def free_bytes(self) -> int:
        capacity, used = quantity.units(self.capacity), quantity.units(self.used)
        if capacity < 0 or used < 0:
            raise ValueError("a storage's capacity and use must not be negative")
        # Through text, so that 100 MiB x 1.15 is 115 MiB and not a hair under.
        total_mib = int(capacity // MIB * Fraction(str(self.overcommit)))
        return total_mib * MIB - used


class _Spec(msgspec.Struct):
    status: str = "running"
    enabled: bool = True
    online: bool = True
    maintenance: bool = False
    networks: tuple[str, ...] = ()
    storages: tuple[_Storage, ...] = ()


class LocalPool(NamedTuple):
    name: str
    free: int
    """The bytes that the pool leaves to Kubernetes. Negative when it is overfull."""


@dataclass(frozen=True)
class Host:
    name: str
    status: str
    enabled: bool
    online: bool
    maintenance: bool
    networks: tuple[str, ...]
    pools: tuple[LocalPool, ...]

    @classmethod
    def parse(cls, obj: Obj) -> "Host":
        """Raises ValueError if the object is malformed."""
        try:
            spec = msgspec.convert(obj.get("spec") or {}, _Spec)
        except msgspec.ValidationError as error:
            raise ValueError(str(error).replace("`$", "`spec")) from None
        return cls(
            name=name_of(obj),
            status=spec.status,
            enabled=spec.enabled,
            online=spec.online,
            maintenance=spec.maintenance,
            networks=spec.networks,
            pools=tuple(LocalPool(each.name, each.free_bytes()) for each in spec.storages if each.type == "local"),
        )
