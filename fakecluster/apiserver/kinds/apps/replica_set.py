"""ReplicaSets. As `pkg/registry/apps/replicaset`."""

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds import workload
from fakecluster.apiserver.kinds.pods.templates import default_template
from fakecluster.apiserver.kinds.strategy import fill
from fakecluster.apiserver.kinds.workload import Workload
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class ReplicaSet(Workload):
    def default(self, obj: Obj) -> None:
        default_template(fill(obj["spec"], replicas=1)["template"])

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        super().prepare_for_update(obj, old, attributes)
        obj["status"].pop("terminatingReplicas", None)  # Its feature gate is off.

    def validate(self, obj: Field) -> None:
        spec = obj["spec"]
        workload.validate_counts(spec, "replicas", "minReadySeconds")
        if workload.validate_own_selector(spec["selector"], "deployment"):  # Kubernetes' message says "deployment".
            workload.validate_selected(spec["template"], spec["selector"].value)
            workload.validate_long_running_template(spec["template"], "ReplicaSet")
        else:
            spec["selector"].invalid("invalid label selector")

    def validate_status(self, status: Field, old: Obj) -> None:
        workload.validate_replica_counts(status, "fullyLabeledReplicas")
