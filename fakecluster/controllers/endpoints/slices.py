"""Packs endpoints into EndpointSlices with few writes. As the reconciler of `k8s.io/endpointslice`."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import NamedTuple

from fakecluster.controllers.endpoints.backends import Port
from fakecluster.runtime.edits import owned_by, with_fields
from schedcore.kube.api import Api
from schedcore.kube.lister import Lister
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, controller_of, dig, is_deleting, key_of, labels_of, name_of, uid_of
from schedcore.model.resources import ENDPOINT_SLICES, Resource

SERVICE_NAME, MANAGED_BY = "kubernetes.io/service-name", "endpointslice.kubernetes.io/managed-by"


class Shape(NamedTuple):
    """What the endpoints of one slice have in common."""

    family: str
    ports: frozenset[Port]


class EndpointId(NamedTuple):
    shape: Shape
    address: str
    target: str

    @classmethod
    def of(cls, shape: Shape, endpoint: Obj) -> "EndpointId":
        return cls(shape, endpoint["addresses"][0], dig(endpoint, "targetRef", "name") or "")


def service_of(endpoint_slice: Obj, manager: str) -> list[Key]:
    """The Service that a slice is for, if this controller manages the slice."""
    labels = labels_of(endpoint_slice)
    is_managed = labels.get(MANAGED_BY) == manager and SERVICE_NAME in labels
    return [Key(key_of(endpoint_slice).namespace, labels[SERVICE_NAME])] if is_managed else []


def _by_manager_and_service(endpoint_slice: Obj) -> list[str]:
    manager = labels_of(endpoint_slice).get(MANAGED_BY, "")
    return [f"{manager} {service}" for service in service_of(endpoint_slice, manager)]


def slices_of(lister: Lister, service: Key, manager: str) -> list[Obj]:
    return sorted(lister.find(Index(ENDPOINT_SLICES, _by_manager_and_service), f"{manager} {service}"), key=name_of)


class _Slice:
    def __init__(self, shape: Shape, stored: Obj | None = None) -> None:
        self.shape, self.stored, self.is_changed = shape, stored, False
        self.endpoints: dict[EndpointId, Obj] = {}


class Slices:
    """The slices that one controller keeps for one owner. After an error it is out of date, so make a new one."""

    def __init__(
        self, owner: Obj, labels: Mapping[str, str], stored: Iterable[Obj], size: int, families: Iterable[str] = ()
    ) -> None:
        """Each of `families` keeps an empty slice while it has no endpoint."""
        self._owner, self._size, self._families = owner, size, list(families)
        self._labels = {**labels, SERVICE_NAME: name_of(owner)}
        self._slices: list[_Slice] = []
        self._homes: dict[EndpointId, _Slice] = {}
        self._foreign: list[Obj] = []
        """Those of an earlier owner with the same name."""
        self._under_way: Obj | None = None
        for obj in stored:
            if dig(controller_of(obj), "uid") == uid_of(owner):
                self._read(obj)
            else:
                self._foreign.append(obj)

    def _read(self, stored: Obj) -> None:
        each = _Slice(Shape(stored["addressType"], frozenset(map(Port.of, stored["ports"] or ()))), stored)
        self._slices.append(each)
        for endpoint in stored["endpoints"] or ():
            if self._homes.setdefault(identity := EndpointId.of(each.shape, endpoint), each) is each:
                each.endpoints[identity] = endpoint
        each.is_changed = labels_of(stored) != self._labels or len(each.endpoints) != len(stored["endpoints"] or ())

    def replace(self, wanted: Mapping[EndpointId, Obj]) -> None:
        self.change({**dict.fromkeys(self._homes), **wanted})

    def change(self, changes: Mapping[EndpointId, Obj | None]) -> None:
        """None removes an endpoint. The others stay in their slices, and new ones go where there is room."""
        added: dict[Shape, list[tuple[EndpointId, Obj]]] = {}
        for identity, endpoint in changes.items():
            home = self._homes.get(identity)
            if home and endpoint is None:
                del home.endpoints[identity], self._homes[identity]
                home.is_changed = True
            elif home and endpoint and home.endpoints[identity] != endpoint:
                home.endpoints[identity], home.is_changed = endpoint, True
            elif endpoint and not home:
                added.setdefault(identity.shape, []).append((identity, endpoint))
        for shape, entries in added.items():
            self._add(shape, sorted(entries, key=lambda entry: entry[0][1:], reverse=True))

    def _add(self, shape: Shape, entries: list[tuple[EndpointId, Obj]]) -> None:
        """Fill the slices that must be written anyway, and then one that takes all the rest, or else new ones."""
        while entries:
            room = [each for each in self._slices if each.shape == shape and len(each.endpoints) < self._size]
            fitting = (each for each in room if each.is_changed or len(each.endpoints) + len(entries) <= self._size)
            home = max(fitting, key=lambda each: (each.is_changed, len(each.endpoints)), default=None)
            if home is None:
                self._slices.append(home := _Slice(shape))
            while entries and len(home.endpoints) < self._size:
                identity, endpoint = entries.pop()
                home.endpoints[identity], self._homes[identity], home.is_changed = endpoint, home, True

    async def write(self, api: Api, annotations: Mapping[str, str], *, keeps_annotations: bool) -> None:
        """With `keeps_annotations`, a slice is not written just because its annotations differ."""
        spare = [each for each in self._slices if not each.endpoints]
        self._slices = [each for each in self._slices if each.endpoints]
        for family in self._families:
            if all(each.shape.family != family for each in self._slices):
                self._slices.append(_Slice(Shape(family, frozenset())))
        for each in self._slices:
            if not each.stored and (reused := next((s for s in spare if s.shape.family == each.shape.family), None)):
                spare.remove(reused)
                each.stored, each.is_changed = reused.stored, reused.is_changed or reused.shape != each.shape
            if not each.stored:
                if not is_deleting(self._owner):
                    each.stored = await self._send(api.create, self._render(each, annotations))
            elif each.is_changed or not (keeps_annotations or _annotated(each.stored, annotations)):
                each.stored = await self._send(api.update, self._render(each, annotations))
            each.is_changed = False
        while self._foreign or spare:
            if stored := self._foreign.pop() if self._foreign else spare.pop().stored:
                await self._send(api.delete, stored)

    def is_writing(self, endpoint_slice: Obj) -> bool:
        """Whether a change to this slice is the request that is under way. If it is another's, that request fails."""
        return self._under_way is not None and name_of(self._under_way) in ("", name_of(endpoint_slice))

    async def _send(self, verb: Callable[[Resource, Obj], Awaitable[Obj]], endpoint_slice: Obj) -> Obj:
        self._under_way = endpoint_slice
        answer = await verb(ENDPOINT_SLICES, endpoint_slice)
        self._under_way = None
        return answer

    def _render(self, each: _Slice, annotations: Mapping[str, str]) -> Obj:
        namespace, name = key_of(self._owner)
        metadata = {"generateName": f"{name}-", "namespace": namespace, "ownerReferences": owned_by(self._owner)}
        contents = {
            "addressType": each.shape.family,
            "endpoints": list(each.endpoints.values()) or None,
            "ports": [port.to_object() for port in sorted(each.shape.ports)] or None,
        }
        base = each.stored or {"metadata": metadata}
        return with_fields(base | contents, "metadata", labels=self._labels, annotations=annotations or None)


def _annotated(obj: Obj, annotations: Mapping[str, str]) -> bool:
    return bool(obj["metadata"].get("annotations", {}) == annotations)
