"""Gives a pod the priority of its class, and allows one default class. As `plugin/pkg/admission/priority`."""

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from schedcore.admission import plugins
from schedcore.model.indexes import Index
from schedcore.model.objects import name_of
from schedcore.model.resources import PODS, PRIORITY_CLASSES, Resource

_AS_DEFAULT = ""
_CLASSES = Index(PRIORITY_CLASSES, lambda each: [name_of(each), *([_AS_DEFAULT] if each.get("globalDefault") else ())])
"""By the `priorityClassName` of the pods that get the class."""


class Priority(Plugin):
    name = "Priority"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource in (PODS, PRIORITY_CLASSES) and not subresource and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        if attributes.resource != PODS:
            return
        spec, old = attributes.obj["spec"], attributes.old
        if old is None:
            classes = attributes.cluster.find(_CLASSES, spec.get("priorityClassName", _AS_DEFAULT))
            try:
                plugins.apply_priority(spec, classes)
            except plugins.Refused as refusal:
                raise forbidden(attributes, str(refusal)) from None
            return
        for field in ("priority", "preemptionPolicy"):
            if field in old["spec"]:
                spec.setdefault(field, old["spec"][field])

    async def validate(self, attributes: Attributes) -> None:
        obj = attributes.obj
        if not obj.get("globalDefault"):
            return
        present = plugins.default_priority_class(attributes.cluster.find(_CLASSES, _AS_DEFAULT))
        if present and (attributes.old is None or name_of(present) != name_of(obj)):
            why = f"PriorityClass {name_of(present)} is already marked as default. Only one default can exist"
            raise forbidden(attributes, why)
