"""Gives an ingress with no class the default one. As `plugin/pkg/admission/network/defaultingressclass`."""

from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.networking.ingress import CLASS_ANNOTATION
from schedcore.model.objects import annotations_of
from schedcore.model.resources import Resource
from schedcore.model.volumes import default_class

_CLASSES = Resource("networking.k8s.io/v1", "ingressclasses", "IngressClass", namespaced=False)


class DefaultIngressClass(Plugin):
    name = "DefaultIngressClass"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource.name, subresource, operation) == ("ingresses.networking.k8s.io", "", "CREATE")

    async def mutate(self, attributes: Attributes) -> None:
        ingress = attributes.obj
        if "ingressClassName" in ingress["spec"] or CLASS_ANNOTATION in annotations_of(ingress):
            return
        if name := default_class(attributes.cluster.all(_CLASSES), "ingressclass.kubernetes.io/is-default-class"):
            ingress["spec"]["ingressClassName"] = name
