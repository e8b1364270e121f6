"""Gives a pod the priority of its class, and allows one default class. As `plugin/pkg/admission/priority`."""

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.scheduling import DEFAULT_PREEMPTION
from schedcore.model.objects import Key, Obj, name_of
from schedcore.model.resources import PODS, PRIORITY_CLASSES, Resource

_NO_CLASS = {"value": 0, "preemptionPolicy": DEFAULT_PREEMPTION}


class Priority(Plugin):
    name = "Priority"

    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return resource in (PODS, PRIORITY_CLASSES) and not subresource and operation != "DELETE"

    async def mutate(self, attributes: Attributes) -> None:
        if attributes.resource != PODS:
            return
        spec, old = attributes.obj["spec"], attributes.old
        if old is None:
            _resolve(spec, attributes)
            return
        for field in ("priority", "preemptionPolicy"):
            if field in old["spec"]:
                spec.setdefault(field, old["spec"][field])

    async def validate(self, attributes: Attributes) -> None:
        obj = attributes.obj
        present = _default_class(attributes) if obj.get("globalDefault") else None
        if present and (attributes.old is None or name_of(present) != name_of(obj)):
            why = f"PriorityClass {name_of(present)} is already marked as default. Only one default can exist"
            raise forbidden(attributes, why)


def _resolve(spec: Obj, attributes: Attributes) -> None:
    if name := spec.get("priorityClassName"):
        chosen = attributes.cluster.get(PRIORITY_CLASSES, Key("", name))
        if chosen is None:
            raise forbidden(attributes, f"no PriorityClass with name {name} was found")
    elif chosen := _default_class(attributes):
        spec["priorityClassName"] = name_of(chosen)
    for field, source, title in (
        ("priority", "value", "integer value of priority"),
        ("preemptionPolicy", "preemptionPolicy", "string value of PreemptionPolicy"),
    ):
        computed = (chosen or _NO_CLASS)[source]
        if spec.setdefault(field, computed) != computed:
            origin = f"priority admission controller computed {computed} from the given PriorityClass name"
            raise forbidden(attributes, f"the {title} ({spec[field]}) must not be provided in pod spec; {origin}")


def _default_class(attributes: Attributes) -> Obj | None:
    return next((each for each in attributes.cluster.all(PRIORITY_CLASSES) if each.get("globalDefault")), None)
