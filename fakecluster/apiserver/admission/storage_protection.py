"""Adds the finalizers that keep storage while it is in use.

As `plugin/pkg/admission/storage/storageobjectinuseprotection`.
"""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.strategy import add_finalizer
from schedcore.model import volumes
from schedcore.model.resources import CLAIMS, VOLUMES, Resource

_FINALIZERS = {
    CLAIMS.name: volumes.CLAIM_PROTECTION,
    VOLUMES.name: volumes.VOLUME_PROTECTION,
    "volumeattributesclasses.storage.k8s.io": "kubernetes.io/vac-protection",
}


class StorageObjectInUseProtection(Plugin):
    name = "StorageObjectInUseProtection"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource.name in _FINALIZERS and (subresource, operation) == ("", "CREATE")

    async def mutate(self, attributes: Attributes) -> None:
        add_finalizer(attributes.obj, _FINALIZERS[attributes.resource.name])
