"""Copies the Endpoints of a Service that has no selector to EndpointSlices.

As `pkg/controller/endpointslicemirroring`.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from fakecluster.controllers.endpoints.backends import TRIGGER_TIME, Port, family_of
from fakecluster.controllers.endpoints.slices import MANAGED_BY, EndpointId, Shape, Slices, service_of, slices_of
from fakecluster.runtime.controller import Controller, Watch, changed, related
from schedcore.model.objects import Key, Obj, annotations_of, key_of, labels_of
from schedcore.model.resources import ENDPOINT_SLICES, ENDPOINTS, SERVICES

SKIP_MIRROR = "endpointslice.kubernetes.io/skip-mirror"
_MANAGER = "endpointslicemirroring-controller.k8s.io"
_MOST_IN_A_SUBSET = 1000
_NOT_COPIED = (TRIGGER_TIME, "kubectl.kubernetes.io/last-applied-configuration")


class EndpointSliceMirroringController(Controller):
    keeps_only_caches = True

    def watches(self) -> Iterable[Watch]:
        return (
            related(ENDPOINTS, lambda endpoints: [key_of(endpoints)]),
            changed(SERVICES, _has_selector, lambda service: [key_of(service)]),
            related(ENDPOINT_SLICES, lambda each: service_of(each, _MANAGER)),
        )

    async def reconcile(self, key: Key) -> None:
        service, stored = self.lister.get(SERVICES, key), slices_of(self.lister, key, _MANAGER)
        endpoints = self.lister.get(ENDPOINTS, key) if service and not _has_selector(service) else None
        if endpoints is None or not _is_mirrored(endpoints):
            for each in stored:
                await self.api.delete(ENDPOINT_SLICES, each)
            return
        slices = Slices(endpoints, labels_of(endpoints) | {MANAGED_BY: _MANAGER}, stored, _MOST_IN_A_SUBSET)
        slices.replace(dict(entry for subset in endpoints.get("subsets", ()) for entry in _mirrored(subset)))
        annotations = {name: value for name, value in annotations_of(endpoints).items() if name not in _NOT_COPIED}
        await slices.write(self.api, annotations, keeps_annotations=False)


def _has_selector(service: Obj) -> bool:
    return bool(service["spec"].get("selector"))


def _is_mirrored(endpoints: Obj) -> bool:
    is_a_lock = "control-plane.alpha.kubernetes.io/leader" in annotations_of(endpoints)
    return labels_of(endpoints).get(SKIP_MIRROR) != "true" and not is_a_lock


def _mirrored(subset: Obj) -> Iterator[tuple[EndpointId, Obj]]:
    ports = frozenset(map(Port.of, subset.get("ports", ())))
    listed = (
        (each, name == "addresses") for name in ("addresses", "notReadyAddresses") for each in subset.get(name, ())
    )
    for address, ready in islice(listed, _MOST_IN_A_SUBSET):
        described = {name: value for name, value in address.items() if name != "ip"}
        endpoint = {"addresses": [address["ip"]], "conditions": {"ready": ready}, **described}
        yield EndpointId.of(Shape(family_of(address["ip"]), ports), endpoint), endpoint
