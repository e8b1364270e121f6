"""Each cluster's share of a binding's replicas, and how it is lowered."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from schedcore.model.objects import Obj, dig


@dataclass(frozen=True)
class Share:
    """One cluster's part of a binding, beside what the cluster last reported."""

    cluster: str
    assigned: int
    ready: int | None
    """None when unknown. Deployments leave the figure out when it is 0, so that is unknown too."""
    updated: int | None = None
    """How many pods of the current template the cluster has."""
    total: int | None = None
    """How many pods of any template it has."""

    @property
    def reported(self) -> int | None:
        """The figure that falls to `assigned`, or below, when the cluster scales down."""
        return self.total if self.updated is None else self.updated

    @property
    def has_scaled_down(self) -> bool:
        return self.reported is not None and self.reported <= self.assigned

    @property
    def is_short(self) -> bool:
        return self.assigned > (self.ready or 0)

    @property
    def is_behind(self) -> bool:
        """Whether the cluster still has pods that were taken from it, which must not be taken twice."""
        return (self.updated or 0) > self.assigned

    def after_removing(self, unschedulable: int) -> int:
        """The new count. More stuck pods than replicas means a stale count, which changes nothing."""
        if not (self.is_short and 0 < unschedulable <= self.assigned):
            return self.assigned
        return max(self.assigned - unschedulable, self.ready or 0)


class _Target(msgspec.Struct):
    name: str
    replicas: int | None = None


def shares_of(binding: Obj) -> list[Share]:
    """In the binding's order. Raises ValueError if `spec.clusters` is malformed; a bad status is unknown."""
    try:
        targets = msgspec.convert(dig(binding, "spec", "clusters") or [], list[_Target])
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("`$", "`spec.clusters")) from None
    if len({target.name for target in targets}) < len(targets):
        raise ValueError("spec.clusters names a cluster twice")
    entries = dig(binding, "status", "aggregatedStatus")
    reports = entries if isinstance(entries, list) else []

    def reported(cluster: str, field: str) -> int | None:
        value = next((dig(r, "status", field) for r in reports if dig(r, "clusterName") == cluster), None)
        return value if type(value) is int and value >= 0 else None

    fields = "readyReplicas", "updatedReplicas", "replicas"
    return [Share(t.name, t.replicas or 0, *(reported(t.name, field) for field in fields)) for t in targets]


def without(binding: Obj, removed: Mapping[str, int]) -> Obj:
    """A copy of the binding with fewer replicas in some clusters, and every other field as it was."""

    def lowered(target: Obj) -> Obj:
        if target["name"] not in removed:
            return target
        left = target["replicas"] - removed[target["name"]]
        others = {key: value for key, value in target.items() if key != "replicas"}
        return others | {"replicas": left} if left else others  # Karmada leaves a count of 0 out.

    return {
        **binding,
        "spec": {**binding["spec"], "clusters": list(map(lowered, binding["spec"]["clusters"]))},
    }


def summary(removed: Mapping[str, int]) -> str:
    """The text of the event."""
    clauses = "".join(f", {count} replica(s) in cluster({cluster})" for cluster, count in removed.items())
    return f"Binding has been descheduled{clauses}, {sum(removed.values())} total descheduled replica(s)"
