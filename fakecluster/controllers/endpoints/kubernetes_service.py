"""Keeps the endpoints of the Service `kubernetes`. As `pkg/controlplane/reconcilers`, in the API server."""

from collections.abc import Iterable

from fakecluster.controllers.endpoints.mirroring import SKIP_MIRROR
from fakecluster.controllers.endpoints.slices import SERVICE_NAME
from fakecluster.runtime.controller import Controller, Watch, related
from fakecluster.runtime.edits import save, with_labels
from schedcore.model.objects import Key, key_of, labels_of
from schedcore.model.resources import ENDPOINT_SLICES, ENDPOINTS, SERVICES

_KEY = Key("default", "kubernetes")
_ADDRESS = "240.127.255.254"
"""The last of the nodes' range. Endpoints may not be on loopback, where the server really listens."""
_PORTS = [{"name": "https", "port": 6443, "protocol": "TCP"}]
OBJECTS = {
    ENDPOINTS: {
        "metadata": _KEY._asdict() | {"labels": {SKIP_MIRROR: "true"}},
        "subsets": [{"addresses": [{"ip": _ADDRESS}], "ports": _PORTS}],
    },
    ENDPOINT_SLICES: {
        "metadata": _KEY._asdict() | {"labels": {SERVICE_NAME: _KEY.name}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": [_ADDRESS], "conditions": {"ready": True}}],
        "ports": _PORTS,
    },
}


class KubernetesServiceController(Controller):
    program = "kube-apiserver"
    keeps_only_caches = True

    def watches(self) -> Iterable[Watch]:
        return [related(each, lambda obj: [_KEY] if key_of(obj) == _KEY else []) for each in (SERVICES, *OBJECTS)]

    async def reconcile(self, key: Key) -> None:
        for resource, wanted in OBJECTS.items() if self.lister.get(SERVICES, key) else ():
            stored = self.lister.get(resource, key)
            if stored is None:
                await self.api.create(resource, wanted)
            elif stored.get("addressType") == wanted.get("addressType"):  # It cannot change, and a dump may have IPv6.
                mended = with_labels(stored | wanted | {"metadata": stored["metadata"]}, labels_of(wanted))
                await save(self.api, resource, stored, mended)
