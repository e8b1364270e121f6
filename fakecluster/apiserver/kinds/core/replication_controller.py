"""ReplicationControllers. As `pkg/registry/core/replicationcontroller`."""

from collections.abc import Mapping

from fakecluster.apiserver.kinds import workload
from fakecluster.apiserver.kinds.pods.templates import default_template
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, labels_of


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
            workload.validate_long_running_template(spec["template"], "ReplicationController")

    def validate_change(self, obj: Field, old: Obj) -> None:
        self.validate(obj)

    def validate_status(self, status: Field, old: Obj) -> None:
        workload.validate_replica_counts(status, "fullyLabeledReplicas")
