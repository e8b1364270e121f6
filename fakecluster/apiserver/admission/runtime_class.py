"""RuntimeClass, and the overhead and placement that a pod gets from it."""

from collections.abc import Iterable

from fakecluster.apiserver.admission import default_tolerations
from fakecluster.apiserver.admission.refusal import refuse, refuse_early
from fakecluster.apiserver.kinds.pods import podspec, totals
from fakecluster.apiserver.kinds.pods.validation.placement import validate_tolerations
from fakecluster.apiserver.kinds.pods.validation.resources import validate_overhead
from fakecluster.apiserver.kinds.pods.warnings import RETIRED_NODE_LABELS
from fakecluster.apiserver.kinds.strategy import Attributes, Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_labels
from schedcore.model.objects import Key, Obj, dig
from schedcore.model.resources import RUNTIME_CLASSES


class RuntimeClass(Strategy):
    creates_on_update = True
    updates_need_revision = True

    def validate(self, obj: Field) -> None:
        obj["handler"].matches(names.label)
        validate_overhead(obj["overhead"].holding(obj["overhead"]["podFixed"].value))
        scheduling = obj["scheduling"]
        validate_labels(scheduling["nodeSelector"])
        tolerated = scheduling["tolerations"]
        validate_tolerations(tolerated["tolerations"].holding(tolerated.value))  # Kubernetes doubles the name.
        seen = set()
        for toleration in scheduling["tolerations"]:
            identity = show(toleration.value | {"tolerationSeconds": None})
            if identity in seen:
                toleration.duplicate()
            seen.add(identity)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        obj["handler"].immutable(old["handler"])

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        for key in dig(obj, "scheduling", "nodeSelector") or ():
            if key in RETIRED_NODE_LABELS:
                yield f"scheduling.nodeSelector: {RETIRED_NODE_LABELS[key]}"


def admit_pod(pod: Obj, call: Attributes) -> None:
    spec = pod["spec"]
    if "runtimeClassName" not in spec:
        return
    runtime = _class_of(spec, call)
    if runtime is None:
        raise refuse_early(pod, f"pod rejected: RuntimeClass {show(spec['runtimeClassName'])} not found")
    if "overhead" in runtime:
        fixed = runtime["overhead"].get("podFixed", {})
        if "overhead" in spec and totals.values(spec["overhead"]) != totals.values(fixed):
            raise refuse_early(pod, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
        podspec.put_or_drop(spec, "overhead", dict(fixed))
    if "scheduling" in runtime:
        _add_scheduling(pod, runtime["scheduling"])


def confirm_pod(pod: Obj, call: Attributes) -> None:
    if "overhead" in pod["spec"] and "overhead" not in (_class_of(pod["spec"], call) or ()):
        raise refuse(pod, "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead")


def _class_of(spec: Obj, call: Attributes) -> Obj | None:
    return call.cluster.get(RUNTIME_CLASSES, Key("", spec.get("runtimeClassName", "")))


def _add_scheduling(pod: Obj, scheduling: Obj) -> None:
    spec = pod["spec"]
    for key, value in scheduling.get("nodeSelector", {}).items():
        own = spec.setdefault("nodeSelector", {}).setdefault(key, value)
        if own != value:
            theirs = f"runtimeClass.scheduling.nodeSelector[{key}] = {value}"
            raise refuse_early(pod, f"conflict: {theirs}; pod.spec.nodeSelector[{key}] = {own}")
    spec["tolerations"] = default_tolerations.without_redundant(
        [*spec["tolerations"], *scheduling.get("tolerations", ())]
    )
