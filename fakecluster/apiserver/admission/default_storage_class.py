"""Gives a claim with no class the default one. As `plugin/pkg/admission/storage/storageclass/setdefault`."""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.model import volumes
from schedcore.model.resources import CLAIMS, STORAGE_CLASSES, Resource


class DefaultStorageClass(Plugin):
    name = "DefaultStorageClass"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (CLAIMS, "", "CREATE")

    async def mutate(self, attributes: Attributes) -> None:
        claim = attributes.obj
        if volumes.class_of(claim) is None and (
            name := volumes.default_class(attributes.cluster.all(STORAGE_CLASSES), *volumes.DEFAULT_CLASS_MARKS)
        ):
            claim["spec"]["storageClassName"] = name
