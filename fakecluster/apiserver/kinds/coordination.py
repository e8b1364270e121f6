"""Leases. As `pkg/registry/coordination/lease`."""

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.kinds.strategy import Strategy
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj


class Lease(Strategy):
    allows_create_on_update = True
    requires_resource_version = True

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        for name in ("strategy", "preferredHolder"):  # The gate CoordinatedLeaderElection is off.
            obj["spec"].pop(name, None)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        self.prepare_for_create(obj, attributes)

    def validate(self, obj: Field) -> None:
        obj["spec"]["leaseDurationSeconds"].at_least(1, "must be greater than 0")
        obj["spec"]["leaseTransitions"].at_least(0)
