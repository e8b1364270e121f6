"""Lets a claim grow only if its class allows it. As `plugin/pkg/admission/storage/persistentvolume/resize`."""

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.model import volumes
from schedcore.model.objects import Key, dig
from schedcore.model.resources import CLAIMS, STORAGE_CLASSES, Resource


class PersistentVolumeClaimResize(Plugin):
    name = "PersistentVolumeClaimResize"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (CLAIMS, "", "UPDATE")

    async def validate(self, attributes: Attributes) -> None:
        claim, old = attributes.obj, attributes.old
        if old and volumes.requested_bytes(claim) > volumes.requested_bytes(old):
            storage_class = attributes.cluster.get(STORAGE_CLASSES, Key("", volumes.class_of(old) or ""))
            if not dig(storage_class, "allowVolumeExpansion") or volumes.class_of(claim) != volumes.class_of(old):
                rule = "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc"
                raise forbidden(attributes, f"{rule} must support resize")
