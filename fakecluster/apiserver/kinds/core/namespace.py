"""Namespaces."""

import re
from collections.abc import Iterable, Mapping

from fakecluster import errors
from fakecluster.apiserver.kinds.strategy import Attributes, Strategy, fill, not_modelled
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import FOREGROUND, ORPHAN
from schedcore.kube.api import path_of
from schedcore.model.objects import NAMESPACE_FINALIZER, Obj, is_deleting, labels_of, name_of
from schedcore.model.resources import NAMESPACES, SERVICE_ACCOUNTS

_PERMANENT = ("default", "kube-system", "kube-public")
INITIAL = (*_PERMANENT, "kube-node-lease")
_SECURITY_LABELS = tuple(f"pod-security.kubernetes.io/{mode}" for mode in ("enforce", "audit", "warn"))
_SECURITY_LEVELS = ("privileged", "baseline", "restricted")


class Namespace(Strategy):
    name_rule = staticmethod(names.label)
    selectable: Mapping[str, str] = {"status.phase": ""}
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        _label_with_name(obj)
        fill(obj["status"], phase="Active")

    def admit(self, obj: Obj, call: Attributes) -> None:
        _label_with_name(obj)  # A generated name is known only now.
        finalizers = obj["spec"].setdefault("finalizers", [])
        if NAMESPACE_FINALIZER not in finalizers:
            finalizers.append(NAMESPACE_FINALIZER)

    def admit_update(self, obj: Obj, old: Obj, call: Attributes) -> None:
        if not call.subresource:
            obj["spec"] = old["spec"]

    def validate(self, obj: Field) -> None:
        finalizers = obj["spec"]["finalizers"]
        for name in finalizers.value or ():
            finalizers.holding(name).matches(_finalizer_name)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        if subresource == "finalize":
            for finalizer in obj["spec"]["finalizers"]:
                finalizer.matches(_finalizer_name)
        elif subresource == "status":
            phase, state = ("Terminating", "not empty") if is_deleting(obj.value) else ("Active", "empty")
            if (found := obj["status"]["phase"].value) != phase:
                obj["status"]["Phase"].invalid(f"may only be '{phase}' if `deletionTimestamp` is {state}", found)

    def confirm(self, obj: Obj, old: Obj | None, call: Attributes) -> None:
        causes = _security_label_causes(obj)
        if causes and not call.subresource and (old is None or causes != _security_label_causes(old)):
            raise errors.invalid(NAMESPACES, name_of(obj), causes)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if any(labels_of(obj).get(label, "privileged") != "privileged" for label in _SECURITY_LABELS):
            yield not_modelled("Pod Security admission", "pods in this namespace are not checked")

    def after_write(self, obj: Obj | None, old: Obj | None, call: Attributes) -> None:
        # In the same step, so that no pod can come before the account that it needs.
        if obj and not old and call.service_accounts:
            call.send("POST", path_of(SERVICE_ACCOUNTS, name_of(obj)), {"metadata": {"name": "default"}})

    def begin_deletion(self, obj: Obj, grace: int | None, call: Attributes) -> int | None:
        if name_of(obj) in _PERMANENT:
            raise errors.forbidden(NAMESPACES, name_of(obj), "this namespace may not be deleted")
        obj["status"]["phase"] = "Terminating"
        obj["metadata"].setdefault("deletionTimestamp", call.now)
        return None

    def is_held(self, obj: Obj) -> bool:
        return super().is_held(obj) or bool(obj["spec"].get("finalizers"))


def _label_with_name(obj: Obj) -> None:
    if name := name_of(obj):
        obj["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name


def _finalizer_name(text: str) -> Iterable[str]:
    yield from names.qualified_name(text)
    if "/" not in text and text not in (NAMESPACE_FINALIZER, ORPHAN, FOREGROUND):
        yield "name is neither a standard finalizer name nor is it fully qualified"


def _security_label_causes(obj: Obj) -> list[errors.Cause]:
    labels = Field(obj)["metadata"]["labels"]
    for label in _SECURITY_LABELS:
        level, version = labels.key(label), labels.key(f"{label}-version")
        if level.is_set and level.value not in _SECURITY_LEVELS:
            level.invalid(f"must be one of {', '.join(_SECURITY_LEVELS)}")
        if version.is_set and not re.fullmatch(r"latest|v1\.(0|[1-9][0-9]*)", version.value):
            version.invalid('must be "latest" or "v1.x"')
    return labels.causes
