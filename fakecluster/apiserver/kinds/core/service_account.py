"""Service accounts. As `pkg/registry/core/serviceaccount`."""

from collections.abc import Iterable

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy
from schedcore.model.objects import Obj, annotations_of

ENFORCE_SECRETS = "kubernetes.io/enforce-mountable-secrets"


class ServiceAccount(Strategy):
    returns_deleted_object = True

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        if "secrets" in obj:
            obj["secrets"] = [{"name": secret["name"]} if "name" in secret else {} for secret in obj["secrets"]]

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        self.prepare_for_create(obj, attributes)

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if ENFORCE_SECRETS in annotations_of(obj) and ENFORCE_SECRETS not in annotations_of(old or {}):
            advice = "prefer separate namespaces to isolate access to mounted secrets"
            yield f"metadata.annotations[{ENFORCE_SECRETS}]: deprecated in v1.32+; {advice}"
