"""Keeps the EndpointSlices of each Service that has a selector. As `pkg/controller/endpointslice`."""

from collections.abc import Iterable, Iterator

from fakecluster.controllers.endpoints import backends
from fakecluster.controllers.endpoints.slices import MANAGED_BY, EndpointId, Shape, Slices, service_of, slices_of
from fakecluster.runtime import lookups
from fakecluster.runtime.controller import Context, Watch
from schedcore.kube.api import ApiError
from schedcore.model import pods
from schedcore.model.indexes import PODS_BY_NODE
from schedcore.model.nodes import ZONE
from schedcore.model.objects import Key, Obj, has_condition, is_deleting, key_of, labels_of, name_of, reference_to
from schedcore.model.resources import ENDPOINT_SLICES, NODES, PODS, SERVICES

_MANAGER = "endpointslice-controller.k8s.io"
_SLICE_SIZE = 100
_TOPOLOGY_MODES = ("service.kubernetes.io/topology-aware-hints", "service.kubernetes.io/topology-mode")


class EndpointSliceController(backends.ServiceController):
    component = "endpoint-slice-controller"

    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._known: dict[Key, tuple[Slices, dict[EndpointId, Obj | None]]] = {}
        """For each Service: its slices as they were last written, and what its pods have changed since."""
        self._zones: dict[str, str | None] = {}
        """For each node that was asked about: its zone, which may be empty, or None if there is no such node."""

    def watches(self) -> Iterable[Watch]:
        yield from super().watches()
        yield Watch(ENDPOINT_SLICES, self._on_slice)
        yield Watch(NODES, self._on_node, is_pure=True)

    def forget(self, service: Key) -> None:
        self._known.pop(service, None)

    def note(self, service: Obj, pod: Obj, is_present: bool) -> None:
        if known := self._known.get(key_of(service)):
            known[1].update((each, endpoint if is_present else None) for each, endpoint in self._of(service, pod))

    def _on_slice(self, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        """Its own writes need no further step, and what somebody else changes is put right."""
        for service in (key for obj in (old, new) if obj for key in service_of(obj, _MANAGER)):
            if not ((known := self._known.get(service)) and known[0].is_writing(new or old or {})):
                self.forget(service)
                yield service

    def _on_node(self, old: Obj | None, new: Obj | None) -> Iterator[Key]:
        """As upstream, a Service hears of a node's loss or new zone only when something else changes."""
        name = name_of(new or old or {})
        if self._zones.get(name, _zone_of(old)) != _zone_of(new):
            self._zones.pop(name, None)
            for pod in self.lister.find(PODS_BY_NODE, name):
                for service in map(key_of, self.services_of(pod)):
                    self.forget(service)
                    yield from () if old else [service]

    async def reconcile(self, key: Key) -> None:
        service, trigger_time = self.lister.get(SERVICES, key), self.take_trigger_time(key)
        if service is None or not backends.follows_pods(service):
            return
        if key in self._known:
            slices, changes = self._known[key]
            slices.change(changes)
        else:
            labels, stored = (
                backends.labels_for(service) | {MANAGED_BY: _MANAGER},
                slices_of(self.lister, key, _MANAGER),
            )
            slices = Slices(service, labels, stored, _SLICE_SIZE, backends.families_of(service))
            selected = lookups.selected(self.lister, PODS, service)
            slices.replace({i: endpoint for pod in selected for i, endpoint in self._of(service, pod) if endpoint})
        self._known[key] = slices, {}
        annotations = {backends.TRIGGER_TIME: trigger_time} if trigger_time else {}
        try:
            await slices.write(self.api, annotations, keeps_annotations=True)
        except ApiError as error:
            self.forget(key)
            message = f"Error updating Endpoint Slices for Service {key}: {error}"
            await self.recorder.warning(reference_to(service), "FailedToUpdateEndpointSlices", message)
            raise

    def _of(self, service: Obj, pod: Obj) -> Iterator[tuple[EndpointId, Obj | None]]:
        """The pod's endpoint in each of the Service's address families. It is None if the pod's node is gone."""
        is_forced, zone = bool(service["spec"].get("publishNotReadyAddresses")), self._zone(pods.node_of(pod))
        serving, terminating = has_condition(pod, "Ready"), is_deleting(pod)
        ready = is_forced or (serving and not terminating)
        fields: Obj = {"conditions": {"ready": ready, "serving": serving, "terminating": terminating}}
        fields |= backends.description_of(service, pod) | ({"zone": zone} if zone else {})
        if ready and (hints := _hints(service, fields)):
            fields["hints"] = hints
        ports = frozenset(backends.ports_of(service, pod))
        for address in backends.addresses_of(pod):
            if (family := backends.family_of(address)) in backends.families_of(service):
                endpoint = {"addresses": [address], **fields} if zone is not None or is_forced else None
                yield EndpointId(Shape(family, ports), address, name_of(pod)), endpoint

    def _zone(self, node: str) -> str | None:
        if node not in self._zones:
            self._zones[node] = _zone_of(self.lister.get(NODES, Key("", node)))
        return self._zones[node]


def _zone_of(node: Obj | None) -> str | None:
    return labels_of(node).get(ZONE, "") if node else None


def _hints(service: Obj, endpoint: Obj) -> Obj:
    distribution, annotations = service["spec"].get("trafficDistribution"), service["metadata"].get("annotations", {})
    if not distribution or any(annotations.get(name) in ("Auto", "auto") for name in _TOPOLOGY_MODES):
        return {}
    node = endpoint.get("nodeName") if distribution == "PreferSameNode" else None
    return {field: [{"name": name}] for field, name in (("forZones", endpoint.get("zone")), ("forNodes", node)) if name}
