"""The built-in resources that are more than plain storage."""

from fakecluster.kinds import core, custom, pods, workloads
from fakecluster.kinds.kind import Kind
from schedcore.model.resources import Resource

_KINDS = core.KINDS | pods.KINDS | workloads.KINDS | custom.KINDS


def kind_of(resource: Resource) -> Kind:
    """An entry for one version, such as `horizontalpodautoscalers.autoscaling/v1`, wins over that for all."""
    return _KINDS.get(f"{resource.name}/{resource.version}") or _KINDS.get(resource.name) or Kind()
