"""Namespaces. As `pkg/registry/core/namespace`."""

from collections.abc import Iterable, Mapping

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import FOREGROUND, ORPHAN
from schedcore.model.objects import NAMESPACE_FINALIZER, Obj, is_deleting, name_of

PERMANENT = ("default", "kube-system", "kube-public")
INITIAL = (*PERMANENT, "kube-node-lease")


class Namespace(Strategy):
    name_rule = staticmethod(names.label)
    selectable: Mapping[str, str] = {"status.phase": ""}
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        _label_with_name(obj)
        fill(obj["status"], phase="Active")

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        _label_with_name(obj)  # A generated name is known only now.
        finalizers = obj["spec"].setdefault("finalizers", [])
        if NAMESPACE_FINALIZER not in finalizers:
            finalizers.append(NAMESPACE_FINALIZER)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        if not attributes.subresource:
            obj["spec"] = old["spec"]

    def validate(self, obj: Field) -> None:
        finalizers = obj["spec"]["finalizers"]
        for name in finalizers.value or ():
            finalizers.with_value(name).matches(_finalizer_name)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource == "finalize":
            for finalizer in obj["spec"]["finalizers"]:
                finalizer.matches(_finalizer_name)
        elif subresource == "status":
            phase, state = ("Terminating", "not empty") if is_deleting(obj.value) else ("Active", "empty")
            if (found := obj["status"]["phase"].value) != phase:
                obj["status"]["Phase"].invalid(f"may only be '{phase}' if `deletionTimestamp` is {state}", found)

    def begin_deletion(self, obj: Obj, grace: int | None, attributes: Attributes) -> int | None:
        obj["status"]["phase"] = "Terminating"
        obj["metadata"].setdefault("deletionTimestamp", attributes.now)
        return None

    def has_finalizers(self, obj: Obj) -> bool:
        return super().has_finalizers(obj) or bool(obj["spec"].get("finalizers"))


def _label_with_name(obj: Obj) -> None:
    if name := name_of(obj):
        obj["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name


def _finalizer_name(text: str) -> Iterable[str]:
    yield from names.qualified_name(text)
    if "/" not in text and text not in (NAMESPACE_FINALIZER, ORPHAN, FOREGROUND):
        yield "name is neither a standard finalizer name nor is it fully qualified"
