"""Lets a pod stay a while on a node that has failed. As `plugin/pkg/admission/defaulttolerationseconds`."""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.admission import tolerations
from schedcore.model.resources import PODS, Resource


class DefaultTolerationSeconds(Plugin):
    name = "DefaultTolerationSeconds"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource == PODS and not subresource and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        tolerations.add_defaults(attributes.obj["spec"])
