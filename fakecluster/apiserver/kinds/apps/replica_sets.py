"""ReplicaSets, and the ReplicationControllers that came before them."""

from collections.abc import Iterator, Mapping

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.apps import workload
from fakecluster.apiserver.kinds.apps.workload import Workload
from fakecluster.apiserver.kinds.pods.templates import default_template
from fakecluster.apiserver.kinds.strategy import fill, not_modelled
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, labels_of


class ReplicaSet(Workload):
    def default(self, obj: Obj) -> None:
        default_template(fill(obj["spec"], replicas=1)["template"])

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        super().prepare_for_update(obj, old, attributes)
        obj["status"].pop("terminatingReplicas", None)  # Its feature gate is off.

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        workload.validate_counts(spec, "replicas", "minReadySeconds")
        if workload.validate_own_selector(spec["selector"], "deployment"):  # A ReplicaSet is called so too.
            workload.validate_selected(spec["template"], spec["selector"].value)
            workload.validate_lasting_template(spec["template"], "ReplicaSet")
        else:
            spec["selector"].invalid("invalid label selector")

    def validate_status(self, status: Field, old: Obj) -> None:
        validate_replica_counts(status, "fullyLabeledReplicas")


class ReplicationController(Workload):
    selectable: Mapping[str, str] = {"status.replicas": "0"}
    default_propagation = "Orphan"

    def default(self, obj: Obj) -> None:
        spec = fill(obj["spec"], replicas=1)
        if "template" in spec:
            default_template(spec["template"])
            if labels := labels_of(spec["template"]):
                spec.setdefault("selector", dict(labels))
                obj["metadata"].setdefault("labels", dict(labels))

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        workload.validate_counts(spec, "replicas", "minReadySeconds")
        spec["selector"].require()
        if spec["template"].require():
            workload.validate_selected(spec["template"], {"matchLabels": spec["selector"].value})
            workload.validate_lasting_template(spec["template"], "ReplicationController")

    def validate_change(self, obj: Field, old: Obj) -> None:
        self.validate(obj)

    def validate_status(self, status: Field, old: Obj) -> None:
        validate_replica_counts(status, "fullyLabeledReplicas")

    def spec_warnings(self, spec: Field) -> Iterator[str]:
        yield from super().spec_warnings(spec)
        yield not_modelled("the controller of ReplicationControllers", "no pods are made")


def validate_replica_counts(status: Field, *own_counts: str) -> None:
    """`own_counts` are the parts of `replicas` that a kind counts besides the ready and the available."""
    parts = ("readyReplicas", "availableReplicas", *own_counts)
    workload.validate_counts(status, "observedGeneration", "replicas", *parts)
    workload.validate_ceiling(status, "replicas", *parts)
    workload.validate_ceiling(status, "readyReplicas", "availableReplicas", title="readyReplicas")
