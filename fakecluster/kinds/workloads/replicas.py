"""ReplicaSets and Deployments."""

import re
from collections.abc import Iterable
from typing import Any

from fakecluster.kinds.kind import fill
from fakecluster.kinds.legacy import LegacyKind, immutable
from fakecluster.kinds.pods import podspec
from fakecluster.refusals import Cause, invalid_value, required, unsupported_value
from schedcore.model import selectors
from schedcore.model.objects import Obj, annotations_of, labels_of

_STRATEGIES = ("Recreate", "RollingUpdate")


class ReplicaSet(LegacyKind):
    def default(self, obj: Obj) -> None:
        podspec.default(fill(obj["spec"], replicas=1)["template"]["spec"])

    def causes(self, obj: Obj) -> Iterable[Cause]:
        spec = obj["spec"]
        template, labels = spec["template"], labels_of(spec["template"])
        if spec["replicas"] < 0:
            yield invalid_value("spec.replicas", spec["replicas"], "must be greater than or equal to 0")
        if spec["selector"] is None:
            yield required("spec.selector")
        elif not spec["selector"]:
            yield invalid_value("spec.selector", {}, "empty selector is invalid for deployment")
        if not selectors.matches_labels(spec.get("selector"), labels):
            yield invalid_value("spec.template.metadata.labels", labels, "`selector` does not match template `labels`")
        yield from podspec.validate(template["spec"], "spec.template.spec")
        if (policy := template["spec"]["restartPolicy"]) != "Always":
            yield unsupported_value("spec.template.spec.restartPolicy", policy, ["Always"])

    def update_causes(self, obj: Obj, old: Obj) -> Iterable[Cause]:
        return immutable(obj, old, "spec.selector")

    def warnings(self, obj: Obj, old: Obj | None) -> Iterable[str]:
        if obj["spec"].get("minReadySeconds"):
            yield "fakecluster does not model spec.minReadySeconds: a ready pod is available at once"

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"]


class Deployment(ReplicaSet):
    def default(self, obj: Obj) -> None:
        super().default(obj)
        spec = fill(obj["spec"], revisionHistoryLimit=10, progressDeadlineSeconds=600)
        strategy = fill(spec["strategy"], type="RollingUpdate")
        if strategy["type"] == "RollingUpdate":
            fill(strategy.setdefault("rollingUpdate", {}), maxUnavailable="25%", maxSurge="25%")

    def causes(self, obj: Obj) -> Iterable[Cause]:
        yield from super().causes(obj)
        strategy = obj["spec"]["strategy"]
        if strategy["type"] not in _STRATEGIES:
            yield unsupported_value("spec.strategy", strategy["type"], _STRATEGIES)
        for field, value in strategy.get("rollingUpdate", {}).items():
            if not re.fullmatch("[0-9]{1,10}%" if isinstance(value, str) else "[0-9]+", str(value)):
                detail = "must be a count that is not negative, or a percentage such as '25%'"
                yield invalid_value(f"spec.strategy.rollingUpdate.{field}", value, detail)

    def generation_basis(self, obj: Obj) -> Any:
        return obj["spec"], annotations_of(obj)  # Annotations count, because ReplicaSets inherit them.
