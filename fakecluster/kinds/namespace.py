"""Namespaces."""

from collections.abc import Mapping
from typing import ClassVar

from fakecluster import refusals
from fakecluster.kinds import names
from fakecluster.kinds.kind import Kind, fill
from schedcore.kube.view import View
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import NAMESPACES

FINALIZER = "kubernetes"
_PERMANENT = ("default", "kube-system", "kube-public")
INITIAL = (*_PERMANENT, "kube-node-lease")


class Namespace(Kind):
    name_rule = names.LABEL
    selectable: ClassVar[Mapping[str, str]] = {"status.phase": ""}
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        obj["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name_of(obj)
        fill(obj["status"], phase="Active")

    def admit(self, obj: Obj, cluster: View, now: str) -> None:
        finalizers = obj["spec"].setdefault("finalizers", [])
        if FINALIZER not in finalizers:
            finalizers.append(FINALIZER)

    def admit_update(self, obj: Obj, old: Obj, subresource: str) -> None:
        if subresource != "finalize":
            obj["spec"] = old["spec"]

    def begin_deletion(self, obj: Obj, grace: int | None) -> int:
        if name_of(obj) in _PERMANENT:
            raise refusals.forbidden(NAMESPACES, name_of(obj), "this namespace may not be deleted")
        obj["status"]["phase"] = "Terminating"
        return 0

    def is_held(self, obj: Obj) -> bool:
        return super().is_held(obj) or bool(obj["spec"].get("finalizers"))
