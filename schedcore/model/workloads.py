"""What workloads share, and how a Deployment relates to its ReplicaSets."""

from collections.abc import Iterable

from schedcore.model import pods
from schedcore.model.objects import Obj, dig, name_of

TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"


def oldest_first(objects: Iterable[Obj]) -> list[Obj]:
    return sorted(objects, key=lambda obj: (dig(obj, "metadata", "creationTimestamp") or "", name_of(obj)))


def portion(amount: int | str, total: int, *, round_up: bool) -> int:
    """A count as it is, or a percentage such as `25%` of the total."""
    if isinstance(amount, int):
        return amount
    return (int(amount.removesuffix("%")) * total + (99 if round_up else 0)) // 100


def current_replica_set(deployment: Obj, owned: Iterable[Obj]) -> Obj | None:
    """The oldest of the Deployment's ReplicaSets that has its present pod template."""
    template = deployment["spec"]["template"]
    return next((rs for rs in oldest_first(owned) if pods.same_template(rs["spec"]["template"], template)), None)
