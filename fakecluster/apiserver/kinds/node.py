"""The API group node.k8s.io: RuntimeClass. As `pkg/registry/node/runtimeclass`."""

from collections.abc import Iterable

from fakecluster.apiserver.kinds.pods.validation.placement import validate_tolerations
from fakecluster.apiserver.kinds.pods.validation.resources import validate_overhead
from fakecluster.apiserver.kinds.pods.warnings import DEPRECATED_NODE_LABELS
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation import names
from fakecluster.validation.field import Field, show
from fakecluster.validation.metadata import validate_labels
from schedcore.model.objects import Obj, dig


class RuntimeClass(Strategy):
    allows_create_on_update = True
    requires_resource_version = True

    def validate(self, obj: Field) -> None:
        obj["handler"].matches(names.label)
        validate_overhead(obj["overhead"].with_value(obj["overhead"]["podFixed"].value))
        scheduling = obj["scheduling"]
        validate_labels(scheduling["nodeSelector"])
        tolerated = scheduling["tolerations"]
        validate_tolerations(
            tolerated["tolerations"].with_value(tolerated.value)
        )  # Kubernetes repeats the field's name.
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
            if key in DEPRECATED_NODE_LABELS:
                yield f"scheduling.nodeSelector: {DEPRECATED_NODE_LABELS[key]}"
