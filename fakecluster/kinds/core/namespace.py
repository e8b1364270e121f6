"""Namespaces."""

from collections.abc import Mapping

from fakecluster import refusals
from fakecluster.kinds.kind import Call, Kind, fill
from fakecluster.validation import names
from schedcore.kube.api import path_of
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import NAMESPACES, SERVICE_ACCOUNTS

FINALIZER = "kubernetes"
_PERMANENT = ("default", "kube-system", "kube-public")
INITIAL = (*_PERMANENT, "kube-node-lease")


class Namespace(Kind):
    name_rule = staticmethod(names.label)
    selectable: Mapping[str, str] = {"status.phase": ""}
    returns_deleted_object = True

    def default(self, obj: Obj) -> None:
        obj["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name_of(obj)
        fill(obj["status"], phase="Active")

    def admit(self, obj: Obj, call: Call) -> None:
        finalizers = obj["spec"].setdefault("finalizers", [])
        if FINALIZER not in finalizers:
            finalizers.append(FINALIZER)

    def after_write(self, obj: Obj | None, old: Obj | None, call: Call) -> None:
        # In the same step, so that no pod can come before the account that it needs.
        if obj and not old and call.service_accounts:
            call.send("POST", path_of(SERVICE_ACCOUNTS, name_of(obj)), {"metadata": {"name": "default"}})

    def admit_update(self, obj: Obj, old: Obj, call: Call) -> None:
        if call.subresource != "finalize":
            obj["spec"] = old["spec"]

    def begin_deletion(self, obj: Obj, grace: int | None, call: Call) -> int | None:
        if name_of(obj) in _PERMANENT:
            raise refusals.forbidden(NAMESPACES, name_of(obj), "this namespace may not be deleted")
        obj["status"]["phase"] = "Terminating"
        obj["metadata"].setdefault("deletionTimestamp", call.now)
        return None

    def is_held(self, obj: Obj) -> bool:
        return super().is_held(obj) or bool(obj["spec"].get("finalizers"))
