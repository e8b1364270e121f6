"""Publishes the cluster's authority in each namespace. As `pkg/controller/certificates/rootcacertpublisher`."""

from collections.abc import Iterable

from fakecluster.kubelet.references import ROOT_CERTIFICATE
from fakecluster.runtime.controller import Controller, Watch, itself, related
from fakecluster.runtime.credentials import certificates
from fakecluster.runtime.edits import with_annotations
from schedcore.model.objects import Key, Obj, annotations_of, is_deleting, key_of
from schedcore.model.resources import CONFIG_MAPS, NAMESPACES

_DESCRIPTION = "kubernetes.io/description"
_PURPOSE = (
    "Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as the "
    "internal service IP or kubernetes.default.svc. No other usage is guaranteed across distributions of Kubernetes "
    "clusters."
)


class RootCAPublisher(Controller):
    keeps_only_caches = True

    def watches(self) -> Iterable[Watch]:
        return itself(NAMESPACES), related(CONFIG_MAPS, _namespace_if_ours)

    async def reconcile(self, key: Key) -> None:
        namespace, own = self.lister.get(NAMESPACES, key), Key(key.name, ROOT_CERTIFICATE)
        if namespace is None or is_deleting(namespace):
            return
        stored, data = self.lister.get(CONFIG_MAPS, own), {"ca.crt": certificates().authority_pem.decode()}
        if not (stored and stored.get("data") == data and annotations_of(stored).get(_DESCRIPTION)):
            wanted = with_annotations(stored or {"metadata": own._asdict()}, {_DESCRIPTION: _PURPOSE}) | {"data": data}
            await (self.api.update if stored else self.api.create)(CONFIG_MAPS, wanted)


def _namespace_if_ours(config_map: Obj) -> list[Key]:
    namespace, name = key_of(config_map)
    return [Key("", namespace)] if name == ROOT_CERTIFICATE else []
