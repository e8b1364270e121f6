"""Service accounts."""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.strategy import Attributes, Strategy
from schedcore.model.objects import Obj, annotations_of

ENFORCE_SECRETS = "kubernetes.io/enforce-mountable-secrets"


class ServiceAccount(Strategy):
    returns_deleted_object = True

    def admit(self, obj: Obj, call: Attributes) -> None:
        if "secrets" in obj:
            obj["secrets"] = [{"name": secret["name"]} if "name" in secret else {} for secret in obj["secrets"]]

    def admit_update(self, obj: Obj, old: Obj, call: Attributes) -> None:
        self.admit(obj, call)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if ENFORCE_SECRETS in annotations_of(obj) and ENFORCE_SECRETS not in annotations_of(old or {}):
            advice = "prefer separate namespaces to isolate access to mounted secrets"
            yield f"metadata.annotations[{ENFORCE_SECRETS}]: deprecated in v1.32+; {advice}"
