"""Gives a pod the overhead and placement of its RuntimeClass. As `plugin/pkg/admission/runtimeclass`."""

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.admission import plugins
from schedcore.model.objects import Key, Obj
from schedcore.model.resources import PODS, RUNTIME_CLASSES, Resource


class RuntimeClass(Plugin):
    name = "RuntimeClass"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return (resource, subresource, operation) == (PODS, "", "CREATE")

    async def mutate(self, attributes: Attributes) -> None:
        spec = attributes.obj["spec"]
        if "runtimeClassName" not in spec:
            return
        try:
            plugins.apply_runtime_class(spec, _class_of(spec, attributes))
        except plugins.Refused as refusal:
            raise forbidden(attributes, str(refusal)) from None

    async def validate(self, attributes: Attributes) -> None:
        spec = attributes.obj["spec"]
        if "overhead" in spec and "overhead" not in (_class_of(spec, attributes) or ()):
            why = "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
            raise forbidden(attributes, why)


def _class_of(spec: Obj, attributes: Attributes) -> Obj | None:
    return attributes.cluster.get(RUNTIME_CLASSES, Key("", spec.get("runtimeClassName", "")))
