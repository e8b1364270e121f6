"""ControllerRevisions: the past templates of StatefulSets and DaemonSets. As `pkg/registry/apps/controllerrevision`."""

from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class ControllerRevision(Strategy):
    def validate(self, obj: Field) -> None:
        obj["revision"].at_least(0)
        data = obj["data"]
        if not data.is_set:
            data.missing("data is mandatory")
        elif not isinstance(data.value, dict):
            data.missing("data must be a valid JSON object")

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        obj["revision"].at_least(0)
        obj["data"].immutable(old["data"])
