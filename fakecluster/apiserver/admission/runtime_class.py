"""Gives a pod the overhead and placement of its RuntimeClass. As `plugin/pkg/admission/runtimeclass`."""

from math import inf

from fakecluster.apiserver.admission.plugin import Plugin, forbidden
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.kinds.pods import podspec, totals
from fakecluster.validation.field import show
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
        runtime = _class_of(spec, attributes)
        if runtime is None:
            raise forbidden(attributes, f"pod rejected: RuntimeClass {show(spec['runtimeClassName'])} not found")
        if "overhead" in runtime:
            fixed = runtime["overhead"].get("podFixed", {})
            if "overhead" in spec and totals.values(spec["overhead"]) != totals.values(fixed):
                raise forbidden(
                    attributes, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead"
                )
            podspec.put_or_drop(spec, "overhead", dict(fixed))
        if "scheduling" in runtime:
            _add_scheduling(attributes, runtime["scheduling"])

    async def validate(self, attributes: Attributes) -> None:
        spec = attributes.obj["spec"]
        if "overhead" in spec and "overhead" not in (_class_of(spec, attributes) or ()):
            why = "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead"
            raise forbidden(attributes, why)


def _class_of(spec: Obj, attributes: Attributes) -> Obj | None:
    return attributes.cluster.get(RUNTIME_CLASSES, Key("", spec.get("runtimeClassName", "")))


def _add_scheduling(attributes: Attributes, scheduling: Obj) -> None:
    spec = attributes.obj["spec"]
    for key, value in scheduling.get("nodeSelector", {}).items():
        own = spec.setdefault("nodeSelector", {}).setdefault(key, value)
        if own != value:
            theirs = f"runtimeClass.scheduling.nodeSelector[{key}] = {value}"
            raise forbidden(attributes, f"conflict: {theirs}; pod.spec.nodeSelector[{key}] = {own}")
    spec["tolerations"] = _without_redundant([*spec["tolerations"], *scheduling.get("tolerations", ())])


def _without_redundant(tolerations: list[Obj]) -> list[Obj]:
    kept: list[Obj] = []
    for place, toleration in enumerate(tolerations):
        rivals = [*kept, *(later for later in tolerations[place + 1 :] if later != toleration)]
        if not any(_covers(rival, toleration) for rival in rivals):
            kept.append(toleration)
    return kept


def _covers(wide: Obj, narrow: Obj) -> bool:
    if wide == narrow:
        return True
    operator = wide.get("operator", "Equal")
    is_shorter = wide.get("tolerationSeconds", inf) < narrow.get("tolerationSeconds", inf)
    same_value = operator == narrow.get("operator") == "Equal" and wide.get("value") == narrow.get("value")
    return (
        (wide.get("key") == narrow.get("key") or ("key" not in wide and operator == "Exists"))
        and wide.get("effect") in (None, narrow.get("effect"))
        and not (wide.get("effect") == "NoExecute" and is_shorter)
        and (operator == "Exists" or same_value)
    )
